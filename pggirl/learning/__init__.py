"""Conditional cooperation, its moody form, and learning after Bush–Mosteller, Roth–Erev and by
direction: Horita et al., supplementary methods and Tables S1 to S3.

Start with `rules.py`, and then `fitting.py`. All but directional learning are reconstructions.
"""
