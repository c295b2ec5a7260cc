"""Drawing one of a program's answers, by weight, where they are too many to list.

The ground program falls into independent parts. A part with few answers is listed and drawn from exactly. In a larger
one, a Markov chain starts from a random answer, and again and again redraws a few atoms given all the others.
A part in which the chain cannot get from some answers to others is refused, since its draws would ignore the weights.
Every decision is taken here and none by clingo's search, so a draw depends on the program and the seed alone.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from math import exp, log, prod
from random import Random

import clingo

from asprl import limits
from asprl.abstraction_service.backend import solving
from asprl.abstraction_service.backend.components import GroundProgram
from asprl.abstraction_service.backend.solving import ClingoInput
from asprl.errors import AsprlError
from asprl.records import Answers
from asprl.reserved import SAMPLE

Choice = tuple[int, ...]
"""The atoms of a part that are true, in the order of their text."""

_MOST_IN_A_MOVE = 48
_FEWEST_MOVES, _MOST_MOVES = 60, 400
_MOST_MOVED_ATOMS = 150_000
"""A move costs about as much as its part is large, so a huge part gets fewer."""
_MOST_SUSPECTS = 12
"""How many of the atoms that a walk left unchanged are looked into."""
_MOST_NEAR = 8
"""Answers that differ in no more atoms are within one move. Two things that trade places change four."""
_PATIENCE = 3
"""In so many walks an atom must stay true, and in as many false, to count as stuck."""


def answers_or_sample(problem: ClingoInput, seed: str) -> Answers:
    """Do as `reserved.SAMPLE` says."""
    sampler = _sampler(problem)
    if not sampler.has_too_many:
        return solving.answers(problem)
    try:
        drawn = solving.answer_of(sampler.draw(Random(seed)))
    except BaseException:
        _sampler.cache_clear()
        raise
    return (((SAMPLE, seed), *drawn, *sampler.wraps),)


class _OrderedSearch(clingo.Propagator):
    """Finds the answer that is first in an order of literals. It grounds anew, since it would slow other searches."""

    def __init__(self, problem: ClingoInput, atoms: Mapping[clingo.Symbol, int]) -> None:
        self._control = solving.grounded(problem)
        own = {atom: found.literal for symbol, atom in atoms.items() if (found := self._control.symbolic_atoms[symbol])}
        self._own = own | {-atom: -literal for atom, literal in own.items()}
        self._order: list[int] = []
        self._decisions: list[int] = []
        self._places: list[int] = []
        """For each decision level, up to where the decisions were assigned when it began."""
        self._control.register_propagator(self)
        if problem.optimises:
            solving.keep_to_optima(self._control)
        solving.configure(self._control, models=1)

    def first(self, order: list[int], assumptions: list[int]) -> set[int]:
        """Return the true atoms of those in `order`."""
        self._order, true = order, set[int]()

        def on_model(model: clingo.Model) -> None:
            true.update(atom for atom in map(abs, order) if model.is_true(self._own[atom]))

        self._control.solve([self._own[literal] for literal in assumptions], on_model=on_model)
        return true

    def init(self, init: clingo.PropagateInit) -> None:
        self._decisions, self._places = [init.solver_literal(self._own[literal]) for literal in self._order], []

    def decide(self, thread_id: int, assignment: clingo.Assignment, fallback: int) -> int:
        level = assignment.decision_level
        self._places = [*self._places[:level], *[0] * (level - len(self._places))]
        place = self._places[-1] if level else 0
        while place < len(self._decisions) and not assignment.is_free(self._decisions[place]):
            place += 1
        self._places.append(place)
        return self._decisions[place] if place < len(self._decisions) else fallback


class _AnswerSampler:
    def __init__(self, problem: ClingoInput) -> None:
        self._problem, program = problem, GroundProgram()
        self._control = control = solving.grounded(problem, program)
        self.wraps = solving.wrap_atoms(control)
        shown = [atom for name in problem.shown for atom in _atoms(control, name) if not atom.is_fact and atom.literal]
        self._literals = {atom.symbol: atom.literal for atom in sorted(shown, key=lambda atom: atom.symbol)}
        self._weights = {atom: _weight(symbol) for symbol, atom in self._literals.items() if symbol.match("chance", 2)}
        self._parts = program.components(list(self._literals.values()), self._weights)
        self._listed: dict[int, tuple[list[Choice], list[float]]] = {}
        self.has_too_many = False
        if problem.optimises and not solving.keep_to_optima(control):
            return
        solving.configure(control, project="project")
        if (first := self._first_answer()) is None:
            return
        # Other parts are held at this answer while one is looked at.
        self._base = [_literals(part, first) for part in self._parts]
        found = [
            self._choices(part, self._others(number), limits.PART_ANSWERS) for number, part in enumerate(self._parts)
        ]
        count = prod(len(choices) if choices else limits.PART_ANSWERS + 1 for choices in found)
        self.has_too_many = count > limits.ANSWERS or (
            None in found and self._count(limits.ANSWERS + 1) > limits.ANSWERS
        )
        for number, choices in enumerate(found):
            if choices:
                self._listed[number] = choices, self._relative_weights(choices, 1.0)
            elif self.has_too_many:
                self._require_mixing(self._parts[number], self._others(number))

    def draw(self, rng: Random) -> Sequence[clingo.Symbol]:
        assumptions: list[int] = []
        for number, part in enumerate(self._parts):
            if number in self._listed:
                choice: Collection[int] = rng.choices(*self._listed[number])[0]
            else:
                others = self._others(number)
                *_, choice = self._walk(part, others, self._random_answer(part, others, rng), rng)
            assumptions += _literals(part, set(choice))
        solving.configure(self._control, models=1)
        symbols: list[clingo.Symbol] = []
        self._control.solve(assumptions, on_model=lambda model: symbols.extend(model.symbols(shown=True)))
        return symbols

    def _require_mixing(self, part: list[int], others: list[int]) -> None:
        """Refuse a part with an atom that can be true or false, but that walks leave as they find it."""
        rng = Random(0)  # So whether a program is refused does not depend on the episode.
        possible = others + self._impossible(part)
        here = self._random_answer(part, others, rng)
        still = set(part) - self._changed(part, others, here, rng)
        suspects = sorted(
            (literal for literal in _literals(part, here) if abs(literal) in still),
            key=lambda literal: (abs(literal) not in self._weights, literal < 0, rng.random()),
        )
        for literal in islice((each for each in suspects if self._count(1, [*possible, -each])), _MOST_SUSPECTS):
            atom = abs(literal)
            there = self._random_answer(part, [*possible, -literal], rng)
            if self._is_near(part, here, [*possible, -literal]) and self._is_near(part, there, [*possible, literal]):
                continue
            for start in (there, here) * _PATIENCE:
                if atom not in still:
                    break
                still -= self._changed(part, others, start, rng)
            if atom in still:
                raise _stuck(next(symbol for symbol, own in self._literals.items() if own == atom))

    def _changed(self, part: list[int], others: list[int], start: set[int], rng: Random) -> set[int]:
        """Return the atoms that change at some time in one walk."""
        return {atom for true in self._walk(part, others, start, rng) for atom in true ^ start}

    def _is_near(self, part: list[int], true: set[int], assumptions: list[int]) -> bool:
        """Return whether a few changes make an answer fit the assumptions."""
        keeping = sorted(_literals(part, true), key=lambda literal: literal < 0)
        return len(true ^ self._search.first(keeping, assumptions)) <= _MOST_NEAR

    def _walk(self, part: list[int], others: list[int], true: set[int], rng: Random) -> Iterator[set[int]]:
        """Yield the answers that a Gibbs sampler passes through, from `true` on.

        A move releases each true atom with one chance, and each false one with another. In turns, all false atoms are
        released, which lets things trade places, or as many as true ones, which suits atoms that are optional. The
        chances adapt, so that a move has several answers to pick from and not too many.
        """
        yield true
        shares = [min(0.5, 3 / max(len(true), 1)), min(0.5, 4 / len(part))]
        worth = [1.0, 1.0]
        moves = max(_FEWEST_MOVES, min(6 * len(true) + len(part) // 2, _MOST_MOVES, _MOST_MOVED_ATOMS // len(part)))
        for _ in range(moves):
            [kind] = rng.choices((0, 1), worth)
            of_true, of_false = shares[kind], shares[kind] if kind else 1.0
            released, held = list[int](), list[int]()
            for atom in part:
                (released if rng.random() < (of_true if atom in true else of_false) else held).append(atom)
            choices = self._choices(released, others + _literals(held, true), _MOST_IN_A_MOVE)
            has_choice = choices is not None and len(choices) > 1
            worth[kind] = 0.8 * worth[kind] + 0.2 * has_choice + 0.01
            shares[kind] = min(0.95, shares[kind] * (0.8 if choices is None else 1.1 if len(choices) < 6 else 1.0))
            if choices and has_choice:
                # The second factor is the chance of this very release, had the choice been the current answer.
                [choice] = rng.choices(choices, self._relative_weights(choices, of_true / of_false))
                true = true.difference(released).union(choice)
                yield true

    def _random_answer(self, part: list[int], others: list[int], rng: Random) -> set[int]:
        order = [atom if rng.random() < 0.5 else -atom for atom in rng.sample(part, len(part))]
        return self._search.first([*self._impossible(part), *order], others)

    def _impossible(self, part: list[int]) -> list[int]:
        """Return the literals that rule out what has weight 0."""
        return [-atom for atom in part if self._weights.get(atom) == 0]

    @cached_property
    def _search(self) -> _OrderedSearch:
        return _OrderedSearch(self._problem, self._literals)

    def _others(self, number: int) -> list[int]:
        return [literal for literals in (*self._base[:number], *self._base[number + 1 :]) for literal in literals]

    def _first_answer(self) -> set[int] | None:
        solving.configure(self._control, models=1)
        found: list[set[int]] = []
        self._control.solve(on_model=lambda model: found.append(self._true_atoms(model)))
        return found[0] if found else None

    def _choices(self, atoms: list[int], assumptions: list[int], most: int) -> list[Choice] | None:
        """Return the ways in which these atoms can be true, in a fixed order, or nothing if there are too many."""
        found: list[list[bool]] = []
        held = sum(literal > 0 for literal in assumptions)

        def on_model(model: clingo.Model) -> None:
            is_true = model.is_true if len(atoms) < 50 + 3 * held else self._true_atoms(model).__contains__
            found.append(list(map(is_true, atoms)))

        # Counting is cheap, and reading many atoms of many models is not.
        if len(atoms) * min(most, 2 ** len(atoms)) > 3000 and self._count(most + 1, assumptions) > most:
            return None
        solving.configure(self._control, models=most + 1)
        self._control.solve(assumptions, on_model=on_model)
        if len(found) > most:
            return None
        return [tuple(atom for atom, holds in zip(atoms, values, strict=True) if holds) for values in sorted(found)]

    def _count(self, most: int, assumptions: Sequence[int] = ()) -> int:
        found: list[None] = []
        solving.configure(self._control, models=most)
        self._control.solve(assumptions, on_model=lambda _: found.append(None))
        return len(found)

    def _true_atoms(self, model: clingo.Model) -> set[int]:
        return set(filter(None, map(self._literals.get, model.symbols(shown=True))))

    def _relative_weights(self, choices: list[Choice], for_each_atom: float) -> list[float]:
        """Products of many weights overflow, so they are taken as sums of logarithms."""
        weights = [[self._weights.get(atom, 1) * for_each_atom for atom in choice] for choice in choices]
        logarithms = [sum(map(log, factors)) if all(factors) else -1e300 for factors in weights]
        largest = max(logarithms)
        return [exp(logarithm - largest) for logarithm in logarithms]


_sampler = lru_cache(maxsize=4)(_AnswerSampler)


def _stuck(atom: clingo.Symbol) -> AsprlError:
    return AsprlError(
        f"There are too many answers to list, and they cannot be sampled by their weights: those with {atom} differ "
        "from those without it in too many atoms at once. Make that choice a parameter, or make it in a step of its "
        f"own, or keep to {limits.ANSWERS:,} answers.",
        "too_large",
    )


def _atoms(control: clingo.Control, signature: str) -> Iterable[clingo.SymbolicAtom]:
    name, arity = signature.split("/")
    return control.symbolic_atoms.by_signature(name.removeprefix("-"), int(arity), not name.startswith("-"))


def _weight(chance: clingo.Symbol) -> int:
    """A weight that is none counts as 1 here. The world refuses it on seeing it."""
    weight = chance.arguments[1]
    return weight.number if weight.type == clingo.SymbolType.Number and weight.number >= 0 else 1


def _literals(atoms: Iterable[int], true: Collection[int]) -> list[int]:
    return [atom if atom in true else -atom for atom in atoms]
