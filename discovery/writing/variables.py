"""The variables of a sentence: what each is called, and which have been spoken of."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from asprl.discovery.language.joins import count_variables
from asprl.discovery.language.relations import Body, Predicate
from asprl.discovery.writing.english import are_coordinates, spaced
from asprl.discovery.writing.mentions import Mentions, Thing, listed
from asprl.discovery.writing.names import ANONYMOUS, Vocabulary

Arguments: TypeAlias = Sequence[int | None]

_ENDS = {"From": "the current", "To": "the new"}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_CELL = "cell"


def slots(nouns: Sequence[str]) -> list[tuple[int, ...]]:
    """Group the positions of arguments with these nouns, so that a pair of coordinates is one thing."""
    found: list[tuple[int, ...]] = []
    for position, noun in enumerate(nouns):
        if found and len(found[-1]) == 1 and are_coordinates(nouns[position - 1], noun):
            found[-1] += (position,)
        else:
            found.append((position,))
    return found


class Variables:
    """Those of one clause, with their `names` in it. Helpers add their own as they are spelt out."""

    def __init__(self, words: Vocabulary, action: Predicate, names: Mapping[int, str], body: Body) -> None:
        self.words = words
        self.names = dict(names)
        self.nouns = {variable: spaced(words.noun_in(body, variable)) for variable in names}
        self.nouns |= {variable: spaced(words.noun(action, variable)) for variable in range(action.arity)}
        self.known = set(range(action.arity))
        """Those that the sentence has brought in. Any other is "a car" when it is first spoken of."""
        self.spoken: dict[tuple[int | None, ...], str] = {}
        """Fixed words for some of them, such as "this car" for an argument of the action."""
        self.mentioned: set[int | None] = set()
        self.mentions = Mentions()
        singles: list[tuple[int, ...]] = [(variable,) for variable in range(action.arity)]
        for group in self.grouped(range(action.arity)), singles:
            for slot in group:
                self.spoken[slot] = self._as_argument(slot, group)

    def _as_argument(self, slot: tuple[int, ...], all_slots: list[tuple[int, ...]]) -> str:
        noun = self.thing(slot).noun
        alike = [other for other in all_slots if self.thing(other).noun == noun]
        if self.names[slot[0]] in _ENDS:
            return f"{_ENDS[self.names[slot[0]]]} {noun or 'place'}"
        if not noun or len(alike) > len(_ORDINALS):
            return listed(self.thing(slot).names)
        return f"this {noun}" if alike == [slot] else f"its {_ORDINALS[alike.index(slot)]} {noun}"

    def grouped(self, variables: Sequence[int]) -> list[tuple[int, ...]]:
        return [tuple([variables[i] for i in slot]) for slot in slots([self.nouns[one] for one in variables])]

    def thing(self, slot: Sequence[int]) -> Thing:
        return Thing(tuple([self.names[one] for one in slot]), self.nouns[slot[0]] if len(slot) == 1 else _CELL)

    def noun(self, slot: Arguments, positive: bool = True, types: Sequence[str] = ()) -> str:
        """Return the words for one argument, or a pair of coordinates. A variable is known from then on.

        `types` are for anonymous arguments.
        """
        self.mentioned.update(slot)
        named = self.named(slot)
        if tuple(slot) in self.spoken:
            return self.spoken[tuple(slot)]
        if not named:
            some = "some" if positive else "any"
            noun = _CELL if len(slot) > 1 else "".join(types)
            return f"{some} {self.mentions.bare(Thing((), noun))}" if noun else f"{some}thing"
        new = self.new(named)
        self.known.update(named)
        if len(named) < len(slot) or 0 < len(new) < len(slot) or any((one,) in self.spoken for one in slot):
            any_of = [f"{'some' if positive else 'any'} {noun}" for noun in types or ["value"] * len(slot)]
            words = [
                other if one is None or one not in named else self._word(one)
                for one, other in zip(slot, any_of, strict=True)
            ]
            return self.mentions.reference(Thing(tuple(words), ""))
        thing = self.thing(named)
        return f"some {self.mentions.bare(thing)}" if new else self.mentions.reference(thing)

    def by_name(self, variables: Sequence[int]) -> str:
        """Return the likes of "(Floor,Floor2)". The variables are known from then on."""
        self.mentioned.update(variables)
        self.known.update(variables)
        return self.mentions.reference(Thing(tuple(map(self._word, variables)), ""))

    def _word(self, variable: int) -> str:
        return self.spoken.get((variable,), self.names[variable])

    def named(self, arguments: Iterable[int | None]) -> list[int]:
        """Return those that are not anonymous."""
        return [one for one in arguments if one is not None and self.names[one] != ANONYMOUS]

    def new(self, arguments: Iterable[int | None]) -> list[int]:
        """Return those that have yet to be brought in."""
        return [one for one in dict.fromkeys(self.named(arguments)) if one not in self.known]

    def opened(self, body: Body, arguments: Arguments, needed: Iterable[int] = ()) -> Body:
        """Return a helper's body over these arguments, and new variables. The `needed` ones are never anonymous."""
        first = 1 + max(self.names, default=-1)
        given = [*arguments, *[None] * count_variables(body)]
        numbers = [(self.named([one]) or [first + place])[0] for place, one in enumerate(given)]
        opened = tuple([literal.on(*numbers) for literal in body])
        self.names = self.words.variables(opened, [numbers[place] for place in needed], self.names)
        self.nouns |= {one: spaced(self.words.noun_in(opened, one)) for one in self.names if one >= first}
        return opened

    @contextmanager
    def scope(self) -> Iterator[None]:
        """The variables that are made inside it are forgotten after it, so that their names can be used again."""
        names = dict(self.names)
        yield
        self.names = names
        self.known &= set(names)
        self.spoken = {slot: words for slot, words in self.spoken.items() if slot[0] in names}
