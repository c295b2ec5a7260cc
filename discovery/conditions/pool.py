"""Relations composed blindly from the facts, level by level, as in description logics."""

from collections.abc import Callable
from itertools import permutations, product
from typing import NamedTuple

from asprl.discovery.conditions.effects import Model
from asprl.discovery.conditions.goals import agendas, goals_in, unfinished
from asprl.discovery.conditions.language import Literal, Predicate, Reach, join, whole
from asprl.discovery.conditions.tables import Tables
from asprl.discovery.examples.graphs import Batch

MAX_CONCEPTS, MAX_ROLES, MAX_JOINED = 900, 350, 5000


class Entry(NamedTuple):
    """A concept (a literal over variable 0), a role (over 0 and 1), or a longer relation."""

    cost: float
    literal: Literal
    columns: tuple[frozenset[object], ...]
    """The objects that each variable can be. Relations are only combined where these overlap."""


class Pool:
    def __init__(self, sample: Batch, model: Model, check: Callable[[], None]) -> None:
        self.tables: Tables = sample.tables
        self.concepts: list[Entry] = []
        self.roles: list[Entry] = []
        self.others: list[Entry] = []
        self._seen: set[int] = set()
        self.model, self._check = model, check
        self._add_facts([p for p in sorted(self.tables.facts) if p not in {*sample.pairs, *model.hints.hidden}], model)
        self._basic = list(self.roles)
        self.simple = [*self.concepts, *map(_negated, self.concepts)]
        self._add_roles()
        for agenda in agendas(goals_in(self.tables, model), self.tables):
            for relation in agenda.in_the_way:
                self._keep(0.7, whole(relation))
        self._add_concepts()

    def entry(self, cost: float, literal: Literal) -> Entry:
        table, order = self.tables.where(literal), literal.variables
        return Entry(cost, literal, tuple([frozenset([row[order.index(v)] for row in table]) for v in sorted(order)]))

    def _keep(self, cost: float, literal: Literal) -> None:
        self._check()
        table = self.tables.where(literal)
        rows = table.items() if literal.variables != (1, 0) else [(row[::-1], bits) for row, bits in table.items()]
        # Python hashes integers modulo 2**61 - 1, which would confuse states 61 apart.
        key = hash(frozenset([(row, bits % _PRIME) for row, bits in rows]))
        if table and key not in self._seen:
            self._seen.add(key)
            kinds = {1: self.concepts, 2: self.roles}
            kinds.get(len(literal.variables), self.others).append(self.entry(cost, literal))
        elif not isinstance(literal.relation, Predicate):
            self.tables.cache.pop(literal.relation, None)

    def _add_facts(self, predicates: list[Predicate], model: Model) -> None:
        goals = goals_in(self.tables, model)
        literals = [(1.0, whole(goal.unmet)) for goal in goals] + [(1.0, whole(p)) for p in predicates]
        for goal in [goal for goal in goals if goal.aim.positive]:
            head, asked = range(goal.predicate.arity), whole(goal.predicate)
            literals.append((1.1, whole(join(head, [goal.aim, asked.negated()], name=f"stray_{goal.name}"))))
            literals.append((1.2, whole(join(head, [goal.aim, asked], name=f"met_{goal.name}"))))
        for cost, literal in sorted(literals, key=lambda pair: pair[1].relation.arity):
            arity = literal.relation.arity
            cost += 1.0 if literal.relation in model.dense else 0.0
            if arity not in (1, 2):
                self._keep(cost, literal)
            for count in (1, 2):
                for chosen in permutations(range(arity), count):
                    variables = [chosen.index(i) if i in chosen else None for i in range(arity)]
                    self._keep(cost + (0.25 if count < arity else 0.0), literal.on(*variables))
        if subject := unfinished(goals):
            self._keep(1.0, subject)

    def _add_roles(self) -> None:
        for role, concept in product(self._basic, self.simple):
            if len(self.roles) < MAX_ROLES / 2 and role.columns[1] & concept.columns[0]:
                self._keep(role.cost + concept.cost, whole(join((0, 1), [role.literal, concept.literal.on(1)])))
        for role, other in permutations(self._basic, 2):
            if len(self.roles) < MAX_ROLES / 2 and all(map(frozenset.intersection, role.columns, other.columns)):
                for second in (other, _negated(other)):
                    self._keep(role.cost + second.cost, whole(join((0, 1), [role.literal, second.literal])))
        for level in (1, 2, 3):
            for role in sorted([r for r in self.roles if int(r.cost) == level], key=lambda r: r.cost):
                for step in self._basic:
                    if len(self.roles) < MAX_ROLES and self._chains(role, step):
                        chain = join((0, 1), [role.literal.on(0, 2), step.literal.on(2, 1)])
                        self._keep(role.cost + step.cost, whole(chain))

    def _chains(self, first: Entry, second: Entry) -> bool:
        """Return whether two roles meet, and not in so few objects that all ends would be joined with all others."""
        shared = len(first.columns[1] & second.columns[0])
        sizes = len(self.tables.where(first.literal)) * len(self.tables.where(second.literal))
        return shared > 0 and sizes < MAX_JOINED * max(len(first.columns[1]), len(second.columns[0]))

    def _add_concepts(self) -> None:
        for level in range(1, 5):
            known = [*self.concepts, *map(_negated, self.concepts)]
            for concept in sorted([c for c in known if int(c.cost) == level], key=lambda c: c.cost):
                if len(self.concepts) > MAX_CONCEPTS:
                    return
                for role in self._basic:
                    if role.columns[1] & concept.columns[0]:
                        cost = concept.cost + role.cost
                        some = whole(join((0,), [role.literal, concept.literal.on(1)]))
                        # Recursion is the cheaper: where small problems cannot tell, it is what holds in large ones.
                        if role.columns[0] & role.columns[1]:
                            ends = whole(join((0,), [role.literal.on(None, 0), concept.literal]))
                            target = concept.literal if concept.literal.positive else ends
                            self._keep(cost - 0.1, whole(Reach(role.literal, target)))
                        self._keep(cost, some)
                for other in self.simple:
                    if concept.columns[0] & other.columns[0] and (concept.literal.positive or other.literal.positive):
                        self._keep(concept.cost + other.cost, whole(join((0,), [concept.literal, other.literal])))


_PRIME = 2**60 - 93


def _negated(entry: Entry) -> Entry:
    return Entry(entry.cost + 0.5, entry.literal.negated(), entry.columns)
