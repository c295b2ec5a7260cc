"""From a state's facts, as text, to the relations that the units read."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from operator import itemgetter

from asprl.abstraction_service import atoms
from asprl.abstraction_service.differences import difference
from asprl.abstraction_service.incremental import tables
from asprl.abstraction_service.incremental.analyse import negated_predicates
from asprl.abstraction_service.incremental.clock import AskClingo, Clock
from asprl.abstraction_service.incremental.memory import Memo, RelationStore
from asprl.abstraction_service.incremental.patterns import EMPTY, SLOT, Hole, Pattern, Row, row_of
from asprl.abstraction_service.incremental.tables import Relation
from asprl.abstraction_service.incremental.tracks import Track, Tracks
from asprl.abstraction_service.syntax import Syntax, Unreadable
from asprl.records import State
from asprl.terms import Term, signature

Routes = tuple[tuple[int, ...], tuple[Row, ...]]
"""The relations that a fact belongs to, by number, and its row in each."""
Rows = dict[int, tuple[Row, ...]]
"""By the number of their relation."""

_FEW = 4
_MOST_ROUTED_ATOMS = 200_000


class StateLoader:
    """`closed` are the signatures that the compiled program assumes no state to have."""

    def __init__(
        self, syntax: Syntax, patterns: Sequence[Pattern], closed: Collection[str], memory: RelationStore, clock: Clock
    ) -> None:
        self._syntax, self._closed, self._memory, self._clock = syntax, closed, memory, clock
        self._negated = negated_predicates(syntax)
        self._readers = defaultdict(list)
        for number, pattern in enumerate(patterns):
            self._readers[signature(pattern)].append((number, _row_reader(pattern)))
        # Facts recur far more often than relations do, so their routes are remembered apart from those.
        self._fact_routes: Memo[str, Routes | None] = Memo(partial(self._routes_of_text, False))
        self._action_routes: Memo[str, Routes | None] = Memo(partial(self._routes_of_text, True))
        self._state_readers = Memo(self._readers_in_states)
        self._routed = 0
        self.changing: set[int] = set()
        """The relations to which a state has given rows, other than by its fixed facts."""
        self._own = self._with(
            [EMPTY] * len(patterns), _by_relation([_apart(self._routes(fact)) for fact, _ in syntax.facts])
        )
        self._fixed = memory.memo(self._with_fixed)
        self._tracks = Tracks()

    def relations(self, state: State) -> Sequence[Relation]:
        """Return, for each pattern, the rows that the program's own facts and the state's give it."""
        fixed, memory = self._fixed[state.fixed], self._memory
        relations: Sequence[Relation]
        if self._tracks.are_wanted(size := len(state.facts) + len(state.actions)):
            track = self._followed(state, fixed)
            relations, memory.upkeep = track.relations, track.upkeep if size + len(state.fixed) > tables.LARGE else None
        else:
            self.changing.update(rows := self._rows(state.facts, state.actions))
            relations, memory.upkeep = self._with(fixed, rows), None
        if self._routed > _MOST_ROUTED_ATOMS:
            self._routed = 0
            self._fact_routes.clear()
            self._action_routes.clear()
            self._state_readers.clear()
        if memory.is_full():
            memory.tidy([*fixed, *relations])
            self._fixed[state.fixed] = fixed
        return relations

    def forget_tracks(self) -> None:
        self._tracks = Tracks()

    def _rows(self, facts: Iterable[str], actions: Iterable[str]) -> Rows:
        routes = [*map(self._fact_routes.__getitem__, facts), *map(self._action_routes.__getitem__, actions)]
        return _by_relation(list(filter(None, routes)))

    def _with(self, relations: list[frozenset[Row]], rows: Rows) -> list[frozenset[Row]]:
        relations, shared = relations.copy(), self._memory.relations
        for number, found in rows.items():
            relation = relations[number].union(found)
            relations[number] = shared.get(relation) or self._memory.intern(relation)
        return relations

    def _with_fixed(self, fixed: frozenset[str]) -> list[frozenset[Row]]:
        self._memory.weight += len(fixed) + len(self._own) // 8
        return self._with(self._own, self._rows(fixed, ()))

    def _followed(self, state: State, fixed: list[frozenset[Row]]) -> Track:
        track = self._tracks.nearest(state) or Track(state.fixed, fixed)
        old_facts, new_facts = difference(track.state.facts, state.facts)
        old_actions, new_actions = difference(track.state.actions, state.actions)
        # A bad atom or the clock may stop this line, so it comes before any change.
        added, removed = self._rows(new_facts, new_actions), self._rows(old_facts, old_actions)
        self.changing.update(added)
        for number in added.keys() | removed.keys():
            table = track.tables[number]
            table.change(removed.get(number, ()), added.get(number, ()))
            track.relations[number] = table.relation(self._memory.intern, tables.MEDIUM)
        track.facts.difference_update(old_facts)
        track.facts.update(new_facts)
        track.state = state
        self._memory.weight += len(new_facts) + len(new_actions)  # Memos keep dropped tracks' tables alive.
        self._tracks.keep(track)
        return track

    def _routes_of_text(self, is_action: bool, text: str) -> Routes | None:
        self._routed += 1 + len(text) // 160
        if not self._routed % 256:
            self._clock.check()
        atom = atoms.read(text)
        readers = self._state_readers[(atom[0], len(atom) - 1) if isinstance(atom, tuple) else (atom, 0)]
        try:
            if self._syntax.constants and readers:
                atom = self._syntax.substituted(atom)
            routes = [(number, row) for number, reader in readers if (row := reader(atom)) is not None]
            if is_action and "admissible/1" in self._readers:
                routes += self._routes(self._syntax.substituted(("admissible", atoms.read(text))))
        except Unreadable:
            raise AskClingo from None
        return _apart(routes) if routes else None

    def _readers_in_states(self, predicate: tuple[Term, int]) -> Sequence[tuple[int, Callable[..., Row | None]]]:
        name = f"{predicate[0]}/{predicate[1]}"
        if name in self._closed or name.startswith("__asprl"):
            raise AskClingo
        if name[0] == "-" and name[1:] not in self._negated:
            raise AskClingo  # It may contradict an atom that no unit derives, because nothing reads it.
        return self._readers.get(name, ())

    def _routes(self, atom: Term) -> list[tuple[int, Row]]:
        readers = self._readers.get(signature(atom), ())
        return [(number, row) for number, reader in readers if (row := reader(atom)) is not None]


def _apart(routes: list[tuple[int, Row]]) -> Routes:
    return tuple([number for number, _ in routes]), tuple([row for _, row in routes])


def _by_relation(routes: list[Routes]) -> Rows:
    """Of many facts, most go the same ways as others, so they are sorted by their ways first."""
    found: Rows = {}
    if len(routes) <= _FEW:
        for numbers, rows in routes:
            for place, number in enumerate(numbers):
                found[number] = (*found[number], rows[place]) if number in found else (rows[place],)
        return found
    alike = defaultdict(list)
    for numbers, rows in routes:
        alike[numbers].append(rows)
    for numbers, own in alike.items():
        for number, column in zip(numbers, zip(*own)):  # noqa: B905  Checking would cost more than the work.
            found[number] = found[number] + column if number in found else column
    return found


def _row_reader(pattern: Pattern) -> Callable[..., Row | None]:
    """Return the function from an atom with the pattern's signature to its row."""
    if isinstance(pattern, tuple) and SLOT in pattern and all(isinstance(part, Hole) for part in pattern[1:]):
        return itemgetter(*(place for place, part in enumerate(pattern) if part is SLOT))
    return partial(row_of, pattern)
