"""For problems that are too large to list: the region around a plan, and around the rollouts that failed."""
