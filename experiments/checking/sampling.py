"""The checks that try an abstraction on states of its world."""

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from random import Random
from tempfile import mkdtemp

from asprl.abstraction_service.syntax import variables, written
from asprl.abstraction_service.views import GUTTER
from asprl.environment.asp_world import AspWorld
from asprl.environment.session import Session
from asprl.environment.world import World
from asprl.errors import AsprlError
from asprl.experiments.checking.coverage import Inspector
from asprl.experiments.launch.lint import Finding
from asprl.memory import Memory
from asprl.programs import position
from asprl.protocols import Solver
from asprl.records import Episode, State, View
from asprl.reserved import WRAP_MESSAGE
from asprl.states import state_text
from asprl.terms import signature

_LONGEST_WALK = 60
"""Many short walks see more layouts than a few long ones."""


class Sampler:
    """Walks at random, through the abstraction's own actions, and keeps the first state that shows each thing."""

    def __init__(self, text: str | None, solver: Solver) -> None:
        self._text, self._solver = text or "", solver
        self._inspector = None if text is None else Inspector(text, solver)
        self._shown: dict[tuple[str, str], State] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._views: dict[State, View | None] = {}
        self._views_astray: list[View | None] = []
        self._folder: Path | None = None
        self._wraps: dict[str, State] = {}
        self._world_wraps: Collection[str] = ()

    def walk(self, world: World, count: int) -> None:
        self._walk(world, count, strays=False)
        if self._unmet():
            # Some rules are for states that the abstraction's own actions never lead to. Those show no faults.
            other = Sampler(self._text, self._solver)
            other._walk(world, count, strays=True)
            self._views_astray = list(other._views.values())

    def _walk(self, world: World, count: int, strays: bool) -> None:
        session, rng, steps, number = Session(world), Random(0), 0, 0
        self._world_wraps = world.wraps if isinstance(world, AspWorld) else ()
        while len(self._views) < count and steps < 5 * count:
            number += 1
            outcome, memory = session.reset(Episode(0, 1, number)), Memory()
            for _ in range(_LONGEST_WALK):
                if outcome.terminated or outcome.truncated or len(self._views) >= count:
                    break
                view = self._view(memory.recall(outcome.state))
                group = rng.choice(list(view.actions.values())) if view else outcome.state.actions
                group = rng.choice([group, outcome.state.actions]) if strays else group
                action = rng.choice(group)
                outcome, steps = session.step(action), steps + 1
                if view:
                    memory.update(view, action)

    @property
    def sampled(self) -> int:
        return len(self._views)

    def findings(self) -> Iterator[Finding]:
        for (level, message), state in self._shown.items():
            count = self._counts[level, message]
            share = f"{count:,} of {self.sampled:,} sampled states ({count / self.sampled:.1%})"
            yield Finding("fault" if level == "fault" else "note", self._saved(state), f"{message}, in {share}.")
        for place, state in self._wraps.items():
            yield Finding("fault", place, f"{WRAP_MESSAGE} It happens in {self._saved(state)}.")
        yield from (Finding("fault", place, WRAP_MESSAGE) for place in self._world_wraps)
        for words, where in self._unmet().items():
            yield Finding("note", where, f"the {words} in {self.sampled:,} sampled states.")

    def _unmet(self) -> dict[str, str]:
        """Return what no state has shown, and where the program defines it."""
        views = [view for view in [*self._views.values(), *self._views_astray] if view]
        if self._inspector is None or not views:
            return {}
        completed = self._inspector.abstractor.completed
        met = {
            f"{completed.names.state}/2": ({view.label for view in views}, "abstract state {} is never chosen"),
            f"{completed.names.covers}/2": (
                {a for view in views for a in view.actions},
                "abstract action {} is never offered",
            ),
        }
        unmet = {}
        for head in completed.syntax.heads():
            if isinstance(head.term, tuple) and signature(head.term) in met and head.term[2] != "#sup":
                seen, words = met[signature(head.term)]
                label = written(head.term[1])
                if not any(variables(head.term[1])) and "..." not in label and label not in seen:
                    unmet[words.format(label)] = position(self._text, head.line)
        return unmet

    def _view(self, state: State) -> View | None:
        if state not in self._views:
            self._views[state] = None
            if self._inspector is None:
                return None
            try:
                view = self._views[state] = self._inspector.abstractor.abstract([state])[0]
            except AsprlError as error:
                if not error.attachment or error.code in (
                    "solver_disagreement",
                    "solver_crashed",
                    "time_limit",
                    "memory_limit",
                ):
                    raise
                reason = error.reason.removesuffix(". It applies")
                self._note(state, "fault", reason[0].lower() + reason[1:])
            else:
                self._inspect(self._inspector, state, view)
        return self._views[state]

    def _inspect(self, inspector: Inspector, state: State, view: View) -> None:
        for place in view.wraps:
            self._wraps.setdefault(place, state)
        if view.tied:
            self._note(state, "note", "optimal answer sets or equal priorities disagree, and the least view is used")
        if view.label.strip('"') in (GUTTER, "gutterState"):
            self._note(state, "note", "no abstract state covers, so the gutter does")
            return
        covers = inspector.names.covers
        answer = inspector.answer(state, view.label)
        admissible = set(state.actions)
        for abstract in sorted({atom[1] for atom in answer if atom[0] == covers and atom[2] not in admissible}):
            self._note(state, "note", f"{abstract} covers an inadmissible action, which is left out")

    def _note(self, state: State, level: str, message: str) -> None:
        if (level, message) in self._shown or len(self._shown) < 20:
            self._shown.setdefault((level, message), state)
            self._counts[level, message] += 1

    def _saved(self, state: State) -> str:
        self._folder = self._folder or Path(mkdtemp(prefix="asprl-check-"))
        path = self._folder / f"state-{len(list(self._folder.iterdir())) + 1}.lp"
        path.write_text(state_text(state), "utf-8")
        return str(path)
