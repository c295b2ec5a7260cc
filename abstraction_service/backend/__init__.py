"""What clingo evaluates, as functions from text to plain data, and the helper processes that run them."""
