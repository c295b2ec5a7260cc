"""The kinds of condition, a class each. `kinds.py` lists them."""
