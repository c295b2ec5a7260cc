"""Finding one rule, with a body of plain literals, that picks good actions where a policy now takes bad ones.

It is a beam search that adds a literal at a time, as FOIL does. A literal that only brings in a variable gains
nothing by itself, so some places in the beam are kept for those.
"""

from collections.abc import Collection, Iterator, Sequence
from heapq import nlargest
from itertools import combinations, product
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from asprl.discovery.splitting.fact_tables import FactTables, Shape
from asprl.terms import Term

Numbers = NDArray[np.int64]
_DEPTH = 4
_WIDTH = 4
_BRIDGES = 4
_MOST_BINDINGS = 20_000
_HARM = 3.0
"""A wrong action costs this many times what a right one gains, which favours rules that hold beyond the examples."""
_PER_LITERAL = 0.95
_PER_CONSTANT = 0.97


class Case(NamedTuple):
    facts: Sequence[Term]
    regrets: dict[Term, float]
    """Of each admissible action."""
    current: float
    """The regret of what is done now."""
    weight: float
    row: int
    """Cases of one row look alike to the policy, which may pass over a new rule in a whole row."""


class Clause(NamedTuple):
    action: str
    """With its variables, such as `move(A,B)`."""
    body: tuple[str, ...]
    gains: tuple[float, float]
    """The regret that it saves: with wrong actions counting more than they cost, and as they are."""
    matches: frozenset[tuple[int, Term]]
    """The cases, by number, and the actions that it picks there."""


class _Node(NamedTuple):
    body: tuple[tuple[str, tuple[int | None, ...]], ...]
    """Each literal as a format, and the variables for its places. None is the anonymous one."""
    pairs: Numbers
    """For each binding, the pair of a case and an action that it belongs to."""
    values: Numbers
    """For each binding, the value of each variable."""
    simplicity: float


class _Measured(NamedTuple):
    node: _Node
    gains: tuple[float, float]
    promises: tuple[float, float]
    """What further literals may make of it, judged leniently and strictly."""


Found = TypeVar("Found", Clause, _Measured)


def best_clauses(cases: Sequence[Case], constants: Collection[Term], count: int, effort: int) -> list[Clause]:
    """Return up to `count` rules with different effects, the best first.

    Names that actions take as arguments are objects, which no rule mentions unless they are among `constants`.
    `effort` bounds the literals that are tried.
    """
    tables = FactTables([case.facts for case in cases], [list(case.regrets) for case in cases], constants)
    searches = [_Search(cases, tables, shape) for shape in tables.actions]
    hopeful = sorted((search for search in searches if search.promise > 0), key=lambda search: -search.promise)[:8]
    found = [clause for search in hopeful for clause in search.run(effort // len(hopeful))]
    distinct = {clause.matches: clause for clause in sorted(found, key=lambda clause: clause.gains)}
    return _best(list(distinct.values()), count)


class _Search:
    """The search among rules for one shape of action."""

    def __init__(self, cases: Sequence[Case], tables: FactTables, action: Shape) -> None:
        self._tables, self._action = tables, action
        self._case, self._terms = action.cases, action.terms
        self._regret = np.array(
            [cases[case].regrets[term] for case, term in zip(action.cases, action.terms, strict=True)]
        )
        self._weight = np.array([case.weight for case in cases])
        self._stake = self._weight * np.array([case.current for case in cases])
        self._improves = self._regret < 0.5 * np.array([case.current for case in cases])[self._case]
        self._root = _Node((), np.arange(len(self._case)), action.values, _PER_CONSTANT**action.constants)
        self._rows = np.array([case.row for case in cases])
        self.promise = self._measure(self._root).promises[0]

    def run(self, effort: int) -> list[Clause]:
        beam, seen = [self._root], set[bytes]()
        scored = [self._measure(self._root)]
        for depth in range(_DEPTH):
            tests, bridges = list[_Measured](), list[_Measured]()
            allowance = effort // (_DEPTH - depth) // max(1, len(beam))
            for node in beam:
                for tried, child in enumerate(self._children(node, depth < _DEPTH - 1)):
                    if tried > allowance:
                        break
                    effort -= 1
                    if len(child.pairs) and (key := child.pairs.tobytes() + child.values.tobytes()) not in seen:
                        seen.add(key)
                        is_bridge = (
                            child.values.shape[1] > node.values.shape[1] and len(child.body) == len(node.body) + 1
                        )
                        (bridges if is_bridge else tests).append(self._measure(child))
            scored += [each for each in tests + bridges if each.gains[1] > 0]
            beam = _most_promising(tests, _WIDTH) + _most_promising(bridges, _BRIDGES)
        return [self._clause(each.node, each.gains) for each in _best(scored, 8)]

    def _measure(self, node: _Node) -> _Measured:
        matched = np.zeros(len(self._case), bool)
        matched[node.pairs] = True
        cases, size = self._case[matched], len(self._weight)
        counts = np.bincount(cases, minlength=size)
        # For each row: the regret that the matched actions cause, what they could save, and what they replace.
        harm = np.bincount(
            self._rows, self._weight * np.bincount(cases, self._regret[matched], size) / np.maximum(counts, 1)
        )
        potential = np.bincount(self._rows, self._stake * (np.bincount(cases, self._improves[matched], size) > 0))
        replaced = np.bincount(self._rows, self._stake * (counts > 0))
        purity = potential / (potential + harm + 1e-300)
        lenient, strict = (float(potential @ purity**power) * node.simplicity for power in (0.5, 3))
        cautious, plain = (float(np.maximum(replaced - k * harm, 0).sum()) * node.simplicity for k in (_HARM, 1))
        return _Measured(node, (cautious, plain), (lenient, strict))

    def _children(self, node: _Node, may_bridge: bool) -> Iterator[_Node]:
        cases, width = self._case[node.pairs], node.values.shape[1]
        present = [frozenset(np.unique(column).tolist()) for column in node.values.T]
        for shape in self._tables.facts:
            options = [[None, *(v for v in range(width) if not present[v].isdisjoint(d))] for d in shape.domains]
            simplicity = node.simplicity * _PER_LITERAL * _PER_CONSTANT**shape.constants
            for places in product(*options):
                bound = [place for place, variable in enumerate(places) if variable is not None]
                if len(bound) > 3 or len({places[place] for place in bound}) < len(bound):
                    continue
                low, high, rows = shape.lookup(bound, cases, node.values[:, [v for v in places if v is not None]])
                holds = high > low
                if not holds.any():
                    continue
                if not holds.all():
                    for form, kept in ((shape.form, holds), (f"not {shape.form}", ~holds)):
                        yield _Node((*node.body, (form, places)), node.pairs[kept], node.values[kept], simplicity)
                fanned = int((high - low).sum())
                if may_bridge and len(bound) < len(places) and fanned <= min(_MOST_BINDINGS, 8 * len(cases)):
                    if not bound and len(shape.cases) == len(self._weight) * len(np.unique(shape.values, axis=0)):
                        continue  # The same facts in every case say nothing, until some variable picks among them.
                    yield (bridge := _bridge(node, shape, places, low, high, rows, simplicity))
                    # A new number is worth nothing until it is compared, so that is tried at once.
                    yield from self._comparisons(bridge, width)
        yield from self._comparisons(node, 0)

    def _comparisons(self, node: _Node, first_new: int) -> Iterator[_Node]:
        """Compare the variables from `first_new` on with those before them."""
        for one, other in combinations(range(node.values.shape[1]), 2):
            left, right = node.values[:, one], node.values[:, other]
            if other < first_new or not len(left):
                continue
            tests = {"{} != {}": left != right} if not first_new and np.isin(left, right).any() else {}
            if max(left.max(), right.max()) < self._tables.numbers:  # Numbers come first, in their order.
                tests |= {"{} < {}": left < right, "{} > {}": left > right}
            for form, kept in tests.items():
                if kept.any() and not kept.all():
                    literal = (form, (one, other))
                    yield _Node(
                        (*node.body, literal), node.pairs[kept], node.values[kept], node.simplicity * _PER_LITERAL
                    )

    def _clause(self, node: _Node, gains: tuple[float, float]) -> Clause:
        arguments = list(range(self._action.values.shape[1]))
        uses = [*arguments, *arguments, *(variable for _, places in node.body for variable in places)]
        kept = list(dict.fromkeys(variable for variable in uses if variable is not None and uses.count(variable) > 1))
        names: dict[int | None, str] = {variable: chr(ord("A") + number) for number, variable in enumerate(kept)}
        body = tuple(form.format(*(names.get(variable, "_") for variable in places)) for form, places in node.body)
        matches = frozenset((int(self._case[pair]), self._terms[pair]) for pair in np.unique(node.pairs))
        return Clause(self._action.form.format(*(names[variable] for variable in arguments)), body, gains, matches)


def _bridge(
    node: _Node,
    shape: Shape,
    places: tuple[int | None, ...],
    low: Numbers,
    high: Numbers,
    rows: Numbers,
    simplicity: float,
) -> _Node:
    """Return the node with a literal that gives a new variable to each free place."""
    counts, width = high - low, node.values.shape[1]
    source = np.repeat(np.arange(len(counts)), counts)
    found = rows[np.arange(len(source)) - np.repeat(np.cumsum(counts) - counts - low, counts)]
    free = [place for place, variable in enumerate(places) if variable is None]
    named = tuple(width + free.index(place) if variable is None else variable for place, variable in enumerate(places))
    values = np.hstack([node.values[source], shape.values[found][:, free]])
    return _Node((*node.body, (shape.form, named)), node.pairs[source], values, simplicity)


def _most_promising(measured: list[_Measured], count: int) -> list[_Node]:
    """Take `count` by each kind of promise, among those that leave something to improve."""
    chosen: dict[int, _Node] = {}
    for kind in (0, 1):
        fresh = [each for each in measured if each.promises[0] > each.promises[1] and id(each.node) not in chosen]
        promises = [each.promises[kind] for each in fresh]
        chosen |= {
            id(fresh[i].node): fresh[i].node for i in nlargest(count, range(len(fresh)), key=promises.__getitem__)
        }
    return list(chosen.values())


def _best(found: list[Found], count: int) -> list[Found]:
    """Take the best by each kind of gain in turn."""
    cautious, plain = (
        nlargest(count, range(len(found)), key=[each.gains[k] for each in found].__getitem__) for k in (0, 1)
    )
    places = dict.fromkeys(place for pair in zip(cautious, plain, strict=True) for place in pair)
    return [found[place] for place in places if found[place].gains[1] > 0][:count]
