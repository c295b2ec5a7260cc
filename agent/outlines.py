"""Spares the abstraction service the many actions of a state, where the program reads none of them."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from contextlib import suppress

from msgspec.structs import replace

from asprl.errors import AsprlError
from asprl.protocols import Abstractor
from asprl.records import State, View
from asprl.reserved import UNLISTED

_FEW = 16
_IN_PLACE_OF_ALL = (UNLISTED,)


class Outlining:
    """Gives the same views as `inner`. `mentioned` are the names of all the predicates in its program."""

    def __init__(self, inner: Abstractor, mentioned: Collection[str]) -> None:
        self._inner, self._mentioned = inner, mentioned

    def abstract(self, states: Sequence[State]) -> list[View]:
        unread = list(map(self._unread_actions, states))
        if any(unread):
            asked = [
                State(s.facts, _IN_PLACE_OF_ALL, s.fixed) if own else s for s, own in zip(states, unread, strict=True)
            ]
            # Whatever is unusual is asked again in full, which also gives an error its true state.
            with suppress(_Unusual):
                return [_filled(view, own) if own else view for view, own in zip(self._ask(asked), unread, strict=True)]
        return self._inner.abstract(states)

    def _ask(self, states: Sequence[State]) -> list[View]:
        try:
            return self._inner.abstract(states)
        except AsprlError as error:
            if error.code in ("no_answer_set", "no_action", "bad_program"):
                raise _Unusual from None
            raise

    def _unread_actions(self, state: State) -> list[str]:
        """Return the sorted actions, if they are many and of kinds that the program does not mention."""
        if len(state.actions) <= _FEW:
            return []
        actions, first = sorted(state.actions), 0
        while first < len(actions):
            name = actions[first].partition("(")[0]
            if name.lstrip("-") in self._mentioned:
                return []
            first = bisect_left(actions, f"{name})", first + 1)
        return actions


class _Unusual(Exception):
    pass


def _filled(outline: View, actions: list[str]) -> View:
    groups, taken = dict[str, list[str]](), set[int]()
    for abstract, covered in outline.actions.items():
        groups[abstract] = group = []
        for action in covered:
            if (place := bisect_left(actions, action)) < len(actions) and actions[place] == action:
                group.append(action)
                taken.add(place)
    for place in sorted(taken, reverse=True):
        del actions[place]
    for abstract, covered in outline.actions.items():
        if UNLISTED in covered:
            groups[abstract] = sorted(groups[abstract] + actions) if groups[abstract] else actions
    filled = {abstract: tuple(group) for abstract, group in groups.items() if group}
    if outline.tied or not filled:
        raise _Unusual
    return replace(outline, actions=filled)
