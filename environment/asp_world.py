"""A world written in ASP. docs/environments.md gives the vocabulary.

The one program answers three questions, told apart by the facts that it is given:
how episodes start (`starting`), what holds in a state (its facts), and what an action does (also `does(Action)`).
Starts and outcomes are listed if they are few enough, and else the solver draws one at a time. A step whose chances
are independent needs neither: its dice are thrown here, and the solver derives the one outcome.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import lru_cache
from math import prod
from pathlib import Path
from random import Random
from typing import Self

from clingo import SymbolType, ast

from asprl import limits
from asprl.cache import Cache
from asprl.environment.dice import Dice, Throw, dice_in
from asprl.environment.pictures import Picture, symbol
from asprl.environment.world import ExactWorld, World, drawn
from asprl.errors import AsprlError, nearest, shortened
from asprl.programs import code_of, fingerprint, read_program, statements
from asprl.protocols import Solver
from asprl.records import Answer, Answers, Episode, Outcome, Program, State
from asprl.reserved import DIE, NO_DICE, SAMPLE, SIDE, THROWN, WRAP, refuse_wraps, wraps_in
from asprl.states import canonical, fault_in
from asprl.terms import STRING, quoted, read_atom, read_term, show, signature

_SHOWN = {
    "start": ("start/1", "fixed/1", "chance/2", "maxSteps/1", "abstraction/1", "episodes/1"),
    "state": ("admissible/1", "success/0", "terminal/0", "bonus/1"),
    "step": ("next/1", "reward/1", "reward/2", "chance/2"),
    "picture": ("draw/3",),
}
GIVEN = ("starting/0", "does/1")
READ = tuple(sorted({name for names in _SHOWN.values() for name in names}))
_OF_DICE = {
    "dice": (f"{DIE}/1", f"{SIDE}/4", f"{NO_DICE}/1"),
    "throw": (*(name for name in _SHOWN["step"] if name != "chance/2"), f"{THROWN}/0"),
}
_STARTING = State(("starting",))
_START_DRAWS = 200
"""Sampled starts that are terminal are drawn again, this often at most."""
_LUCK_STRIDE = 2**64
"""From one step to the next, so that neighbouring seeds share no luck."""
_CONSTANT = re.compile(r"(?:\[[^\]]*\]\s*)?#const\s+([\w']+)\s*=(.*)\.", re.DOTALL)


def open_asp(path: str, parameters: Mapping[str, object], solver: Solver) -> World:
    """Read a world from its file. `parameters` replace the values of its #const statements."""
    return AspWorld(WorldRules(path, solver, parameters))


def _with_constants(path: str, text: str, parameters: Mapping[str, object]) -> str:
    """Every line keeps its number, so that messages still point into the file."""
    pieces, done, constants = [], 0, []
    for start, statement in statements(code_of(text)) if parameters else ():
        if found := _CONSTANT.fullmatch(statement):
            constants.append(name := found[1])
            if name in parameters:
                value = _ground_term(name, parameters[name], found[2].strip())
                pieces += [text[done : start + found.start(2)], f" {value}", "\n" * found[2].count("\n")]
                done = start + found.end(2)
    for name in parameters:
        if name not in constants:
            known = f"Its constants are {', '.join(constants)}." if constants else "It has no #const."
            raise AsprlError(
                f"{Path(path).name} has no parameter {shortened(name)!r}.{nearest(name, constants)} {known}"
            )
    return "".join([*pieces, text[done:]])


def _ground_term(name: str, value: object, default: str = "") -> str:
    """Spell a parameter's value. It is read as a term first, so it cannot add anything to the program."""
    if isinstance(value, tuple | list):
        return show(("", *(_ground_term(name, part) for part in value)))
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if re.fullmatch(STRING, default) and not re.fullmatch(STRING, text):
        text = quoted(text)
    try:
        return show(read_term(text))
    except AsprlError:
        raise AsprlError(
            f"The parameter {name} must be a 32-bit integer or a ground term, such as 5, red or (1,2), "
            f"not {shortened(text)!r}."
        ) from None


class WorldRules:
    """What the program says, solved once for all copies of a world."""

    def __init__(self, path: str, solver: Solver, parameters: Mapping[str, object] | None = None) -> None:
        self.path = path
        text = read_program(path)
        self.text = _with_constants(path, text, parameters or {})
        self.fingerprint = fingerprint(text)
        self._solver = solver
        self._programs = {
            question: Program(self.text, (*show, f"{WRAP}/1")) for question, show in (_SHOWN | _OF_DICE).items()
        }
        self._may_have_dice = "chance" in self.text
        self._dice: Cache[tuple[State, str], Dice | None] = Cache(500_000)
        self._throws: Cache[tuple[State, str, Throw], Outcome] = Cache(1_000_000)
        self._sampled_questions: set[str] = set()
        self._arrivals: Cache[State, Outcome] = Cache(2_000_000)
        self._outcomes: Cache[tuple[State, str], list[tuple[float, Outcome]]] = Cache(300_000)
        answers, sampled = self._listed_or_sampled("start", _STARTING, "")
        self.settings = {atom[0]: atom[1] for atom in answers[0]}
        if not sampled and not any(atom[0] in ("start", "fixed") for answer in answers for atom in answer):
            raise AsprlError(f"{path} is not a world: it derives no start(Fact).", "bad_world")
        self.starts = None if sampled else self._starts(answers)
        """Nothing, if they are too many to list."""
        if self.starts == []:
            raise AsprlError(f"{path}: every start state is terminal or has weight 0.", "bad_world")

    def sampled_start(self, seed: str) -> State:
        for draw in range(_START_DRAWS):
            if starts := self._starts(self._listed_or_sampled("start", _STARTING, f"{seed} {draw}")[0], True):
                return starts[0][1]
        raise AsprlError(f"{self.path}: {_START_DRAWS} starts in a row were terminal or had weight 0.", "bad_world")

    def outcomes(self, state: State, action: str, seed: str | None = None) -> list[tuple[float, Outcome]]:
        """Where they are too many to list, return one that is drawn with `seed`, or without a seed refuse."""
        if (known := self._outcomes.get((state, action))) is not None:
            return known
        asked = _doing(state, action)
        answers, sampled = self._listed_or_sampled("step", asked, seed or "")
        if sampled and seed is None:
            raise self.too_many(f"outcomes of {action}")
        weighted = [(weight, answer) for answer in answers if (weight := self._weight(answer, sampled))]
        if not weighted:
            raise fault_in(asked, f"{self.path}: every outcome has weight 0", "bad_world")
        results = self._results(state, [answer for _, answer in weighted])
        outcomes = [(weight, result) for (weight, _), result in zip(weighted, results, strict=True)]
        return outcomes if sampled else self._outcomes.keep((state, action), outcomes, len(outcomes))

    def step(self, state: State, action: str, rng: Random, seed: str) -> Outcome:
        """Draw an outcome: with `rng` if they are few enough to list, and else with `seed`."""
        dice = self._dice_of(state, action)
        if dice is None:
            return drawn(self.outcomes(state, action, seed), rng)
        share = rng.random()
        throw = dice.as_listed(share) if dice.outcomes <= limits.ANSWERS else dice.as_sampled(seed)
        return self._after(state, action, throw)

    def step_with_luck(self, state: State, action: str, luck: int) -> Outcome:
        dice = self._dice_of(state, action)
        if dice is None:
            return drawn(self.outcomes(state, action, str(luck)), Random(luck))
        return self._after(state, action, dice.with_luck(luck))

    def is_certain(self, state: State, action: str) -> bool:
        """Return whether a step that has just been taken has one outcome, which was not merely drawn."""
        dice = self._dice.get((state, action))
        return dice.are_certain if dice else len(self._outcomes.get((state, action), ())) == 1

    def too_many(self, what: str) -> AsprlError:
        return AsprlError(
            f"{self.path} has more than {limits.ANSWERS:,} {what}. They can be sampled, but not listed for an exact "
            "analysis. Try a smaller size, with --set.",
            "too_large",
        )

    def _dice_of(self, state: State, action: str) -> Dice | None:
        """Return the dice of a step, unless there is more to it. Listing its outcomes will then show any fault."""
        if not self._may_have_dice:
            return None
        if (state, action) in self._dice:
            return self._dice[state, action]
        [answers] = self._solver.solve(self._programs["dice"], [_doing(state, action)])
        self._may_have_dice = answers != (((NO_DICE, "ever"),),)
        dice = dice_in(answers[0]) if len(answers) == 1 else None
        return self._dice.keep((state, action), dice, len(state.facts) + 5)

    def _after(self, state: State, action: str, throw: Throw) -> Outcome:
        if (known := self._throws.get((state, action, throw))) is not None:
            return known
        thrown = _doing(state, action, throw)
        [answers] = self._solver.solve(self._programs["throw"], [thrown])
        if len(answers) != 1 or any(atom[0] == WRAP for atom in answers[0][-1:]):
            answers = self.ask("step", thrown)  # The whole program gives the fault its line.
        [outcome] = self._results(state, answers)
        return self._throws.keep((state, action, throw), outcome, len(state.facts) + len(throw) + 5)

    def _results(self, state: State, answers: Sequence[Answer]) -> list[Outcome]:
        arrivals = self._arrive([State(self._atoms(answer, "next"), (), state.fixed) for answer in answers])
        return [
            Outcome(to.state, to.reward + self._sum(answer, "reward"), to.terminated, False, to.success)
            for answer, to in zip(answers, arrivals, strict=True)
        ]

    def _starts(self, answers: Answers, sampled: bool = False) -> list[tuple[float, State]]:
        firsts = [State(self._atoms(a, "start"), (), frozenset(self._atoms(a, "fixed"))) for a in answers]
        weighted = zip([self._weight(answer, sampled) for answer in answers], self._arrive(firsts), strict=True)
        return [(weight, first.state) for weight, first in weighted if weight and not first.terminated]

    def _listed_or_sampled(self, question: str, state: State, seed: str) -> tuple[Answers, bool]:
        """Return all the answers, or else a random one and True. Which it is depends on the state alone."""
        if question not in self._sampled_questions:
            try:
                return self.ask(question, state), False
            except AsprlError as error:
                if error.code != "too_many_answers":
                    raise
            # From now on, spare the failed attempt. Asked for a sample, a solver still lists what it can.
            self._programs[question] = Program(self.text, (*self._programs[question].show, f"{SAMPLE}/1"))
            self._sampled_questions.add(question)
        answers = self.ask(question, State((*state.facts, f"{SAMPLE}({quoted(seed)})"), (), state.fixed))
        return answers, any(atom[0] == SAMPLE for atom in answers[0])

    def ask(self, question: str, state: State) -> Answers:
        return self._ask(question, [state])[0]

    def _ask(self, question: str, states: Sequence[State]) -> list[Answers]:
        results = self._solver.solve(self._programs[question], states) if states else []
        for state, answers in zip(states, results, strict=True):
            if not answers:
                raise fault_in(state, f"The world {self.path} has no answer set", "bad_world")
            refuse_wraps(wraps_in(answers, self.text), state)
        return results

    def _arrive(self, states: list[State]) -> list[Outcome]:
        return self._arrivals.through(
            states, self._new_arrivals, lambda s, to: len(s.facts) + len(s.fixed) // 4 + len(to.state.actions) + 10
        )

    def _new_arrivals(self, states: list[State]) -> Iterator[Outcome]:
        for state, (answer, *others) in zip(states, self._ask("state", states), strict=True):
            if others:
                raise fault_in(state, f"{self.path}: answer sets disagree on the actions or the ending", "bad_world")
            success = ("success",) in answer
            actions = () if success or ("terminal",) in answer else self._atoms(answer, "admissible")
            yield Outcome(
                State(state.facts, actions, state.fixed), self._sum(answer, "bonus"), not actions, False, success
            )

    def _atoms(self, answer: Answer, name: str) -> tuple[str, ...]:
        try:
            return tuple([_canonical(atom[1]) for atom in answer if atom[0] == name])
        except AsprlError as error:
            raise AsprlError(f"{self.path}: in {name}/1, {error}", "bad_world") from None

    def _sum(self, answer: Answer, name: str) -> float:
        return float(sum(self.number(atom[1], name) for atom in answer if atom[0] == name))

    def _weight(self, answer: Answer, sampled: bool) -> float:
        """That of a sample says only whether it is possible."""
        weight = prod(self.number(atom[2], "chance", 0) for atom in answer if atom[0] == "chance")
        return float(weight > 0 if sampled else weight)

    def number(self, text: str, name: str, least: int | None = None) -> int:
        if not text.lstrip("-").isdigit() or (least is not None and int(text) < least):
            bound = "" if least is None else f" of at least {least}"
            raise AsprlError(f"{self.path}: {name} needs an integer{bound}, not {text}.", "bad_world")
        return int(text)


class AspWorld(ExactWorld):
    _luck: int | None = None
    """The seed of the next step, once `reseed` has taken the episode's chances over."""

    def __init__(self, rules: WorldRules) -> None:
        self._rules = rules
        self.text = rules.text
        self.fingerprint = rules.fingerprint
        settings = rules.settings
        self.max_steps = rules.number(settings.get("maxSteps", str(self.max_steps)), "maxSteps", 1)
        self.episodes = rules.number(settings.get("episodes", str(self.episodes)), "episodes", 1)
        self.abstraction = settings.get("abstraction", "none").strip('"')
        if Path(self.abstraction).suffix:
            self.abstraction = str(Path(rules.path).parent / self.abstraction)
        starts = [state for _, state in rules.starts] if rules.starts else [rules.sampled_start(seed) for seed in "abc"]
        seen = {atom for state in starts for atom in (*state.facts, *state.fixed, *state.actions)}
        declared = _declared(rules.text)
        self.predicates = tuple(sorted(_signatures(seen).union(*declared.values())))
        actions = {action for state in starts for action in state.actions}
        self.action_predicates = tuple(sorted(_signatures(actions) | declared["admissible"]))
        self.has_goal = bool(re.search(r"(?<![\w'])success(?![\w'(])", code_of(rules.text)))

    def starts(self, episode: Episode) -> Iterable[tuple[float, State]]:
        if self._rules.starts is None:
            raise self._rules.too_many("starts")
        return self._rules.starts

    def outcomes(self, state: State, action: str) -> Sequence[tuple[float, Outcome]]:
        return self._rules.outcomes(state, action)

    def reset(self, episode: Episode) -> State:
        self._rng, self._seed, self._steps = episode.random(), episode.entropy(), 0
        self._luck = None
        self.deterministic = True
        starts = self._rules.starts
        self._state = drawn(starts, self._rng) if starts else self._rules.sampled_start(str(self._seed))
        return self._state

    def step(self, action: str) -> Outcome:
        self._steps += 1
        if self._luck is None:
            outcome = self._rules.step(self._state, action, self._rng, f"{self._seed} step {self._steps}")
        else:
            outcome = self._rules.step_with_luck(self._state, action, self._luck)
            self._luck += _LUCK_STRIDE
        self.deterministic = self._rules.is_certain(self._state, action)
        self._state = outcome.state
        return outcome

    def reseed(self, seed: int) -> bool:
        """With equal seeds, a die falls alike whatever the state and the action."""
        self._luck = seed
        return True

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        """All but the generator is shared, and so is that once it is out of use."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        if hasattr(self, "_rng") and self._luck is None:
            twin._rng = copy(self._rng)
        return twin

    def picture(self, state: State) -> Picture:
        number = self._rules.number
        answer = self._rules.ask("picture", State(state.facts, (), state.fixed))[0]
        cells = [atom for atom in answer if atom[0] == "draw"]
        tiles = [symbol(number(x, "draw"), number(y, "draw"), text.strip('"')) for _, x, y, text in cells]
        return sorted(tiles, key=lambda tile: (tile.text != ".", tile.text == "@"))


def _doing(state: State, action: str, throw: Throw = ()) -> State:
    return State((*state.facts, f"does({action})", *throw), (), state.fixed)


@lru_cache(maxsize=2**16)
def _canonical(atom: str) -> str:
    return canonical([atom])[0]


def _signatures(atoms: Iterable[str]) -> set[str]:
    return {signature(read_atom(atom)) for atom in atoms}


def _declared(text: str) -> dict[str, set[str]]:
    """Return the signatures that rules' heads put into states, such as at/1 under next for `next(at(X))`."""
    found: dict[str, set[str]] = {name: set() for name in ("start", "fixed", "next", "admissible")}

    class Heads(ast.Transformer):
        def visit_Rule(self, rule: ast.AST) -> ast.AST:
            for variant in rule.unpool():
                self.visit(variant.head)
            return rule

        def visit_Function(self, atom: ast.AST) -> ast.AST:
            if atom.name in found and len(atom.arguments) == 1:
                fact = atom.arguments[0]
                if fact.ast_type == ast.ASTType.Function:
                    found[atom.name].add(f"{fact.name}/{len(fact.arguments)}")
                elif fact.ast_type == ast.ASTType.SymbolicTerm and fact.symbol.type == SymbolType.Function:
                    found[atom.name].add(f"{fact.symbol.name}/0")
            return atom

    statements: list[ast.AST] = []
    ast.parse_string(code_of(text), statements.append)
    for statement in statements:
        with suppress(RecursionError):
            Heads().visit(statement)
    return found
