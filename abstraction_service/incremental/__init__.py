"""A solver that evaluates stratified rules as memoised joins, and leaves the rest to clingo.

The stages, each in its file: read, analyse, plan, generate, evaluate. docs/solver.md explains them.
"""
