"""Writes discovered rules as an ASP program that a person can read and edit."""
