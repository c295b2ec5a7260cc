"""Grounding and solving. Only text and plain data go in and come out, so that a helper process can do it."""

import re
import time
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import clingo

from asprl import limits
from asprl.errors import AsprlError, shortened
from asprl.programs import blanked, code_of, position
from asprl.records import Answer, Answers, Atom
from asprl.reserved import WRAP
from asprl.terms import MAX_INT, MIN_INT, STRING

# The user's own #show and #project would hide or merge the atoms that we read.
_OUTPUT_DIRECTIVE = re.compile(rf'{STRING}|#(?:show|project)\b(?:{STRING}|\.\.|[^."])*+\.')
_PLACE = re.compile(r"<block>:(\d+):(\d+)[-:\d]*: (?:error: )?")
_READ_AT_ONCE = 200
"""Reading a model costs far more than finding it, so further ones are read only if they are not too many."""


class TooManyAnswers(Exception):
    pass


class ClingoInput(NamedTuple):
    """All that clingo is given."""

    text: str
    optimises: bool
    probes: str = ""
    """Rules that tell where an integer wraps. See `wraps`."""
    shown: tuple[str, ...] = ()
    """The signatures that the text shows, which sampling needs to know."""


def checked_code(text: str) -> str:
    """Return a program without comments and output directives, or raise its first error with file and line."""
    code = code_of(text)
    messages: list[str] = []
    control = clingo.Control(["--warn=none"], lambda _, message: messages.append(message), message_limit=1)
    try:
        control.add(code.rstrip())
        control.ground([])  # Checks safety, and grounds nothing.
    except RuntimeError as error:
        raise _refusal(text, messages[0] if messages else str(error)) from None
    return _OUTPUT_DIRECTIVE.sub(lambda found: found[0] if found[0][0] == '"' else blanked(found[0]), code)


def answers(problem: ClingoInput, seconds: float = float("inf")) -> Answers:
    """Return the optimal answer sets, once for each way in which their shown atoms differ.

    Raise `TimeoutError` on finding one after `seconds` of CPU time.
    """
    deadline = time.process_time() + seconds
    control = grounded(problem)
    if problem.optimises and not keep_to_optima(control):
        return ()
    models: list[Sequence[clingo.Symbol]] = []
    count, to_read = 0, _READ_AT_ONCE

    def on_model(model: clingo.Model) -> bool:
        nonlocal count
        count += 1
        if count <= to_read:
            models.append(model.symbols(shown=True))
        return count <= limits.ANSWERS and time.process_time() < deadline

    configure(control, project="project", models=0)
    control.solve(on_model=on_model)
    if len(models) < count <= limits.ANSWERS:
        models.clear()
        count, to_read = 0, count
        control.solve(on_model=on_model)
    if count > limits.ANSWERS:
        raise TooManyAnswers
    if time.process_time() >= deadline:
        raise TimeoutError
    wraps = wrap_atoms(control) if problem.probes else ()
    return tuple(answer + wraps for answer in sorted(set(map(answer_of, models))))


def grounded(problem: ClingoInput, observer: clingo.Observer | None = None) -> clingo.Control:
    control = clingo.Control(["--warn=none"], lambda *_: None)
    if observer:
        control.register_observer(observer)
    try:
        control.add(problem.text + problem.probes)
        control.ground()
    except RuntimeError:
        if not problem.probes:
            raise
        return grounded(problem._replace(probes=""), observer)  # A probe that clingo refuses must not cost the answer.
    return control


def keep_to_optima(control: clingo.Control) -> bool:
    """Make later solves find only optimal answer sets, and return whether there is any.

    Projecting while optimising can skip the optimum, so its cost is found first.
    """
    if control.solve().unsatisfiable:
        return False
    costs = control.statistics["summary"]["costs"]  # A model's own `cost` wraps at 32 bits.
    configure(control, opt_mode=",".join(["enum", *(str(int(cost)) for cost in costs)]))
    return True


def configure(control: clingo.Control, **settings: object) -> None:
    options = control.configuration.solve
    for name, value in settings.items():
        setattr(options, name, value)


def answer_of(symbols: Iterable[clingo.Symbol]) -> Answer:
    return tuple(sorted(map(_atom, symbols)))


def wrap_atoms(control: clingo.Control) -> tuple[Atom, ...]:
    """Redo exactly the operations that the probes found large, and report the lines of those that wrapped."""
    lines = set()
    for atom in control.symbolic_atoms.by_signature(WRAP, 4):
        line, operator, left, right = atom.symbol.arguments
        if not MIN_INT <= _exactly(operator.string, left.number, right.number) <= MAX_INT:
            lines.add(line.number)
    return tuple((WRAP, str(line)) for line in sorted(lines))


def _exactly(operator: str, left: int, right: int) -> int:
    if operator == "**":
        return int(left ** min(right, 64)) if right > 0 else 0
    return {"+": left + right, "-": left - right, "*": left * right}[operator]


@lru_cache(maxsize=2**16)
def _atom(symbol: clingo.Symbol) -> Atom:
    return (f"-{symbol.name}" if symbol.negative else symbol.name, *map(str, symbol.arguments))


def _refusal(text: str, message: str) -> AsprlError:
    lines = text.split("\n")
    place = _PLACE.search(message)
    if place is None:
        return AsprlError(f"clingo refuses the program: {shortened(message, 300)}", "bad_program")
    last = len(code_of(text).rstrip().split("\n"))
    line = min(int(place[1]), last)
    if unsafe := re.findall(r"'(\w+)' is unsafe", message):
        reason = f"unsafe variable {', '.join(unsafe)}: no positive literal in the body gives it a value"
    else:
        reason = _PLACE.sub("", message).strip().replace("unexpected EOF", "the last rule lacks its full stop")
    if re.search(r"\d\.\d", lines[line - 1]):
        reason += ". ASP has only integers"
    source = shortened(lines[line - 1].strip(), 200)
    return AsprlError.at(f"{position(text, line)}:{place[2]}", f"{shortened(reason, 400)}\n  {source}", "bad_program")
