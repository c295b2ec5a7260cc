"""One plain clingo solve for each state: the definition of the right answer."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import clingo

from asprl import limits
from asprl.errors import AsprlError, shortened
from asprl.programs import blanked, code_of, position
from asprl.records import Answers, Atom, Program, State
from asprl.states import fault_in
from asprl.terms import STRING, read_atom, show

# The user's own #show and #project would hide or merge the atoms that we read.
_OUTPUT_DIRECTIVE = re.compile(rf'{STRING}|#(?:show|project)\b(?:{STRING}|\.\.|[^."])*+\.')
_PLACE = re.compile(r"<block>:(\d+):(\d+)[-:\d]*: (?:error: )?")
_SIGNATURE = re.compile(r"-?_*[a-z][A-Za-z0-9_']*/[0-9]{1,3}")


class TooManyAnswers(Exception):
    pass


class ClingoEngine:
    def __init__(self, program: Program) -> None:
        for name in program.show:
            if not _SIGNATURE.fullmatch(name):
                raise AsprlError(f"{shortened(name)!r} is not a predicate's signature, like on/2.", "bad_message")
        self.code = checked_code(program.text)
        self._shows = f"\n#program base. {showing(program.show)}"
        self._optimises = bool(re.search(r":~|#m(in|ax)imi", self.code))

    def solve(self, state: State) -> Answers:
        try:
            models = optimal_models(self.input_for(state), self._optimises)
        except TooManyAnswers:
            reason = f"The program has more than {limits.ANSWERS:,} different answers"
            raise fault_in(state, reason, "too_many_answers") from None
        except RuntimeError as error:
            raise fault_in(state, f"clingo stopped ({error})", "solver_failed") from None
        return tuple(sorted({tuple(sorted(map(_atom, model))) for model in models}))

    def input_for(self, state: State) -> str:
        """Return all that clingo is given."""
        actions = list(map(spelt, state.actions))
        atoms = [*map(spelt, state.facts), *map(spelt, state.fixed), *actions]
        if "admissible" in self.code or "admissible" in self._shows:
            atoms += [f"admissible({action})" for action in actions]
        return f"{self.code}{self._shows}\n{as_facts(atoms)}"


@lru_cache(maxsize=8)
def checked_code(text: str) -> str:
    """Return a program without comments and output directives, or its first error with file and line."""
    code = code_of(text)
    messages: list[str] = []
    control = clingo.Control(["--warn=none"], lambda _, message: messages.append(message), message_limit=1)
    try:
        control.add(code.rstrip())
        control.ground([])  # Checks safety, and grounds nothing.
    except RuntimeError as error:
        raise AsprlError(_worded(text, messages[0] if messages else str(error)), "bad_program") from None
    return _OUTPUT_DIRECTIVE.sub(lambda found: found[0] if found[0][0] == '"' else blanked(found[0]), code)


def optimal_models(text: str, optimises: bool) -> list[Sequence[clingo.Symbol]]:
    """Return the shown atoms of the optimal answer sets, once for each way in which they differ."""
    control = clingo.Control(["--warn=none"])
    control.add(text)
    control.ground()
    options = control.configuration.solve
    assert isinstance(options, clingo.Configuration)
    if optimises:
        # Projecting while optimising can skip the optimum, so find its cost first.
        costs: list[int] = []
        if control.solve(on_last=lambda model: costs.extend(model.cost)).unsatisfiable:
            return []
        options.opt_mode = ",".join(["enum", *map(str, costs)])
    options.project = "project"
    options.models = limits.ANSWERS + 1
    models: list[Sequence[clingo.Symbol]] = []
    control.solve(on_model=lambda model: models.append(model.symbols(shown=True)))
    if len(models) > limits.ANSWERS:
        raise TooManyAnswers
    return models


def showing(signatures: Iterable[str]) -> str:
    """Projecting on what is shown would not do: clingo leaves out of that any name that starts with `_`."""
    return "#show. " + " ".join(f"#show {name}. #project {name}." for name in signatures)


def as_facts(atoms: Iterable[str]) -> str:
    return "".join([f"{atom}. " for atom in atoms])


def spelt(atom: str) -> str:
    """Return an atom as clingo spells it, or refuse text that is anything else."""
    return _spelt(atom) if len(atom) < 200 else _spelt.__wrapped__(atom)


@lru_cache(maxsize=2**17)
def _spelt(atom: str) -> str:
    return show(read_atom(atom))


@lru_cache(maxsize=2**16)
def _atom(symbol: clingo.Symbol) -> Atom:
    return ("-" * symbol.negative + symbol.name, *map(str, symbol.arguments))


def _worded(text: str, message: str) -> str:
    lines = text.split("\n")
    place = _PLACE.search(message)
    if place is None:
        return f"clingo refuses the program: {shortened(message, 300)}"
    last = len(code_of(text).rstrip().split("\n"))
    line = min(int(place[1]), last)
    if unsafe := re.findall(r"'(\w+)' is unsafe", message):
        reason = f"unsafe variable {', '.join(unsafe)}: no positive literal in the body gives it a value"
    else:
        reason = _PLACE.sub("", message).strip().replace("unexpected EOF", "the last rule lacks its full stop")
    if re.search(r"\d\.\d", lines[line - 1]):
        reason += ". ASP has only integers"
    source = shortened(lines[line - 1].strip(), 200)
    return f"{position(text, line)}:{place[2]}: {shortened(reason, 400)}\n  {source}"
