"""One plain clingo solve for each state: the definition of the right answer."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from asprl import limits
from asprl.abstraction_service.atoms import as_facts, spelt
from asprl.abstraction_service.backend import helper, solving
from asprl.abstraction_service.backend.solving import ClingoInput
from asprl.abstraction_service.syntax import checked_code, parse
from asprl.abstraction_service.wraps import Probes, has_arithmetic
from asprl.errors import AsprlError, shortened
from asprl.records import Answers, Program, State
from asprl.reserved import SAMPLE, WRAP
from asprl.states import fault_in

_SIGNATURE = re.compile(r"-?_*[a-z][A-Za-z0-9_']*/[0-9]{1,3}")


class ClingoEngine:
    """Solves in a helper process if `guarded`, and else in this one."""

    def __init__(self, program: Program, guarded: bool = False) -> None:
        for name in program.show:
            if not _SIGNATURE.fullmatch(name):
                raise AsprlError(f"{shortened(name)!r} is not a predicate's signature, like on/2.", "bad_message")
        self._guarded = guarded
        self._shown = tuple(name for name in program.show if name not in (f"{WRAP}/1", f"{SAMPLE}/1"))
        self._code = f"{checked_code(program.text)}\n#program base. {showing(self._shown)}\n"
        self._optimises = bool(re.search(r":~|#m(in|ax)imi", self._code))
        self._samples = f"{SAMPLE}/1" in program.show
        self._probes = None
        if f"{WRAP}/1" in program.show and has_arithmetic(self._code):
            syntax = parse(program.text)
            self._probes = Probes([*syntax.statements, *syntax.constant_values])

    def solve(self, state: State) -> Answers:
        return self._sample(state) if self._samples else self._run(state, solving.answers, self.problem(state))

    def _sample(self, state: State) -> Answers:
        from asprl.abstraction_service.backend.sampling import answers_or_sample

        seeds = [fact for fact in state.facts if fact.startswith(f"{SAMPLE}(")]
        unseeded = State(tuple(fact for fact in state.all_facts() if fact not in seeds), state.actions)
        seed = spelt(seeds[0])[len(SAMPLE) + 1 : -1] if seeds else "0"
        return self._run(unseeded, answers_or_sample, self.problem(unseeded), seed)

    def _run(self, state: State, function: Callable[..., Answers], *arguments: object) -> Answers:
        with blaming(state):
            return helper.call(function, *arguments) if self._guarded else function(*arguments)

    def problem(self, state: State) -> ClingoInput:
        actions = list(map(spelt, state.actions))
        atoms = [*map(spelt, state.facts), *map(spelt, state.fixed), *actions]
        if "admissible" in self._code:
            atoms += [f"admissible({action})" for action in actions]
        text = self._code + as_facts(atoms)
        return ClingoInput(text, self._optimises, self._probes.for_input(text) if self._probes else "", self._shown)


@contextmanager
def blaming(state: State) -> Iterator[None]:
    """Turn what stops clingo into an error that shows the state."""
    try:
        yield
    except solving.TooManyAnswers:
        reason = f"The program has more than {limits.ANSWERS:,} different answers"
        raise fault_in(state, reason, "too_many_answers") from None
    except helper.HelperStopped as stop:
        raise fault_in(state, f"{stop.reason} It happened", stop.code) from None
    except RuntimeError as error:
        raise fault_in(state, f"clingo stopped ({error})", "solver_failed") from None


def showing(signatures: Iterable[str]) -> str:
    """Projecting on what is shown would not do: clingo leaves out of that any name that starts with `_`."""
    return "#show. " + " ".join(f"#show {name}. #project {name}." for name in signatures)
