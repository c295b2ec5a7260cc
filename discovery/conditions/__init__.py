"""The language of discovered rules: what it can say, how it is evaluated, and which conditions are proposed."""
