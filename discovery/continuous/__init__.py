"""Finds a scorecard for a world whose observations are real numbers, and chooses the bands that it reads them in."""
