"""Cuts problems that can be listed out of problems that cannot, by dropping objects and facts."""

from collections import Counter
from collections.abc import Iterable
from random import Random
from typing import NamedTuple

from asprl.discovery.conditions.language import Predicate, read
from asprl.discovery.examples.example import Example, example_of
from asprl.discovery.problems import Problem
from asprl.records import State

Place = tuple[Predicate, int]
Profile = frozenset[Place]
"""The argument positions in which an object stands. The state as a whole has one too: its predicates."""
_STATE = ""


class _Facts:
    """A shrinking set of facts, with each object's profile kept up to date."""

    def __init__(self, facts: Iterable[str]) -> None:
        self.of: dict[str, set[str]] = {_STATE: set()}
        self.places: dict[str, Counter[Place]] = {_STATE: Counter()}
        for fact in sorted(facts):
            self.change(fact, 1)

    def change(self, fact: str, sign: int) -> tuple[str, ...]:
        """Add or remove a fact, and return the objects that it is about."""
        predicate, objects = read(fact)
        for position, name in enumerate([_STATE, *objects]):
            if name not in self.of:
                self.of[name], self.places[name] = set(), Counter()
            self.places[name][predicate, position] += sign
            (self.of[name].add if sign > 0 else self.of[name].discard)(fact)
        return objects

    def profile(self, name: str) -> Profile:
        return frozenset([place for place, count in self.places[name].items() if count])


class Cuts(NamedTuple):
    """Ever smaller parts of a problem: for each of `sizes`, that many of `facts`."""

    problem: Problem
    fixed: frozenset[str]
    facts: list[str]
    sizes: list[int]

    def with_size(self, size: int) -> Problem:
        kept = set(self.facts[:size])
        return self.problem.variant(sorted(kept - self.fixed), sorted(kept & self.fixed))


class Cutter:
    """Keeps a cut true to its domain: every object must stand in the facts as some real object does."""

    def __init__(self) -> None:
        self._profiles: set[Profile] = {frozenset()}

    def observe(self, state: State) -> None:
        facts = _Facts(state.all_facts())
        self._profiles.update(map(facts.profile, facts.of))

    def cuts(self, problem: Problem, state: State, rng: Random) -> Cuts:
        """Drop objects one by one, and some kinds of object sooner than others."""
        facts = _Facts(state.all_facts())
        sizes, dropped = [len(facts.of[_STATE])], []
        kinds: dict[object, float] = {}
        turns = []
        for name in sorted(set(facts.of) - {_STATE} - problem.constants):
            own = sorted(facts.of[name])
            kind = tuple([read(f)[0] for f in own if f in state.fixed and read(f)[0].is_type]) or read(own[0])[0]
            turns.append((kind, name, ""))
            # Facts about one object can go alone. Dropping those between objects would break symmetries.
            turns += [(read(f)[0], "", f) for f in own if read(f)[0].arity == 1 and not read(f)[0].is_type]
        share = rng.random() ** 2
        times = [rng.expovariate(kinds.setdefault(kind, rng.random() ** 2 + 0.02)) for kind, _, _ in turns]
        for _, (_, name, fact) in sorted(zip(times, turns, strict=True), key=lambda turn: turn[0]):
            if fact and (fact not in facts.of[_STATE] or rng.random() > share):
                continue
            if more := self._drop(facts, [fact] if fact else sorted(facts.of[name]), problem.constants):
                dropped += more
                sizes.append(len(facts.of[_STATE]))
        return Cuts(problem, state.fixed, [*facts.of[_STATE], *reversed(dropped)], sizes)

    def _drop(self, facts: _Facts, doomed: list[str], constants: frozenset[str]) -> list[str]:
        """Drop the facts, and the objects that are then unlike any real one. Undo it all if too much would go."""
        dropped = []
        while doomed:
            touched = {name for fact in doomed for name in facts.change(fact, -1)}
            dropped += doomed
            odd = {name for name in [*touched, _STATE] if facts.profile(name) not in self._profiles}
            if odd & {_STATE, *constants} or not facts.of[_STATE]:
                for fact in dropped:
                    facts.change(fact, 1)
                return []
            doomed = sorted({fact for name in odd for fact in facts.of[name]})
        return dropped

    def cut(self, problem: Problem, state: State, limit: int, rng: Random) -> Example | None:
        """Return the largest solvable cut, along one random order, that has at most `limit` states."""
        best, unsolvable = None, 0
        cuts = self.cuts(problem, state, rng)
        for size in reversed(cuts.sizes):
            smaller = cuts.with_size(size)
            if not smaller.start.actions:
                continue
            listing = smaller.listing(limit)
            if listing is None:
                break
            example = example_of(smaller, listing)
            best = example or best
            unsolvable += example is None
            if unsolvable > 12 or (example and listing.state_count > limit / 3):
                break
        return best
