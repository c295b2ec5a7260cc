"""Cuts problems that can be listed out of problems that cannot, by dropping objects and facts."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from asprl.discovery.examples.example import Example, example_of
from asprl.discovery.examples.profiles import STATE, Facts, Norms
from asprl.discovery.language.facts import read
from asprl.discovery.problems import Problem
from asprl.discovery.tuning import TUNING
from asprl.records import State

_LEAST_RATE = 0.02
"""At which the objects of a kind are dropped, where the most is about 1."""
_FULL_ENOUGH = 3
"""The next larger cut seldom has fewer than this many times the states, so listing it would be wasted."""


class _Turn(NamedTuple):
    """Something that may be dropped: an object, or if there is a `fact`, that fact about it."""

    kind: object
    name: str
    fact: str = ""


def _turns(facts: Facts, fixed: frozenset[str], constants: frozenset[str]) -> Iterator[_Turn]:
    for name in sorted(set(facts.of) - {STATE} - constants):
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

    Each object that is left must have the profile of an observed one. So a car is never left without a place. And a
    map that is in one piece in every real problem stays in one, or the rules would have to serve stranded cars.
    """

    def __init__(self) -> None:
        self.norms = Norms()

    def cuts(self, problem: Problem, state: State, rng: Random, keeps_means: bool = False) -> Cuts:
        """Drop objects one by one, some kinds sooner than others. With `keeps_means`, only those that have a goal."""
        facts = Facts(state.all_facts())
        sizes = [len(facts.all)]
        dropped = []
        turns = list(_turns(facts, state.fixed, problem.constants))
        if keeps_means:
            owners = {objects[0] for predicate, objects in map(read, facts.all) if predicate.aim and objects}
            turns = [turn for turn in turns if turn.name in owners and not turn.fact]
        # Squared, so that most cuts keep most single facts, and most kinds of object go late.
        share_of_facts = rng.random() ** 2
        rates: dict[object, float] = {}
        times = [rng.expovariate(rates.setdefault(turn.kind, rng.random() ** 2 + _LEAST_RATE)) for turn in turns]
        queue = [turn for _, turn in sorted(zip(times, turns, strict=True), key=lambda timed: -timed[0])]
        bridges: dict[str, _Turn] = {}
        while queue:
            turn = queue.pop()
            if turn.fact and (turn.fact not in facts.all or rng.random() > share_of_facts):
                continue
            more = self._drop(facts, [turn.fact] if turn.fact else sorted(facts.of[turn.name]), problem.constants)
            if self.norms.splits_a_map(facts, more):
                facts.restore(more)
                bridges[turn.name] = turn
            elif more:
                dropped += more
                sizes.append(len(facts.all))
                # What held a map together may go once a neighbour has gone.
                queue += [bridges.pop(name) for fact in more for name in read(fact)[1] if name in bridges]
        return Cuts(problem, state.fixed, [*facts.all, *reversed(dropped)], sizes)

    def _drop(self, facts: Facts, doomed: list[str], constants: frozenset[str]) -> list[str]:
        """Drop the facts, and the objects that are then unlike any real one. Undo it all if too much would go."""
        dropped = []
        while doomed:
            touched = {name for fact in doomed for name in facts.change(fact, -1)}
            dropped += doomed
            odd = {name for name in [*touched, STATE] if facts.profile(name) not in self.norms.profiles}
            if odd & {STATE, *constants} or not facts.all:
                facts.restore(dropped)
                return []
            doomed = sorted({fact for name in odd for fact in facts.of[name]})
        return dropped

    def cut(self, problem: Problem, state: State, limit: int, rng: Random) -> Example | None:
        """Return a solvable cut that has at most `limit` states.

        In some domains nearly every cut loses something that all plans need, such as a hand or a tool. Those stay if
        only the objects that have goals are dropped.
        """
        example = self._largest(self.cuts(problem, state, rng), limit)
        return example or self._largest(self.cuts(problem, state, rng, keeps_means=True), limit)

    def _largest(self, cuts: Cuts, limit: int) -> Example | None:
        best = None
        unsolvable = 0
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
