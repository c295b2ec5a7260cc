"""The checks that try an abstraction on states of its world."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import mkdtemp

from msgspec.structs import replace as replace_fields

from asprl.abstraction_service.syntax import variables, written
from asprl.abstraction_service.views import GUTTER
from asprl.agent.observation import Observation
from asprl.agent.policy import Policy
from asprl.errors import AsprlError
from asprl.experiments.checking.coverage import Inspector
from asprl.experiments.diagnosis.judge import work_of
from asprl.experiments.evaluation.trials import Recording, Stop, record
from asprl.experiments.launch.lint import Finding
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.memory import Memory
from asprl.programs import position
from asprl.records import State, View
from asprl.reserved import WRAP_MESSAGE
from asprl.states import state_text
from asprl.terms import signature

_STEPS_PER_STATE = 5
"""A small world has fewer states than are asked for, so the walks also end after this many steps for each."""
_FAILURES_OF_THE_SOLVER = ("solver_disagreement", "solver_crashed", "time_limit", "memory_limit")
_MOST_FINDINGS = 20
_LONGEST_WALK = 60
"""Many short walks see more layouts than a few long ones."""


class _Walker(Policy):
    """Takes any abstract action. It asks for the views itself, so that a state without one is only a finding."""

    def __init__(self, view_of: Callable[[State], View | None], strays: bool) -> None:
        super().__init__({})
        self._view_of = view_of
        self._strays = strays
        self._memory = Memory()
        self.steps = 0
        self.work = 0

    def choose(self, seen: Observation, rng: Random) -> str:
        view = self._view_of(self._memory.recall(seen.state))
        if view is None or (self._strays and rng.random() < 0.5):
            action = rng.choice(seen.state.actions)
        else:
            action = rng.choice(rng.choice(list(view.actions.values())))
        if view:
            self._memory.update(view, action)
        self.steps += 1
        self.work += work_of(seen.state, with_fixed=True)
        return action

    def recordings(self, task: Task, most: int, stop: Stop) -> Iterator[Recording]:
        """Yield trial after trial. They must be played one at a time, since each starts with an empty memory."""
        for number in range(1, most + 1):
            self._memory = Memory()
            yield Recording(SeedPolicy(task.settings.seed_range()[0], 1, self, {}), number, stop=stop)


class Sampler:
    """Walks at random, through the abstraction's own actions, and keeps the first state that shows each thing."""

    def __init__(self, task: Task, services: Services) -> None:
        self._task = task
        self._services = services
        self._text = task.abstraction or ""
        self._inspector = None if task.abstraction is None else Inspector(task.abstraction, services.solver())
        self._shown: dict[tuple[str, str], State] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._views: dict[State, View | None] = {}
        self._views_astray: dict[State, View | None] = {}
        self._folder: Path | None = None
        self._wraps: dict[str, State] = {}

    def walk(self, states: int) -> None:
        self._walk(_Walker(self._view, strays=False), self._views, states)
        if self._unmet():
            # Some rules are for states that the abstraction's own actions never lead to. Those show no faults.
            self._walk(_Walker(self._view_astray, strays=True), self._views_astray, states // 2)

    def _walk(self, walker: _Walker, views: dict[State, View | None], states: int) -> None:
        def stop() -> bool:
            # A state that is so large that it counts as several steps also counts as several states.
            return len(views) * walker.work >= states * walker.steps or walker.steps >= _STEPS_PER_STATE * states

        settings = replace_fields(self._task.settings, max_steps=min(_LONGEST_WALK, self._task.environment.max_steps))
        driver = self._services.driver(replace(self._task, settings=settings, abstraction=None, constraints=None))
        record(driver, walker.recordings(self._task, _STEPS_PER_STATE * states, stop))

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
        for words, where in self._unmet().items():
            yield Finding("note", where, f"the {words} in {self.sampled:,} sampled states.")

    def _unmet(self) -> dict[str, str]:
        """Return what no state has shown, and where the program defines it."""
        views = [view for view in [*self._views.values(), *self._views_astray.values()] if view]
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
                if not _is_fault_in_state(error):
                    raise
                reason = error.reason.removesuffix(". It applies")
                self._note(state, "fault", reason[0].lower() + reason[1:])
            else:
                self._inspect(self._inspector, state, view)
        return self._views[state]

    def _view_astray(self, state: State) -> View | None:
        assert self._inspector is not None
        if state not in self._views_astray:
            self._views_astray[state] = None
            try:
                self._views_astray[state] = self._inspector.abstractor.abstract([state])[0]
            except AsprlError as error:
                if not _is_fault_in_state(error):
                    raise
        return self._views_astray[state]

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
        if (level, message) in self._shown or len(self._shown) < _MOST_FINDINGS:
            self._shown.setdefault((level, message), state)
            self._counts[level, message] += 1

    def _saved(self, state: State) -> str:
        self._folder = self._folder or Path(mkdtemp(prefix="asprl-check-"))
        path = self._folder / f"state-{len(list(self._folder.iterdir())) + 1}.lp"
        path.write_text(state_text(state), "utf-8")
        return str(path)


def _is_fault_in_state(error: AsprlError) -> bool:
    return bool(error.attachment) and error.code not in _FAILURES_OF_THE_SOLVER
