"""Finds the tests that are worth adding to a draft, among many thousands of combinations.

A *case* is a state with one value for each of the draft's variables. Cases are drawn by how wrong the fit is about
their action, and each test becomes a row of bits over them. What a combination of tests would gain is then estimated
by counting bits, which is hundreds of times as quick as evaluating its line.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from asprl.discovery.examples.graphs import bit_sets
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Literal, whole
from asprl.discovery.language.tables import Row, picker
from asprl.discovery.scorecards.advice import Lessons
from asprl.discovery.scorecards.drafts import MOST_LITERALS, Draft, placings
from asprl.discovery.scorecards.fitting import RIDGE, Fit
from asprl.discovery.scorecards.lines import packed
from asprl.discovery.scorecards.words import Lexicon, Types
from asprl.mdp import Indices, Values

Bits: TypeAlias = NDArray[np.uint64]
_DRAWS = 2048
"""Of each kind: cases whose action should be likelier, those where it should be rarer, and those that are in doubt."""
_TELLING_OPTIONS = 12_000
"""The fit is right and sure about most options, so cases are drawn only from so many."""
_MOST_BINDINGS = 4000
"""A draft whose variables have more values than this would be slow to play."""
_DEPTH = 3
_BEAM = 8
_KEPT_PER_DEPTH = 2


class WordTest(NamedTuple):
    """A literal in plain numbers, which another process can send."""

    word: int
    arguments: tuple[int, ...]
    positive: bool


class _WordsOfOneShape(NamedTuple):
    places: list[int]
    """In the lexicon."""
    rows: dict[Row, int]
    truth: NDArray[np.uint8]
    """By word, row and byte of states. The last row is for all that no word holds of."""


class Scout:
    """`profit` says what gains are worth, given how much their lines have to read."""

    def __init__(self, lessons: Lessons, lexicon: Lexicon, profit: Callable[[Values, Values], Values]) -> None:
        self._lessons = lessons
        self._lexicon = lexicon
        self._profit = profit
        self._count = len(lessons.stakes)
        self._shapes = {types: self._words_of(types) for types in dict.fromkeys([w.types for w in lexicon.words])}

    def look_at(self, fit: Fit) -> None:
        """From now on, look for what this fit lacks."""
        errors, doubts = map(self._lessons.by_action, fit.shortcomings())
        self._weights = np.maximum(errors, 0), np.maximum(-errors, 0), doubts
        weight = np.abs(errors) + doubts
        least = np.sort(weight[weight > 0])[-_TELLING_OPTIONS:].min(initial=np.inf)
        self._telling = bit_sets(weight >= least)

    def extended(self, draft: Draft, tests: Sequence[WordTest]) -> Draft:
        for place, arguments, positive in tests:
            word = self._lexicon.words[place]
            draft = draft.with_literal(Literal(word.relation, arguments, positive), word)
        return draft

    def promising(self, draft: Draft, is_fitted: bool) -> list[tuple[float, tuple[WordTest, ...]]]:
        """Return the best sets of tests for a draft, each with its estimated profit, by a beam search."""
        cases = self._cases(draft)
        if cases is None:
            return []
        bindings, drawn, states, totals = cases
        tests, bits = self._tests(draft, bindings, drawn, states)
        costs = np.array([self._lexicon.words[test.word].cost for test in tests])

        def profits(counts: NDArray[np.int32], cost: Values) -> Values:
            ups, downs, doubt = np.moveaxis(counts * totals / _DRAWS, -1, 0)
            if is_fitted:  # The draft's own line makes up for what the longer one leaves out.
                doubt = doubt * (1 - counts[..., 2] / _DRAWS)
            return self._profit((ups - downs) ** 2 / (doubt + 2 * RIDGE) / 2, cost)

        beam: list[tuple[int, ...]] = [()]
        held = np.full((1, *bits.shape[1:]), ~np.uint64(0))
        seen: set[tuple[int, ...]] = {(0, 0, 0), (_DRAWS,) * 3}
        found: list[tuple[float, tuple[WordTest, ...]]] = []
        if not is_fitted:
            found.append((float(profits(np.full(3, _DRAWS), np.array(draft.cost))), ()))
        for _ in range(min(_DEPTH, MOST_LITERALS - len(draft.body))):
            both = held[:, None] & bits
            counts = np.bitwise_count(both).sum(axis=-1, dtype=np.int32)
            spent = np.array([draft.cost + costs[list(chosen)].sum() for chosen in beam])
            estimates = profits(counts, spent[:, None] + costs)
            best = _best_distinct(estimates, counts, seen)
            if not best:
                break
            beam = [(*beam[parent], test) for parent, test in best]
            held = np.array([both[cell] for cell in best])
            for cell, chosen in zip(best[:_KEPT_PER_DEPTH], beam, strict=False):
                found.append((float(estimates[cell]), tuple([tests[test] for test in chosen])))
        return found

    def _cases(self, draft: Draft) -> tuple[list[Row], Indices, Indices, Values] | None:
        """Return the values of the known variables, the values and state of each case, and each kind's weight."""
        line = draft.subject.line(draft.body)
        head = sorted({*range(line.action.arity), *[draft.subject.first + variable for variable in draft.known]})
        table = Join.of(head, [whole(line.action), *line.body]).evaluate(self._lessons.tables)
        if not 0 < len(table) <= _MOST_BINDINGS:
            return None
        numbers = self._lessons.numbers[line.action]
        actions = [numbers[row[: line.action.arity]] for row in table]
        telling = [states & self._telling[action] for action, states in zip(actions, table.values(), strict=True)]
        flags = np.unpackbits(packed(telling, self._count), axis=1, count=self._count, bitorder="little")
        rows, states = np.divmod(np.flatnonzero(flags.view(bool)), self._count)
        if not len(rows):
            return None
        cells = np.array(actions)[rows] * self._count + states
        sums = [weights.take(cells).cumsum() for weights in self._weights]
        evenly = (np.arange(_DRAWS) + 0.5) / _DRAWS
        drawn = np.concatenate([np.searchsorted(running, evenly * running[-1]) for running in sums])
        bindings = [row[draft.subject.first :] for row in table]
        return bindings, rows[drawn], states[drawn], np.array([running[-1] for running in sums])

    def _tests(self, draft: Draft, bindings: list[Row], drawn: Indices, states: Indices) -> tuple[list[WordTest], Bits]:
        """Return all tests of the draft's variables, and for each its bits by kind of case."""
        tests = []
        rows = [np.zeros((0, len(drawn) // 8), np.uint8)]
        known = draft.known
        byte, bit = states >> 3, (1 << (states & 7)).astype(np.uint8)
        for types, words in self._shapes.items():
            for arguments in placings(draft, types, self._lexicon, linking=False):
                objects = picker(tuple(map(known.index, arguments)))
                own = np.array([words.rows.get(objects(binding), len(words.rows)) for binding in bindings])
                cells = own[drawn] * words.truth.shape[2] + byte
                rows.append(np.packbits(words.truth.reshape(len(words.places), -1).take(cells, axis=1) & bit, axis=1))
                tests += [(place, arguments) for place in words.places]
        bits = np.concatenate(rows).view(np.uint64).reshape(len(tests), 3, _DRAWS // 64)
        return [WordTest(*test, sign) for sign in (True, False) for test in tests], np.concatenate([bits, ~bits])

    def _words_of(self, types: Types) -> _WordsOfOneShape:
        places = [place for place, word in enumerate(self._lexicon.words) if word.types == types]
        tables = [self._lessons.tables.table(self._lexicon.words[place].relation) for place in places]
        rows = list(dict.fromkeys([row for table in tables for row in table]))
        truth = np.array([packed([*[table.get(row, 0) for row in rows], 0], self._count) for table in tables])
        return _WordsOfOneShape(places, {row: number for number, row in enumerate(rows)}, truth)


def _best_distinct(estimates: Values, counts: NDArray[np.int32], seen: set[tuple[int, ...]]) -> list[tuple[int, int]]:
    """Return the cells with the best estimates. Of those that hold in the same cases, only the first is taken."""
    best: list[tuple[int, int]] = []
    for place in np.argsort(-estimates, axis=None, kind="stable")[: 20 * _BEAM].tolist():
        cell = divmod(place, estimates.shape[1])
        key = tuple(counts[cell].tolist())
        if key not in seen:
            seen.add(key)
            best.append(cell)
            if len(best) == _BEAM:
                break
    return best
