"""The panel, errors and small helpers that every other layer uses."""
