"""The independent parts of a ground program, whose answers can be drawn one part at a time."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import clingo


class _GroundRule(NamedTuple):
    head: tuple[int, ...]
    body: tuple[int, ...]
    """The atoms, whatever their sign."""
    is_definition: bool
    """Whether its body decides its one head: it is no choice, disjunction or constraint."""


class GroundProgram(clingo.Observer):
    """Records which atoms each ground rule has."""

    def __init__(self) -> None:
        self._rules: list[_GroundRule] = []
        self._facts: set[int] = set()
        self._optimised: list[int] = []
        self._copies: dict[int, int] = {}
        """For each rule of the form `a :- b.` or `a :- not b.`, a and b."""

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        is_definition = len(head) == 1 and not choice
        if is_definition and not body:
            self._facts.add(head[0])
        elif choice and not body:
            self._rules += [_GroundRule((atom,), (), False) for atom in head]
        else:
            self._rules.append(_GroundRule(tuple(head), tuple(map(abs, body)), is_definition))
            if is_definition and len(body) == 1:
                self._copies[head[0]] = abs(body[0])

    def weight_rule(self, choice: bool, head: Sequence[int], lower_bound: int, body: Sequence[tuple[int, int]]) -> None:
        self._rules.append(
            _GroundRule(tuple(head), tuple(abs(atom) for atom, _ in body), len(head) == 1 and not choice)
        )

    def minimize(self, priority: int, literals: Sequence[tuple[int, int]]) -> None:
        self._optimised += [abs(literal) for literal, _ in literals]

    def acyc_edge(self, node_u: int, node_v: int, condition: Sequence[int]) -> None:
        self._optimised += map(abs, condition)

    def components(self, shown: Sequence[int], weighted: Collection[int]) -> list[list[int]]:
        """Group the shown atoms so that no rule links two groups. Leave out those that the others decide."""
        rules = [rule for rule in self._rules if not (rule.is_definition and rule.head[0] in self._facts)]
        rules.append(_GroundRule((), tuple(self._optimised), False))
        consequences = self._consequences(rules, dict.fromkeys(shown), weighted)
        leader: dict[int, int] = {}

        def leader_of(atom: int) -> int:
            while (above := leader.get(atom, atom)) != atom:
                leader[atom] = atom = leader.get(above, above)
            return atom

        for rule in rules:
            if consequences.isdisjoint(rule.head):
                linked = {leader_of(atom) for atom in (*rule.head, *rule.body) if atom not in self._facts}
                leader |= dict.fromkeys(linked, min(linked, default=0))
        groups = defaultdict(list)
        for atom in shown:
            if atom not in consequences and atom not in self._facts:
                groups[leader_of(atom)].append(atom)
        return list(groups.values())

    def _consequences(self, rules: list[_GroundRule], shown: Collection[int], weighted: Collection[int]) -> set[int]:
        """Return atoms that follow from shown ones, and that nothing else reads. A reward that counts is one."""
        rules_of = defaultdict(list)
        for rule in rules:
            for atom in rule.head:
                rules_of[atom].append(rule)
        candidates = {
            atom: {part for rule in own for part in rule.body}
            for atom, own in rules_of.items()
            if all(rule.is_definition for rule in own) and atom not in weighted
        }
        # A shown copy of a hidden guess tells its value, and so has to stay.
        copies = {atom: b for atom, b in self._copies.items() if atom in shown and len(rules_of[atom]) == 1}
        witnesses = {b: atom for atom in shown if (b := copies.get(atom)) and b not in shown and b not in candidates}
        for atom in witnesses.values():
            candidates.pop(atom, None)
        known = {*shown, *witnesses, *self._facts}
        decided: dict[int, set[int]] = {}
        while found := {atom: body for atom, body in candidates.items() if atom not in decided and body <= known}:
            decided |= found
            known.update(found)
        return _unread(decided, (atom for rule in rules if decided.keys().isdisjoint(rule.head) for atom in rule.body))


def _unread(bodies: dict[int, set[int]], read_elsewhere: Iterable[int]) -> set[int]:
    """Take away, again and again, the atoms of `bodies` that no remaining rule reads. Return them."""
    readers = Counter([*read_elsewhere, *(atom for body in bodies.values() for atom in body)])
    unread = [atom for atom in bodies if not readers[atom]]
    for atom in unread:
        readers.subtract(bodies[atom])
        unread += [part for part in bodies[atom] if part in bodies and not readers[part]]
    return set(unread)
