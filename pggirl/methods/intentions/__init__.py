"""Hierarchical inverse Q-learning: latent intentions that follow a Markov chain."""
