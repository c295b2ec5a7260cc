"""Shortens the corridors of a map. Dropping one of their places would leave the map in two pieces."""

from collections.abc import Container
from random import Random

from asprl.discovery.examples.profiles import STATE, Facts
from asprl.discovery.language.facts import read
from asprl.discovery.language.relations import Predicate
from asprl.records import State

_MOST_KEPT = 3
"""Enough places for a list to have to do the same thing several times over."""


def with_short_corridors(state: State, maps: Container[Predicate], constants: frozenset[str], rng: Random) -> State:
    """Return the state without most of the places that are empty and have two neighbours. It has no actions."""
    facts = Facts(state.all_facts())
    changing = set(state.facts)

    def bypass(place: str) -> list[str]:
        """Return the links that would join its neighbours, if it is such a place."""
        atoms = list(map(read, sorted(facts.of[place])))
        links = [(predicate, ends) for predicate, ends in atoms if predicate.arity > 1 or predicate.aim]
        is_empty = changing.isdisjoint(facts.of[place]) and all(predicate in maps for predicate, _ in links)
        if not is_empty or len({end for _, ends in links for end in ends} - {place}) != 2:
            return []
        return [
            into.pattern.format(start, end)
            for into, (start, entered) in links
            for out, (left, end) in links
            if into == out and entered == place == left and start != end
        ]

    places = list(filter(bypass, sorted(set(facts.of) - {STATE} - constants)))
    rng.shuffle(places)
    for place in places[rng.randint(0, _MOST_KEPT) :]:
        if links := bypass(place):
            for fact in sorted(facts.of[place]):
                facts.change(fact, -1)
            facts.restore([link for link in links if link not in facts.all])
    return State(state.facts, (), frozenset(facts.all - changing))
