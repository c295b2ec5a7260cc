"""Outlines: a short cut for states with many actions, of which the program reads none.

Such a state is sent and cached without its actions. That gives an outline of its view, which is then filled in.
"""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from contextlib import suppress

from msgspec.structs import replace

from asprl.agent.observation import Observation
from asprl.agent.observer import ObservationCache, Observer
from asprl.errors import AsprlError
from asprl.protocols import Abstractor
from asprl.records import State, View
from asprl.reserved import UNLISTED

_FEW = 16
"""So few actions cost less to send than to fill in."""
_IN_PLACE_OF_ALL = (UNLISTED,)


class OutliningObserver(Observer):
    """Gives the same observations as any. `mentioned` are the names of all the predicates in the program."""

    def __init__(self, abstractor: Abstractor, cache: ObservationCache, mentioned: Collection[str]) -> None:
        super().__init__(abstractor, cache)
        self._mentioned = mentioned

    def observe(self, states: Sequence[State]) -> list[Observation]:
        unread = [self._if_unread(state.actions) if len(state.actions) > _FEW else None for state in states]
        if any(unread):
            # Whatever is unusual is asked again in full, which also gives an error its true state.
            with suppress(_Unusual):
                return self._by_outlines(states, unread)
        return super().observe(states)

    def _by_outlines(self, states: Sequence[State], unread: list[list[str] | None]) -> list[Observation]:
        asked = [State(s.facts, _IN_PLACE_OF_ALL, s.fixed) if own else s for s, own in zip(states, unread, strict=True)]
        try:
            seen = super().observe(asked)
        except AsprlError as error:
            if error.code in ("no_answer_set", "no_action", "bad_program", "integer_wrap"):
                raise _Unusual from None
            raise
        for i, actions in enumerate(unread):
            if actions:
                outline = seen[i]
                state = states[i]
                view = _filled(outline.view, actions)
                has_all = len(view.actions) == len(outline.row[1])
                seen[i] = Observation(view, outline.row, state) if has_all else self._observation(view, state)
                if outline.state is not asked[i]:  # The state recurs, so it is worth keeping whole, for `known`.
                    self._cache.seen.keep(state, seen[i], len(state.facts) + 2 * len(state.actions))
        return seen

    def _if_unread(self, actions: Sequence[str]) -> list[str] | None:
        """Return the actions sorted, if they are of kinds that the program does not mention."""
        if actions[0].partition("(")[0] in self._mentioned:
            return None
        actions = sorted(actions)
        first = 0
        while first < len(actions):
            name = actions[first].partition("(")[0]
            if name.lstrip("-") in self._mentioned:
                return None
            first = bisect_left(actions, f"{name})", first + 1)
        return actions


class _Unusual(Exception):
    """An outline cannot stand in for this state's view."""


def _filled(outline: View, actions: list[str]) -> View:
    """Return the view that an outline gives with these sorted actions, and take those that rules cover off the list."""
    groups: dict[str, list[str]] = {}
    taken = set()
    rests = []
    last = len(actions) - 1
    for abstract, covered in outline.actions.items():
        groups[abstract] = group = []
        for action in covered:
            place = bisect_left(actions, action, 0, last)
            if actions[place] == action:
                group.append(actions[place])
                taken.add(place)
            elif action == UNLISTED:
                rests.append(abstract)
    for place in sorted(taken, reverse=True):
        del actions[place]
    for abstract in rests:
        groups[abstract] = sorted([*groups[abstract], *actions]) if groups[abstract] else actions
    filled = {abstract: tuple(group) for abstract, group in groups.items() if group}
    if outline.tied or not filled:
        raise _Unusual
    return replace(outline, actions=filled, rests=tuple(filter(filled.__contains__, outline.rests)))
