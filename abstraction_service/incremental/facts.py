"""From a state's facts, as text, to the relations that the units read."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain

from asprl.abstraction_service.incremental.analyse import negated_predicates
from asprl.abstraction_service.incremental.arithmetic import AskClingo
from asprl.abstraction_service.incremental.memory import Memo, Memory
from asprl.abstraction_service.incremental.patterns import EMPTY, Pattern, Relation, Row, row_of
from asprl.abstraction_service.syntax import Syntax, Unreadable
from asprl.records import State
from asprl.terms import Term, read_atom, signature

Routes = list[tuple[int, Row]]
"""The relations that a fact belongs to, by number, and its row in each."""


class Facts:
    def __init__(self, syntax: Syntax, patterns: Sequence[Pattern], memory: Memory) -> None:
        self._syntax, self._memory = syntax, memory
        self._negated = negated_predicates(syntax)
        self._by_predicate = defaultdict(list)
        for number, pattern in enumerate(patterns):
            self._by_predicate[signature(pattern)].append((number, pattern))
        # Facts recur far more often than relations do, so their routes have a memory of their own.
        self._atoms = Memory()
        self._fact_routes: Memo[str, Routes] = self._atoms.memo(partial(self._routes_of_text, False))
        self._action_routes: Memo[str, Routes] = self._atoms.memo(partial(self._routes_of_text, True))
        self._own = self._with([EMPTY] * len(patterns), (self._routes(fact) for fact, _ in syntax.facts))
        self._fixed = memory.memo(self._with_fixed)

    def relations(self, state: State) -> list[Relation]:
        """Return, for each pattern, the rows that the program's own facts and the state's give it."""
        self._atoms.tidy()
        facts = map(self._fact_routes.__getitem__, state.facts)
        actions = filter(None, map(self._action_routes.__getitem__, state.actions))
        return self._with(self._fixed[state.fixed], chain(facts, actions))

    def _with(self, relations: list[Relation], routes: Iterable[Routes]) -> list[Relation]:
        rows = defaultdict(list)
        for number, row in chain.from_iterable(routes):
            rows[number].append(row)
        relations, shared, unions = relations.copy(), self._memory.relations, self._memory.unions
        for number, found in rows.items():
            relation = frozenset(found)
            if (known := shared.get(relation)) is None:
                known = self._memory.intern(relation)
            relations[number] = unions[relations[number], known] if relations[number] else known
        return relations

    def _with_fixed(self, fixed: frozenset[str]) -> list[Relation]:
        self._memory.weight += len(fixed) + len(self._own) // 8
        return self._with(self._own, map(self._fact_routes.__getitem__, fixed))

    def _routes_of_text(self, is_action: bool, text: str) -> Routes:
        self._atoms.weight += 8 + len(text) // 20
        atom = read_atom(text)
        name = signature(atom)
        if name[0] == "-" and name[1:] not in self._negated:
            raise AskClingo  # It may contradict an atom that no unit derives, because nothing reads it.
        try:
            atoms = [atom, ("admissible", atom)] if is_action else [atom]
            return [route for each in atoms for route in self._routes(self._syntax.substituted(each))]
        except Unreadable:
            raise AskClingo from None

    def _routes(self, atom: Term) -> Routes:
        readers = self._by_predicate.get(signature(atom), ())
        return [(number, row) for number, pattern in readers if (row := row_of(pattern, atom)) is not None]
