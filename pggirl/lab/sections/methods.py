"""A methods paragraph that says what was done, from the settings that were used."""

import pggirl
from pggirl.lab.findings import Findings
from pggirl.replication.page import Page
from pggirl.replication.wording import only_if

_REFERENCES = {
    "Hausladen": "Hausladen, C. I., Schubert, M. and Engel, C. Identifying latent intentions via "
    "inverse reinforcement learning in repeated linear public good games.",
    "Horita": "Horita, Y., Takezawa, M., Inukai, K., Kita, T. and Masuda, N. (2017). Reinforcement "
    "learning accounts for moody conditional cooperation behavior: experimental results. "
    "Scientific Reports 7, 39275.",
    "Gächter": "Gächter, S., Kölle, F. and Quercia, S. (2017). Reciprocity and the tragedies of "
    "maintaining and providing the commons. Nature Human Behaviour 1. doi:10.1038/s41562-017-0191-5",
}


def methods(page: Page, found: Findings) -> None:
    """The paragraph, and the works that it names."""
    s, options = found.settings, found.request.options
    sentences = [
        f"We analysed the data with pggirl {pggirl.__version__} (seed {s.seed}).",
        f"All intervals and tests treat {found.units} as independent.",
    ]
    if not found.panel.complete.all():
        sentences.append(
            "Missed rounds were not filled in; means allow for person and round effects."
        )
    for name, arms in found.factors.items():
        within = found.varies_within_groups(arms)
        tests = (
            "paired t tests and Wilcoxon signed-rank"
            if within
            else "Welch t tests and Mann–Whitney"
        )
        sentences.append(
            f"We compared mean contributions by {found.request.title_of(name)} with two-sided {tests} "
            "tests on the means of those units, and by least squares with clustered standard errors."
        )
    if found.comparisons:
        sentences.append(f"Permutation tests used up to {s.n_permutations:,} arrangements.")
    if types := found.models.get("types"):
        sentences.append(
            "Types are the components of a mixture over people of two-limit interval Tobit "
            "regressions of the contribution on the others' last mean, the own last contribution and "
            f"time, with a 1% tremble. Their number, {types.n_types_}, "
            + ("minimises the BIC." if s.n_types == "auto" else "was set in advance.")
        )
    if "strategy" in options:
        sentences.append("Strategy tables were classified as in the data of Gächter et al. (2017).")
    if clustering := found.models.get("clustering"):
        what = "own contributions" + only_if(s.channels == "both", " and the others' mean")
        sentences.append(
            f"Following Hausladen et al., paths of {what} were compared by dynamic time warping and "
            f"divided into {clustering.n_clusters} spectral clusters, here with a locally scaled affinity."
        )
    if model := found.models.get("intentions"):
        sentences.append(
            f"Their model of {model.n_intentions} hidden intentions was fitted on {s.n_bins} bins by "
            f"expectation–maximisation, from {s.n_init} starts."
        )
    if "learning-cc" in found.models:
        sentences.append(
            f"Reconstructions of the learning rules of Horita et al. (2017) were compared by "
            f"{s.n_folds}-fold cross-validation. {found.payoffs_used}"
        )
    page.say(text := " ".join(sentences))
    page.bullets([entry for name, entry in _REFERENCES.items() if name in text])
