"""Derived predicates, computed from the basic facts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from asprl.environment.pddl.database import Database, alternatives
from asprl.environment.pddl.model import And, Axiom, PddlLiteral, conjuncts, predicates_in
from asprl.records import Atom

Query = Callable[..., Iterator[Atom]]


class Stratum:
    """Rules whose predicates depend on each other. Each round joins only what the last one found (semi-naive)."""

    def __init__(self, rules: Sequence[Axiom], database: Database) -> None:
        self.heads = frozenset(rule.head[0] for rule in rules)
        self.reads = predicates_in(And(tuple(rule.body for rule in rules)))
        self._database = database
        self._first: list[Query] = []
        """The rules that can fire before anything is derived."""
        self._seeded: dict[str, list[Query]] = defaultdict(list)
        """By a derived predicate, the rules that join it. They take its new atoms."""
        self._repeated: list[Query] = []
        """The rules that read a derived predicate where it cannot be joined, as under `forall`."""
        for rule in rules:
            for variables, body in alternatives(rule.variables, rule.body, recursive=self.heads):
                self._compile(Axiom(rule.head, variables, body))

    def _compile(self, rule: Axiom) -> None:
        parts = conjuncts(rule.body)
        recursive = [part for part in parts if predicates_in(part) & self.heads]
        seeds = [part for part in recursive if isinstance(part, PddlLiteral)]
        if not recursive:
            self._first.append(self._database.query(rule.head, rule.variables, rule.body))
        elif len(seeds) < len(recursive):
            self._repeated.append(self._database.query(rule.head, rule.variables, rule.body))
        else:
            for seed in seeds:
                rest = And(tuple(part for part in parts if part != seed))
                self._seeded[seed.atom[0]].append(self._database.query(rule.head, rule.variables, rest, seed=seed.atom))

    def derive(self) -> tuple[set[Atom], set[Atom]]:
        """Bring the database up to date, and return the atoms that it lost and those that it gained."""
        database = self._database
        old = {atom for head in self.heads for atom in database.atoms[head]}
        database.remove(old)
        derived: set[Atom] = set()
        found = {atom for query in (*self._first, *self._repeated) for atom in query()}
        while found:
            database.add(found)
            derived |= found
            found = self._consequences(found) - derived
        return old - derived, derived - old

    def _consequences(self, new: set[Atom]) -> set[Atom]:
        seeds: dict[str, list[Atom]] = defaultdict(list)
        for atom in new:
            seeds[atom[0]].append(atom)
        found = {atom for query in self._repeated for atom in query()}
        for predicate, atoms in seeds.items():
            for query in self._seeded[predicate]:
                found.update(query(atoms))
        return found
