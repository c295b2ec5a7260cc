"""One seed's learner, from its first episode to its last."""

from asprl.agent.constraints import Constraints, Guard, Sighted
from asprl.agent.loop import Player, episode
from asprl.agent.observer import facts_of
from asprl.experiments.launch.auditing import Auditor
from asprl.experiments.runs.episodes import EpisodeRow
from asprl.experiments.runs.folder import Checkpoint, Run
from asprl.experiments.runs.journal import Notes
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.files import read_text
from asprl.protocols import Solver
from asprl.records import Episode


class SeedRun:
    def __init__(self, task: Task, seed: int, solver: Solver, checkpoint: Checkpoint | None = None) -> None:
        self._task = task
        self._solver = solver
        self.seed = seed
        self.episodes = checkpoint.episodes if checkpoint else 0
        self.learner = checkpoint.restored(task, solver) if checkpoint else task.new_learner(solver)
        self._sighted: Sighted = checkpoint.sighted if checkpoint else {}

    def inherit(self, source: Run, checkpoint: Checkpoint) -> None:
        """Start from what another run learnt."""
        self.learner = checkpoint.restored(self._task, self._solver)
        self._sighted = checkpoint.sighted
        for stem in self.learner.programs():
            if (path := source.file_for(stem, checkpoint.seed)).exists():
                self.learner.adopt(stem, str(path), read_text(path))
        if self._task.constraints and self._task.abstraction is None:
            # The rules already tell which actions lead to states that the new constraints forbid.
            for state, action, successor in self.learner.observed_transitions():
                sighted = self._sighted.setdefault(state, {}).setdefault(action, [])
                if (facts := facts_of(successor)[0]) not in {tuple(known) for known, _ in sighted}:
                    sighted.append((facts, ()))

    def learn(self, constraints: Constraints | None, notes: Notes, auditor: Auditor | None) -> Player:
        guard = Guard(constraints, self._sighted) if constraints else None
        while self.episodes < self._task.episodes and not notes.closing:
            if self.episodes in (self._task.settings.restart_at or ()):
                self.learner = self._task.new_learner(self._solver)
                self._sighted = {}
                guard = Guard(constraints, self._sighted) if constraints else None
            which = Episode(self.seed, self.episodes + 1)
            playing = episode(which, self.learner, guard)
            if auditor:
                playing = auditor.watching(playing, which, is_last=which.number == self._task.episodes)
            result = yield from playing
            self.episodes += 1
            rmsd = self.learner.table.deviation()
            pairs = self.learner.known_pairs()
            notes.rows.append(
                EpisodeRow(self.seed, self.episodes, result.total, result.steps, result.success, rmsd, pairs)
            )
            if self.seed in notes.wanted:
                notes.offer(self.seed, self.checkpoint)
        if self.episodes:
            notes.offer(self.seed, self.checkpoint)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.seed, self.episodes, self.learner.table.save(), self.learner.save(), self._sighted)

    def policy(self) -> SeedPolicy:
        return SeedPolicy(self.seed, self.episodes, self.learner.policy(), self._sighted)
