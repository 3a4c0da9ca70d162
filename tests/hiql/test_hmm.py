from itertools import product

import numpy as np
import pytest
from scipy.special import softmax

import pggirl

ROUNDING = 1e-12
BELLMAN = 1e-10
PRINTED_DIGITS = 5e-7


def enumerate_paths(likelihood, initial, moves, count_twice=False):
    """Posterior, pairs, total probability and best path of one sequence, from every path."""
    length, k = likelihood.shape
    paths = np.array(list(product(range(k), repeat=length)))
    steps = np.arange(length)
    seen = likelihood[steps, paths]
    joint = (
        initial[paths[:, 0]] * seen.prod(1) * moves[steps[1:], paths[:, :-1], paths[:, 1:]].prod(1)
    )
    posterior, pairs = np.zeros((length, k)), np.zeros((length, k, k))
    for t in steps:
        weight = joint * seen[:, t] if count_twice and t else joint
        np.add.at(posterior[t], paths[:, t], weight / weight.sum())
        if t:
            np.add.at(pairs[t], (paths[:, t - 1], paths[:, t]), weight / weight.sum())
    return posterior, pairs, joint.sum(), paths[joint.argmax()]


@pytest.mark.parametrize("count_twice", [False, True])
@pytest.mark.parametrize("by_step", [False, True])
@pytest.mark.parametrize("k", [1, 2, 3, 4, 5, 6])  # 2 to 5 each have their own machine code
def test_inference_equals_enumeration(rng, k, by_step, count_twice):
    lengths = rng.integers(0, 6, 50)
    n = lengths.sum()
    likelihood, initial = rng.random((n, k)), rng.dirichlet(np.ones(k))
    transition = rng.dirichlet(np.ones(k), (n, k) if by_step else k)
    moves = np.broadcast_to(transition, (n, k, k))
    pieces = [rows for rows in np.split(np.arange(n), np.cumsum(lengths)) if len(rows)]
    posterior, pairs, totals, paths = zip(
        *(enumerate_paths(likelihood[rows], initial, moves[rows], count_twice) for rows in pieces),
        strict=True,
    )
    arguments = (likelihood, initial, transition, lengths)
    result = pggirl.forward_backward(*arguments, count_twice=count_twice)
    pairs = np.concatenate(pairs)
    np.testing.assert_allclose(result.posterior, np.concatenate(posterior), atol=ROUNDING)
    np.testing.assert_allclose(result.moves, pairs if by_step else pairs.sum(0), atol=ROUNDING)
    assert result.log_likelihood == pytest.approx(np.log(totals).sum(), rel=ROUNDING)
    assert np.array_equal(pggirl.viterbi(*arguments), np.concatenate(paths))


def test_the_worked_example_under_both_protocols():
    likelihood = np.array([[0.8, 0.3], [0.2, 0.7], [0.2, 0.7]])
    chain = [0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]]
    exact = pggirl.forward_backward(likelihood, *chain)
    paper = pggirl.forward_backward(likelihood, *chain, count_twice=True).posterior
    ours = [*exact.posterior[:, 0], *paper[:, 0], exact.log_likelihood / 3]
    ours.append(np.log((paper * likelihood).sum(1)).mean())
    expected = [0.401384, 0.224913, 0.213610, 0.401384, 0.076561, 0.072020, -0.815100, -0.504722]
    np.testing.assert_allclose(ours, expected, atol=PRINTED_DIGITS)


def test_long_sequences_do_not_underflow():
    result = pggirl.forward_backward(np.tile([1e-9, 1e-3], (5000, 1)), [0.5, 0.5], np.eye(2))
    assert result.log_likelihood == pytest.approx(5000 * np.log(1e-3) + np.log(0.5))
    np.testing.assert_allclose(result.posterior[:, 1], 1, atol=ROUNDING)


@pytest.mark.parametrize("count_twice", [False, True])
def test_evidence_for_a_state_that_is_ruled_out_does_not_overflow(count_twice):
    likelihood = np.tile([1e-30, 1.0], (50, 1))
    result = pggirl.forward_backward(likelihood, [1, 0], np.eye(2), count_twice=count_twice)
    np.testing.assert_allclose(result.posterior, [[1, 0]] * 50, atol=ROUNDING)
    np.testing.assert_allclose(result.moves, [[49, 0], [0, 0]], rtol=ROUNDING)


@pytest.mark.parametrize(
    "arguments",
    [
        ([[0, 0]], [0.5, 0.5], np.eye(2)),
        ([[np.nan, 1]], [0.5, 0.5], np.eye(2)),
        ([[1, 1]], [0.5, 0.6], np.eye(2)),
        ([[1, 1]], [0.5, 0.5], np.eye(3)),
        ([[1, 1]], [0.5, 0.5], np.eye(2), [2]),
    ],
)
def test_bad_models_are_refused(arguments):
    with pytest.raises(pggirl.DataError):
        pggirl.forward_backward(*arguments)


@pytest.mark.parametrize("discount", [0, 0.5, 0.99, 0.999])
def test_rewards_solve_the_bellman_equation(rng, discount):
    policy, dynamics = rng.dirichlet(np.ones(4), (2, 5)), rng.dirichlet(np.ones(5), (5, 4))
    rewards, q, values = pggirl.solve_rewards(policy, dynamics, discount)
    future = np.einsum("sat,kt->ksa", dynamics, q.max(axis=2))
    np.testing.assert_allclose(q, rewards + discount * future, atol=BELLMAN, rtol=0)
    np.testing.assert_allclose(q.max(axis=2), values, atol=BELLMAN, rtol=0)
    np.testing.assert_allclose(softmax(q, axis=2), policy, atol=BELLMAN, rtol=0)
    np.testing.assert_allclose(rewards.sum(axis=2), 0, atol=BELLMAN)


@pytest.mark.parametrize("method", [pggirl.viterbi, pggirl.forward_backward])
def test_a_sequence_that_no_path_explains_is_refused(method):
    evidence = [[1, 0], [0, 1], [0, 1], [1, 0], [1, 0]]
    with pytest.raises(pggirl.DataError, match="Step 3 has probability zero"):
        method(evidence, [0.5, 0.5], np.eye(2), [1, 4])
    assert list(pggirl.viterbi(evidence, [0.5, 0.5], np.eye(2), [1, 2, 2])) == [0, 1, 1, 0, 0]
