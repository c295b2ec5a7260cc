"""The former home of these names."""

from asprl.discovery.language.facts import read, readings
from asprl.discovery.language.relations import Atom, Predicate, Rule, Rules

__all__ = ["Atom", "Predicate", "Rule", "Rules", "read", "readings"]
