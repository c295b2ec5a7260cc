"""Finds one rule that tells apart states which an abstraction sees alike, for `check` and for mending."""
