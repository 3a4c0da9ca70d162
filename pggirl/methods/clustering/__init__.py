"""Clusters of trajectories, and how to describe them."""
