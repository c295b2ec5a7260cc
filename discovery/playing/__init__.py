"""Plays decision lists on the real problems."""
