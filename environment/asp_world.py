"""A world written in ASP. docs/environments.md gives the vocabulary.

The one program answers three questions, told apart by the facts that it is given:
how episodes start (`starting`), what holds in a state (its facts), and what an action does (also `does(Action)`).
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from math import prod
from pathlib import Path

from clingo import SymbolType, ast

from asprl.cache import Cache
from asprl.environment.pictures import Picture, symbol
from asprl.environment.world import ExactWorld, World
from asprl.errors import AsprlError, nearest, shortened
from asprl.programs import code_of, fingerprint, read_program, statements
from asprl.protocols import Solver
from asprl.records import Answer, Answers, Episode, Outcome, Program, State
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
_CONSTANT = re.compile(r"(?:\[[^\]]*\]\s*)?#const\s+([\w']+)\s*=(.*)\.", re.DOTALL)


def open_asp(path: str, parameters: Mapping[str, object], solver: Solver) -> World:
    """Read a world from its file. `parameters` replace the values of its #const statements."""
    return AspWorld(Rules(path, solver, parameters))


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
            raise AsprlError(f"{path} has no parameter {shortened(name)!r}.{nearest(name, constants)} {known}")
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


class Rules:
    """What the program says, solved once for all copies of a world."""

    def __init__(self, path: str, solver: Solver, parameters: Mapping[str, object] | None = None) -> None:
        self.path = path
        text = read_program(path)
        self.text = _with_constants(path, text, parameters or {})
        self.fingerprint = fingerprint(text)
        self._solver = solver
        self._programs = {question: Program(self.text, show) for question, show in _SHOWN.items()}
        self._arrivals: Cache[State, Outcome] = Cache(2_000_000)
        self._outcomes: Cache[tuple[State, str], list[tuple[float, Outcome]]] = Cache(300_000)
        answers = self.ask("start", State(("starting",)))
        self.settings = {atom[0]: atom[1] for atom in answers[0]}
        firsts = [State(self._atoms(a, "start"), (), frozenset(self._atoms(a, "fixed"))) for a in answers]
        if not any(first.facts or first.fixed for first in firsts):
            raise AsprlError(f"{path} is not a world: it derives no start(Fact).", "bad_world")
        weighted = zip(map(self._weight, answers), self._arrive(firsts), strict=True)
        self.starts = [(weight, first.state) for weight, first in weighted if weight and not first.terminated]
        if not self.starts:
            raise AsprlError(f"{path}: every start state is terminal or has weight 0.", "bad_world")

    def outcomes(self, state: State, action: str) -> list[tuple[float, Outcome]]:
        if (known := self._outcomes.get((state, action))) is not None:
            return known
        asked = State((*state.facts, f"does({action})"), (), state.fixed)
        answers = [answer for answer in self.ask("step", asked) if self._weight(answer)]
        if not answers:
            raise fault_in(asked, f"{self.path}: every outcome has weight 0", "bad_world")
        arrivals = self._arrive([State(self._atoms(answer, "next"), (), state.fixed) for answer in answers])
        outcomes = [
            (
                self._weight(a),
                Outcome(to.state, to.reward + self._sum(a, "reward"), to.terminated, False, to.success),
            )
            for a, to in zip(answers, arrivals, strict=True)
        ]
        return self._outcomes.keep((state, action), outcomes, len(outcomes))

    def ask(self, question: str, state: State) -> Answers:
        return self._ask(question, [state])[0]

    def _ask(self, question: str, states: Sequence[State]) -> list[Answers]:
        results = self._solver.solve(self._programs[question], states) if states else []
        for state, answers in zip(states, results, strict=True):
            if not answers:
                raise fault_in(state, f"The world {self.path} has no answer set", "bad_world")
        return results

    def _arrive(self, states: list[State]) -> list[Outcome]:
        found = {state: self._arrivals.get(state) for state in states}
        new = [state for state, arrival in found.items() if arrival is None]
        for state, (answer, *others) in zip(new, self._ask("state", new), strict=True):
            if others:
                raise fault_in(state, f"{self.path}: answer sets disagree on the actions or the ending", "bad_world")
            success = ("success",) in answer
            actions = () if success or ("terminal",) in answer else self._atoms(answer, "admissible")
            arrival = Outcome(
                State(state.facts, actions, state.fixed),
                self._sum(answer, "bonus"),
                not actions,
                False,
                success,
            )
            found[state] = self._arrivals.keep(state, arrival, len(state.facts) + len(actions) + 10)
        return [known for state in states if (known := found[state])]

    def _atoms(self, answer: Answer, name: str) -> tuple[str, ...]:
        try:
            return canonical(atom[1] for atom in answer if atom[0] == name)
        except AsprlError as error:
            raise AsprlError(f"{self.path}: in {name}/1, {error}", "bad_world") from None

    def _sum(self, answer: Answer, name: str) -> float:
        return float(sum(self.number(atom[1], name) for atom in answer if atom[0] == name))

    def _weight(self, answer: Answer) -> float:
        return float(prod(self.number(atom[2], "chance", 0) for atom in answer if atom[0] == "chance"))

    def number(self, text: str, name: str, least: int | None = None) -> int:
        if not text.lstrip("-").isdigit() or (least is not None and int(text) < least):
            bound = "" if least is None else f" of at least {least}"
            raise AsprlError(f"{self.path}: {name} needs an integer{bound}, not {text}.", "bad_world")
        return int(text)


class AspWorld(ExactWorld):
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.text = rules.text
        self.fingerprint = rules.fingerprint
        settings = rules.settings
        self.max_steps = rules.number(settings.get("maxSteps", str(self.max_steps)), "maxSteps", 1)
        self.episodes = rules.number(settings.get("episodes", str(self.episodes)), "episodes", 1)
        self.abstraction = settings.get("abstraction", "none").strip('"')
        if Path(self.abstraction).suffix:
            self.abstraction = str(Path(rules.path).parent / self.abstraction)
        seen = {atom for _, state in rules.starts for atom in (*state.facts, *state.fixed, *state.actions)}
        declared = _declared(rules.text)
        self.predicates = tuple(sorted(_signatures(seen).union(*declared.values())))
        actions = {action for _, state in rules.starts for action in state.actions}
        self.action_predicates = tuple(sorted(_signatures(actions) | declared["admissible"]))

    def starts(self, episode: Episode) -> Iterable[tuple[float, State]]:
        return self._rules.starts

    def outcomes(self, state: State, action: str) -> Sequence[tuple[float, Outcome]]:
        return self._rules.outcomes(state, action)

    def picture(self, state: State) -> Picture:
        number = self._rules.number
        drawn = self._rules.ask("picture", State(state.facts, (), state.fixed))[0]
        tiles = [symbol(number(x, "draw"), number(y, "draw"), text.strip('"')) for _, x, y, text in drawn]
        return sorted(tiles, key=lambda tile: (tile.text != ".", tile.text == "@"))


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
        Heads().visit(statement)
    return found
