"""From states to observations, asking the abstraction only about states that are new."""

import logging
import time
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256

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
    def __init__(self, abstractor: Abstractor, cache: ObservationCache) -> None:
        self._abstractor = abstractor
        self._cache = cache
        self._asked = 0.0
        self.known = cache.seen.get

    def observe(self, states: Sequence[State]) -> list[Observation]:
        known = self._cache.seen
        seen = list(map(known.get, states))
        now = time.monotonic()
        if all(seen) and (not states or now - self._asked < _ASK_EVERY):
            return seen  # type: ignore[return-value]
        self._asked, new = now, [i for i, observation in enumerate(seen) if observation is None] or [0]
        views = self._abstractor.abstract([states[i] for i in new])
        for i, view in zip(new, views, strict=True):
            state = states[i]
            refuse_wraps(view.wraps, state)
            weight = len(state.facts) + len(state.actions) + len(state.fixed) // 8
            seen[i] = observation = self._observation(view, state)
            known.keep(state, observation, weight + sum(map(len, view.actions.values())))
            if view.tied and not self._cache.told_of_tie and UNLISTED not in state.actions:
                self._cache.told_of_tie = True
                log.warning("%s", fault_in(state, "The program leaves several views; the least is used. First", ""))
        return seen  # type: ignore[return-value]

    def _observation(self, view: View, state: State) -> Observation:
        """Use one object for equal rows, which makes a table's lookups cheap, and mostly for equal views too."""
        rows, row = self._cache.rows, (view.label, tuple(view.actions))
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
