"""The rule language: what rules and relations are, and how they are evaluated."""
