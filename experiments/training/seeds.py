"""One seed's learner, from its first episode to its last."""

from asprl.agent.constraints import Constraints, Guard, Sighted
from asprl.agent.loop import Player, episode
from asprl.agent.observer import facts_of
from asprl.experiments.launch.task import Task
from asprl.experiments.runs.folder import Memory, Run
from asprl.experiments.runs.journal import Journal
from asprl.files import read_text
from asprl.protocols import Solver
from asprl.records import Episode


class SeedRun:
    def __init__(self, task: Task, seed: int, solver: Solver, memory: Memory | None = None) -> None:
        self._task, self._solver = task, solver
        self.seed = seed
        self.episodes = memory.episodes if memory else 0
        self.learner = task.learner(solver, memory)
        self._sighted: Sighted = memory.sighted if memory else {}

    def inherit(self, source: Run, memory: Memory) -> None:
        """Start from what another run learnt."""
        self.learner, self._sighted = self._task.learner(self._solver, memory), memory.sighted
        for stem in self.learner.programs():
            if (path := source.file_for(stem, memory.seed)).exists():
                self.learner.adopt(stem, str(path), read_text(path))
        if self._task.constraints and self._task.abstraction is None:
            # The rules already tell which actions lead to states that the new constraints forbid.
            for state, action, successor in self.learner.observed_transitions():
                sighted = self._sighted.setdefault(state, {}).setdefault(action, [])
                if (facts := facts_of(successor)[0]) not in {tuple(known) for known, _ in sighted}:
                    sighted.append((facts, ()))

    def learn(self, constraints: Constraints | None, journal: Journal) -> Player:
        settings = self._task.settings
        guard = Guard(constraints, self._sighted) if constraints else None
        while self.episodes < (settings.episodes or 0) and not journal.closing:
            if self.episodes in (settings.restart_at or ()):
                self.learner = self._task.learner(self._solver)
            result = yield from episode(Episode(self.seed, self.episodes + 1), self.learner, guard)
            self.episodes += 1
            journal.add(self.seed, self.episodes, result, self.learner.table.deviation(), self.learner.known_pairs())
            if self.seed in journal.wanted:
                journal.offer(self.seed, self.memory)
        if self.episodes:
            journal.offer(self.seed, self.memory)

    def memory(self) -> Memory:
        return Memory(self.seed, self.episodes, self.learner.table.save(), self.learner.save(), self._sighted)
