"""Results in, Altair charts out. Nothing here fits a model or touches a file."""
