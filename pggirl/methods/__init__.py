"""Estimators. They take a panel or arrays, and know nothing of files or charts."""
