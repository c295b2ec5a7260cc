"""Worlds from PDDL and PPDDL files. docs/pddl.md gives the language and its meaning."""

from asprl.environment.pddl.world import PddlWorld, ProblemFile, open_pddl

__all__ = ["PddlWorld", "ProblemFile", "open_pddl"]
