"""All that a run needs, with every default filled in. It is resolved once, and only read from then on."""

from dataclasses import dataclass

from asprl.agent.learner import Learner
from asprl.agent.learners import make_learner
from asprl.environment.identity import Identity
from asprl.experiments.settings import Settings
from asprl.protocols import Solver
from asprl.records import Description


@dataclass(frozen=True)
class Task:
    settings: Settings
    world: Identity
    environment: Description
    abstraction: str | None
    """The program's text."""
    constraints: str | None

    @property
    def episodes(self) -> int:
        return self.settings.episodes or self.environment.episodes

    def new_learner(self, solver: Solver) -> Learner:
        return make_learner(str(self.settings.learner), self.settings.given(), solver)
