"""Worlds as facts, and their server."""
