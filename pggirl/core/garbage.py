"""How often the processes that we start look for garbage. The library leaves this alone."""

# At Python's default, a quarter of the time of our imports goes to it.
RARE_COLLECTIONS = 50_000
COLLECT_RARELY = f"__import__('gc').set_threshold({RARE_COLLECTIONS})"
