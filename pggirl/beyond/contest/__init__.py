"""Models as forecasts of the next binned contribution, scored on held-out groups."""
