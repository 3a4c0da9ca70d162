"""Hidden regimes with logit policies, and tests of them against replayed games."""
