"""Small problems listed in full, on which rules are learnt and judged exactly."""
