"""Dynamic time warping and barycentre averaging."""
