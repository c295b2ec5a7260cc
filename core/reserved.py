"""Predicates by which a caller asks a solver for more than answer sets. Each takes effect in `Program.show`."""

WRAP = "__asprl_wrap"
"""Of arity 1. Each answer ends with one such atom for each line of the program in which an integer wrapped."""
WRAP_MESSAGE = "an integer passed 32 bits here and wrapped around, so the result is wrong. Use smaller numbers."

SAMPLE = "__asprl_sample"
"""Of arity 1. The state holds one such fact, whose argument is a seed. Where there are too many answers to list, the
only answer is a random one, drawn by the product of the weights in its `chance(Name,Weight)`, and holds that fact."""
