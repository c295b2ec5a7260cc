"""What the real problems of a domain are like, so that made-up ones can be kept true to it."""

from collections import Counter
from collections.abc import Iterable

from asprl.discovery.language.facts import is_number, read
from asprl.discovery.language.relations import Predicate
from asprl.records import State

Place = tuple[Predicate, int]
Profile = frozenset[Place]
"""The argument positions in which an object stands. The state as a whole has one too: its predicates."""
STATE = ""


class Facts:
    """A changing set of facts, with each object's profile kept up to date."""

    def __init__(self, facts: Iterable[str]) -> None:
        self.of: dict[str, set[str]] = {STATE: set()}
        self.places: dict[str, Counter[Place]] = {STATE: Counter()}
        self.restore(sorted(facts))

    @property
    def all(self) -> set[str]:
        return self.of[STATE]

    def change(self, fact: str, sign: int) -> tuple[str, ...]:
        """Add or remove a fact, and return the objects that it is about. A number, such as a cost, is no object."""
        predicate, arguments = read(fact)
        objects = {position: name for position, name in enumerate(arguments, 1) if not is_number(name)}
        for position, name in [(0, STATE), *objects.items()]:
            if name not in self.of:
                self.of[name] = set()
                self.places[name] = Counter()
            self.places[name][predicate, position] += sign
            if sign > 0:
                self.of[name].add(fact)
            else:
                self.of[name].discard(fact)
        return tuple(objects.values())

    def restore(self, facts: Iterable[str]) -> None:
        for fact in facts:
            self.change(fact, 1)

    def profile(self, name: str) -> Profile:
        places = [place for place, count in self.places[name].items() if count]
        return frozenset([place for place in places if name != STATE or not place[0].aim])

    def pieces(self, link: Predicate) -> int:
        """Return into how many pieces the objects fall that a predicate links, whatever its direction."""
        left = {name for name, places in self.places.items() if places[link, 1] or places[link, 2]}
        count = 0
        while left:
            count += 1
            queue = [left.pop()]
            for name in queue:
                ends = left.intersection([end for p, ends in map(read, self.of[name]) if p == link for end in ends])
                left -= ends
                queue += ends
        return count


class Norms:
    """What has held in all the states that were observed."""

    def __init__(self) -> None:
        self.profiles: set[Profile] = {frozenset()}
        self.repeated: set[Place] = set()
        """The positions in which one object has stood in several facts."""
        self.maps: dict[Predicate, bool] = {}
        """The fixed predicates that link objects of one kind, and whether each has always been in one piece."""

    def observe(self, state: State) -> None:
        facts = Facts(state.all_facts())
        self.profiles.update(map(facts.profile, facts.of))
        self.repeated.update([place for places in facts.places.values() for place in places if places[place] > 1])
        for link in {one for one, _ in map(read, state.fixed) if one.arity == 2 and not one.aim}:
            if any(places[link, 1] and places[link, 2] for places in facts.places.values()):
                self.maps[link] = self.maps.get(link, True) and facts.pieces(link) == 1

    def splits_a_map(self, facts: Facts, dropped: Iterable[str]) -> bool:
        """Return whether the facts that are left have a map in pieces that is otherwise in one."""
        return any(facts.pieces(link) > 1 for link in {read(fact)[0] for fact in dropped} if self.maps.get(link))
