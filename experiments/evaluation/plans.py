"""`--plans`: a folder with the best plan for each problem that was solved."""

from collections.abc import Iterable
from pathlib import Path

from asprl.environment.problem_sets import Plan
from asprl.errors import AsprlError, cause_of
from asprl.experiments.evaluation.trials import Trial
from asprl.files import Ledger


class PlanFolder:
    def __init__(self, folder: Path, names: Iterable[str]) -> None:
        """Refuse at once if a plan for one of these problems would replace a file that is not asprl's."""
        self._folder = folder
        self._ledger = Ledger(folder)
        self._best: dict[str, tuple[float, int, int, int]] = {}
        self._ledger.require_replaceable(map(self._path, names))
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise AsprlError(f"Cannot make the folder {folder} for plans: {cause_of(error)}.") from None

    def offer(self, trial: Trial, plan: Plan) -> None:
        """Write the plan if it is the cheapest so far, or as cheap and shorter."""
        rank = (plan.cost, trial.steps, trial.seed, trial.episode)
        if rank <= self._best.setdefault(trial.name, rank):
            self._best[trial.name] = rank
            self._ledger.write(self._path(trial.name), plan.text.encode())

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.plan"
