"""Our own models and tests. Neither paper has them."""
