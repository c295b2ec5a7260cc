"""Which abstract states cover a concrete one, before the decision list picks among them (thesis, section 3.3.3)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import clingo

from asprl.abstraction_service.completion import complete
from asprl.abstraction_service.syntax import Variable, variables
from asprl.abstraction_service.views import LocalAbstractor
from asprl.environment.exact import enumerate_world
from asprl.errors import AsprlError, nearest
from asprl.experiments.diagnosis.remembering import with_memory
from asprl.experiments.launch.programs import read_abstraction
from asprl.experiments.launch.resolving import named_world
from asprl.experiments.launch.services import Services
from asprl.protocols import Solver
from asprl.records import Answer, Parameters, Program, State
from asprl.terms import read_term, show, signature


class Cover(NamedTuple):
    """An abstract state that covers a concrete one, with each way in which it does."""

    label: str
    priority: str
    bindings: list[str]


class Inspector:
    """Looks at all that a program derives for the service, where a view keeps only the outcome."""

    def __init__(self, text: str, solver: Solver) -> None:
        self.abstractor = LocalAbstractor(text, solver)
        self.names = self.abstractor.completed.names
        self._solver = solver
        self._program = Program(self.abstractor.completed.program.text, tuple(self.names.signatures()[:4]))

    def answer(self, state: State, label: str) -> Answer:
        """Return an optimal answer set that chooses `label`, or failing that any."""
        [answers] = self._solver.solve(self._program, [state])
        return max(answers, key=lambda answer: (self.names.choice, label) in answer, default=())

    def covers(self, state: State, chosen: str) -> list[Cover]:
        """Return the abstract states that cover a state, in the order of the decision list."""
        answer = self.answer(state, chosen)
        found: dict[str, list[str]] = {}
        for atom in answer:
            if atom[0] == self.names.applies:
                found.setdefault(atom[1], []).append(self._named(atom[1], atom[2]))
        ranks = sorted((clingo.parse_term(a[2]), a[1]) for a in answer if a[0] == self.names.state and a[1] in found)
        covers = {label: Cover(label, str(rank), found[label]) for rank, label in reversed(ranks)}
        return [
            *reversed(covers.values()),
            *(Cover(label, "none", found[label]) for label in found.keys() - covers),
        ]

    def is_covered(self, state: State, label: str, chosen: str) -> bool:
        return any(cover.label == label for cover in self.covers(state, chosen))

    def _named(self, label: str, bindings: str) -> str:
        """Write (b1,b0) as Next = b1, Top = b0, where the label has one rule whose head names them."""
        heads = [
            head.term[2]
            for head in self.abstractor.completed.syntax.heads()
            if isinstance(head.term, tuple) and signature(head.term) == f"{self.names.applies}/2"
            if not any(variables(head.term[1])) and head.term[1] == read_term(label)
        ]
        if len(heads) == 1:
            [head] = heads
            term = read_term(bindings)
            both_tuples = isinstance(head, tuple) and isinstance(term, tuple)
            pairs = list(zip(head[1:], term[1:], strict=True)) if both_tuples else [(head, term)]  # type: ignore[index]
            if all(isinstance(name, Variable) for name, _ in pairs):
                return ", ".join(f"{name.name} = {show(value)}" for name, value in pairs)
        return "" if bindings == "()" else bindings


def covered(
    abstraction: str,
    env: str,
    label: str,
    action: str | None = None,
    overlapping: bool = False,
    parameters: Parameters | None = None,
) -> Iterator[tuple[State, Sequence[str]]]:
    """Yield the states that a label covers, each with the concrete actions that `action` covers there."""
    text = read_abstraction(abstraction).required()
    label = show(read_term(label))
    with Services(world=named_world(env, parameters)) as services:
        solver = services.solver()
        states = enumerate_world(with_memory(services.open(), text, solver), env).states
        inspector = Inspector(text, solver)
        views = inspector.abstractor.abstract(states)
        labels = {view.label for view in views}
        pairs = list(zip(states, views, strict=True))
        if overlapping:
            pairs = [(state, view) for state, view in pairs if inspector.is_covered(state, label, view.label)]
        else:
            pairs = [(state, view) for state, view in pairs if view.label == label]
        if overlapping and action:
            states = [state for state, _ in pairs]
            pairs = list(
                zip(states, LocalAbstractor(_first_in_line(text, label), solver).abstract(states), strict=True)
            )
    if not pairs:
        raise AsprlError(f"No state of {env} has the label {label}.{nearest(label, sorted(labels))}")
    if action is None:
        yield from ((state, ()) for state, _ in pairs)
        return
    offered = sorted({name for _, view in pairs for name in view.actions})
    names = [name for name in offered if action.replace(" ", "") in (name, name.strip('"').replace(" ", ""))]
    if not names:
        raise AsprlError(f"{label} has no abstract action {action}. It has {', '.join(offered)}.")
    yield from ((state, view.actions[names[0]]) for state, view in pairs if names[0] in view.actions)


def _first_in_line(text: str, label: str) -> str:
    """Return the program with new priorities, so that `label` wins wherever it covers."""
    completed = complete(text)
    names = completed.names
    syntax = completed.syntax
    ranking = f"{names.state}/2"
    facts = [f"{show(fact)}." for fact, _ in syntax.facts if signature(fact) != ranking]
    rules = [s.text for s in syntax.statements if not any(signature(h.term) == ranking for h in s.rules[0].heads)]
    ranks = f"{names.state}({label},0). {names.state}(S,#sup) :- {names.applies}(S,_), S != {label}."
    return "\n".join([*syntax.definitions, *facts, *rules, ranks])
