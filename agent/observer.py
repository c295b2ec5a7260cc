"""From states to observations, asking the abstraction only about states that are new."""

import logging
import time
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from typing import cast

from asprl.agent.observation import Observation
from asprl.agent.table import Row
from asprl.cache import Cache
from asprl.protocols import Abstractor
from asprl.records import State, View
from asprl.reserved import UNLISTED, refuse_wraps
from asprl.states import fault_in
from asprl.terms import Term, read_term, show

log = logging.getLogger("asprl")

_ASK_EVERY = 0.2
"""Seconds. Asking now and then notices a service that has gone, or that serves another program."""


class ObservationCache:
    """What the observers of one run share. A view depends on the state alone, so it never goes stale."""

    def __init__(self) -> None:
        self.seen: Cache[State, Observation] = Cache(1_000_000)
        self.rows: Cache[Row, tuple[Row, View]] = Cache(100_000)
        """For each row, one object and the first view that had it."""
        self.told_of_tie = False


class Observer:
    """Gives states their views, from the cache where it can."""

    def __init__(self, abstractor: Abstractor, cache: ObservationCache) -> None:
        self._abstractor = abstractor
        self._cache = cache
        self._asked = 0.0
        self.known = cache.seen.get

    def observe(self, states: Sequence[State]) -> list[Observation]:
        seen = list(map(self.known, states))
        new = [i for i, observation in enumerate(seen) if observation is None]
        if states and not new and time.monotonic() - self._asked > _ASK_EVERY:
            new = [0]
        if new:
            self._asked = time.monotonic()
            for i, view in zip(new, self._abstractor.abstract([states[i] for i in new]), strict=True):
                seen[i] = self._kept(states[i], view)
        return cast(list[Observation], seen)

    def _kept(self, state: State, view: View) -> Observation:
        refuse_wraps(view.wraps, state)
        if view.tied and not self._cache.told_of_tie and UNLISTED not in state.actions:
            self._cache.told_of_tie = True
            log.warning("%s", fault_in(state, "The program leaves several views; the least is used. First", ""))
        weight = len(state.facts) + len(state.actions) + len(state.fixed) // 8 + sum(map(len, view.actions.values()))
        return self._cache.seen.keep(state, self._observation(view, state), weight)

    def _observation(self, view: View, state: State) -> Observation:
        """Use one object for equal rows, which makes a table's lookups cheap, and mostly for equal views too."""
        rows = self._cache.rows
        row = (view.label, tuple(view.actions))
        row, first = rows.get(row) or rows.keep(row, (row, view), 1 + len(state.actions) // 8)
        return Observation(first if first == view else view, row, state)


class NoAbstraction:
    """Every state is its own abstract state, and every action its own abstract action."""

    def abstract(self, states: Sequence[State]) -> list[View]:
        return [View(label_of(state), _singletons(state.actions)) for state in states]


def label_of(state: State) -> str:
    """Return the state as one term: its only fact, or a tuple of its facts and a digest of the fixed ones."""
    facts = (*state.facts, _digest(state.fixed)) if state.fixed else state.facts
    return facts[0] if len(facts) == 1 else f"({','.join(facts)})"


def facts_of(label: str) -> tuple[tuple[str, ...], int]:
    """Undo `label_of`, as far as that goes: return the changing facts, and how many fixed ones there are."""
    term = read_term(label)
    parts: Sequence[Term] = term[1:] if isinstance(term, tuple) and not term[0] else [term]
    match parts:
        case [*facts, ("fixedFacts", int(count), _)]:
            return tuple(map(show, facts)), count
    return tuple(map(show, parts)), 0


@lru_cache(maxsize=1024)
def _digest(fixed: frozenset[str]) -> str:
    return f'fixedFacts({len(fixed)},"{sha256(" ".join(sorted(fixed)).encode()).hexdigest()[:16]}")'


@lru_cache(maxsize=256)
def _singletons(actions: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    return {action: (action,) for action in sorted(actions)}
