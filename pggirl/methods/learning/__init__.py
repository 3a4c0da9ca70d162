"""Conditional cooperation and reinforcement learning, after Horita et al."""
