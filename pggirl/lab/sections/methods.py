"""A methods paragraph, of the sentences that the sections left as they computed."""

import pggirl
from pggirl.lab.findings import Findings
from pggirl.report.page import Page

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
    opening = f"We analysed the data with pggirl {pggirl.__version__} (seed {found.settings.seed})."
    page.say(text := " ".join([opening, *dict.fromkeys(found.methods)]))
    page.bullets([entry for name, entry in _REFERENCES.items() if f"{name} et al." in text])
