"""Kinds of people, told apart by how they respond to others."""
