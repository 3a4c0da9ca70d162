"""How often the command looks for garbage. The library leaves this alone."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# At Python's default, a quarter of the time of our imports goes to it.
RARE_COLLECTIONS = 50_000


@contextmanager
def importing() -> Iterator[None]:
    """Modules live until the process ends, so what is made here is never searched."""
    gc.collect()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
