"""Models as forecasts of the next binned contribution, to be scored or to play whole games."""
