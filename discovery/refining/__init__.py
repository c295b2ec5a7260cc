"""Improves a list that works: shorter text, shorter plans, and real choices."""
