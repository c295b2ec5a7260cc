"""Learners and the episode loop."""
