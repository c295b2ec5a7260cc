"""Finds a scorecard from simulated returns. docs/scorecards.md tells how."""
