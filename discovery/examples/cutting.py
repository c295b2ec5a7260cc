"""Cuts problems that can be listed out of problems that cannot, by dropping objects and facts."""

from collections import Counter
from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

from asprl.discovery.examples.example import Example, example_of
from asprl.discovery.language.facts import read
from asprl.discovery.language.relations import Predicate
from asprl.discovery.problems import Problem
from asprl.discovery.tuning import TUNING
from asprl.records import State

Place = tuple[Predicate, int]
Profile = frozenset[Place]
"""The argument positions in which an object stands. The state as a whole has one too: its predicates."""
_STATE = ""
_LEAST_RATE = 0.02
"""At which the objects of a kind are dropped, where the most is about 1."""
_FULL_ENOUGH = 3
"""The next larger cut seldom has fewer than this many times the states, so listing it would be wasted."""


class _Facts:
    """A shrinking set of facts, with each object's profile kept up to date."""

    def __init__(self, facts: Iterable[str]) -> None:
        self.of: dict[str, set[str]] = {_STATE: set()}
        self.places: dict[str, Counter[Place]] = {_STATE: Counter()}
        for fact in sorted(facts):
            self.change(fact, 1)

    @property
    def all(self) -> set[str]:
        return self.of[_STATE]

    def change(self, fact: str, sign: int) -> tuple[str, ...]:
        """Add or remove a fact, and return the objects that it is about."""
        predicate, objects = read(fact)
        for position, name in enumerate([_STATE, *objects]):
            if name not in self.of:
                self.of[name] = set()
                self.places[name] = Counter()
            self.places[name][predicate, position] += sign
            if sign > 0:
                self.of[name].add(fact)
            else:
                self.of[name].discard(fact)
        return objects

    def profile(self, name: str) -> Profile:
        return frozenset([place for place, count in self.places[name].items() if count])


class _Turn(NamedTuple):
    """Something that may be dropped: an object, or if there is a `fact`, that fact about it."""

    kind: object
    name: str
    fact: str = ""


def _turns(facts: _Facts, fixed: frozenset[str], constants: frozenset[str]) -> Iterator[_Turn]:
    for name in sorted(set(facts.of) - {_STATE} - constants):
        predicates = {fact: read(fact)[0] for fact in sorted(facts.of[name])}
        types = tuple([predicate for fact, predicate in predicates.items() if fact in fixed and predicate.is_type])
        yield _Turn(types or next(iter(predicates.values())), name)
        # Facts about one object can go alone. Dropping those between objects would break symmetries.
        yield from [_Turn(p, name, fact) for fact, p in predicates.items() if p.arity == 1 and not p.is_type]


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
    """Makes problems smaller, and keeps them true to their domain.

    Each object that is left must have the profile of an observed one. So a car is never left without a place.
    """

    def __init__(self) -> None:
        self._profiles: set[Profile] = {frozenset()}

    def observe(self, state: State) -> None:
        facts = _Facts(state.all_facts())
        self._profiles.update(map(facts.profile, facts.of))

    def cuts(self, problem: Problem, state: State, rng: Random) -> Cuts:
        """Drop objects one by one, and some kinds of object sooner than others."""
        facts = _Facts(state.all_facts())
        sizes = [len(facts.all)]
        dropped = []
        turns = list(_turns(facts, state.fixed, problem.constants))
        # Squared, so that most cuts keep most single facts, and most kinds of object go late.
        share_of_facts = rng.random() ** 2
        rates: dict[object, float] = {}
        times = [rng.expovariate(rates.setdefault(turn.kind, rng.random() ** 2 + _LEAST_RATE)) for turn in turns]
        for _, turn in sorted(zip(times, turns, strict=True), key=lambda timed: timed[0]):
            if turn.fact and (turn.fact not in facts.all or rng.random() > share_of_facts):
                continue
            more = self._drop(facts, [turn.fact] if turn.fact else sorted(facts.of[turn.name]), problem.constants)
            if more:
                dropped += more
                sizes.append(len(facts.all))
        return Cuts(problem, state.fixed, [*facts.all, *reversed(dropped)], sizes)

    def _drop(self, facts: _Facts, doomed: list[str], constants: frozenset[str]) -> list[str]:
        """Drop the facts, and the objects that are then unlike any real one. Undo it all if too much would go."""
        dropped = []
        while doomed:
            touched = {name for fact in doomed for name in facts.change(fact, -1)}
            dropped += doomed
            odd = {name for name in [*touched, _STATE] if facts.profile(name) not in self._profiles}
            if odd & {_STATE, *constants} or not facts.all:
                for fact in dropped:
                    facts.change(fact, 1)
                return []
            doomed = sorted({fact for name in odd for fact in facts.of[name]})
        return dropped

    def cut(self, problem: Problem, state: State, limit: int, rng: Random) -> Example | None:
        """Return the largest solvable cut, along one random order, that has at most `limit` states."""
        best = None
        unsolvable = 0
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
            if unsolvable > TUNING.unsolvable_cuts or (example and listing.state_count > limit / _FULL_ENOUGH):
                break
        return best
