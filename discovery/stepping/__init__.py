"""Makes a `Simulation` of any world that can be reset and stepped, so that a scorecard can be learnt from it."""
