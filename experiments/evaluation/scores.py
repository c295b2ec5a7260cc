"""Scores: the means of some trials, with their margins."""

from collections.abc import Callable, Hashable, Sequence
from statistics import fmean
from typing import NamedTuple, TypeVar

from msgspec import Struct

from asprl.experiments.evaluation.margins import margin_of, margin_over_seeds
from asprl.experiments.evaluation.trials import Trial
from asprl.experiments.printing import percent, table, with_margin, without_empty_columns

_STEPS_WITHOUT_CHANCE = 30
"""Episodes that are all alike show that there is no chance only if they have this many steps between them."""
_DECIMALS = 9
"""Of a difference of returns. Below them, it is the rounding of sums."""

AnyTrial = TypeVar("AnyTrial", bound=Trial)
Key = TypeVar("Key", bound=Hashable)


class Score(Struct):
    episodes: int
    success_rate: float
    mean_return: float
    mean_steps: float
    seed: int | None = None
    margin: float | None = None
    """Half the 95% interval of the mean return. None after a single episode."""
    success_margin: float | None = None
    steps_margin: float | None = None
    fallback_share: float = 0.0
    """Of the steps, those that were left to chance."""

    @classmethod
    def of(cls, trials: Sequence[Trial], seed: int | None = None) -> "Score":
        steps = sum(trial.steps for trial in trials)
        return cls(
            episodes=len(trials),
            success_rate=fmean(trial.success for trial in trials),
            mean_return=fmean(trial.total for trial in trials),
            mean_steps=steps / len(trials),
            seed=seed,
            margin=_margin(trials, lambda trial: trial.total, _unseen_return(trials)),
            success_margin=_margin(trials, lambda trial: trial.success, 0.0 if _are_alike(trials) else 1.0),
            steps_margin=_margin(trials, lambda trial: trial.steps, 0.0),
            fallback_share=sum(trial.fallbacks for trial in trials) / max(1, steps),
        )

    def return_text(self) -> str:
        return with_margin(self.mean_return, self.margin)

    def success_text(self) -> str:
        """All and none need no margin, where the number of episodes stands beside them."""
        if self.success_rate in (0, 1) or not self.success_margin:
            return percent(self.success_rate)
        farthest = max(self.success_rate, 1 - self.success_rate)
        return f"{percent(self.success_rate)} ± {max(0.01, min(farthest, self.success_margin)):.0%}"


class ScoreRow(NamedTuple):
    name: str
    score: Score | None
    has_rules: bool = True
    """If not, as for random actions, it means nothing to say what was left to chance."""


def score_table(rows: Sequence[ScoreRow], with_goal: bool, with_steps: bool = False) -> str:
    lines = [["", "Goal reached", "Mean return", "Episodes", "Mean steps", "Left to chance"]]
    for name, score, has_rules in rows:
        if score is None:
            lines.append([name, "", "too long to try", "", "", ""])
            continue
        lines.append(
            [
                name,
                score.success_text() if with_goal else "",
                score.return_text(),
                f"{score.episodes:,}",
                with_margin(score.mean_steps, score.steps_margin) if with_steps else "",
                percent(score.fallback_share) if has_rules else "",
            ]
        )
    return table(without_empty_columns(lines))


def has_goal(declared: bool | None, *scores: Score | None, reached: bool = False) -> bool:
    """Return whether to speak of goals, or of returns alone.

    A world that does not say has a goal if it was reached: in one of the scores or, as `reached` says, elsewhere.
    """
    if declared is not None:
        return declared
    return reached or any(score and score.success_rate for score in scores)


def difference(ours: Sequence[Trial], theirs: Sequence[Trial]) -> tuple[float, float | None]:
    """Return the mean of our returns less theirs, and its margin, over the episodes that both played."""
    other = {_episode_of(trial): trial for trial in theirs}
    ours = [trial for trial in ours if _episode_of(trial) in other]
    theirs = [other[_episode_of(trial)] for trial in ours]

    def gain(trial: Trial) -> float:
        return round(trial.total - other[_episode_of(trial)].total, _DECIMALS)

    are_twins = list(map(_course, ours)) == list(map(_course, theirs))
    # Where returns vary and their difference does not, luck has come up and has dropped out.
    is_luck_seen = any(len({trial.total for trial in stratum}) > 1 for stratum in _strata(ours))
    unseen = 0.0 if are_twins or is_luck_seen else max(_unseen_return(ours), _unseen_return(theirs))
    return fmean(map(gain, ours)), _margin(ours, gain, unseen)


def luck_of(trials: Sequence[Trial]) -> float | None:
    """Return the part of the mean return's margin that more episodes would shrink."""
    return margin_of(_values(_strata(trials), lambda trial: trial.total), _unseen_return(trials))


def by_seed(trials: Sequence[Trial]) -> list[Score]:
    return [Score.of(group, seed) for seed, group in sorted(grouped(trials, lambda trial: trial.seed).items())]


def rank(result: Score | Trial) -> tuple[float, float]:
    """Order scores or trials from worst to best: solving beats failing, and then the higher return wins."""
    if isinstance(result, Trial):
        return result.success, result.total
    return result.success_rate, result.mean_return


def worst_of(scores: Sequence[Score]) -> Score:
    return min(scores, key=rank)


def grouped(trials: Sequence[AnyTrial], key: Callable[[AnyTrial], Key]) -> dict[Key, list[AnyTrial]]:
    groups: dict[Key, list[AnyTrial]] = {}
    for trial in trials:
        groups.setdefault(key(trial), []).append(trial)
    return groups


def _margin(trials: Sequence[Trial], value: Callable[[Trial], float], unseen: float) -> float | None:
    strata = _strata(trials)
    margin = margin_of(_values(strata, value), unseen)
    if margin is None or len(strata) == len(trials):  # As one sample, they already show how the seeds differ.
        return margin
    seeds = list(grouped(trials, lambda trial: trial.seed).values())
    return margin_over_seeds(list(map(fmean, _values(seeds, value))), margin)


def _strata(trials: Sequence[Trial]) -> list[list[Trial]]:
    return list(grouped(trials, lambda trial: (trial.name, trial.seed)).values())


def _values(groups: list[list[Trial]], value: Callable[[Trial], float]) -> list[list[float]]:
    return [list(map(value, group)) for group in groups]


def _unseen_return(trials: Sequence[Trial]) -> float:
    """Return how far off an outcome may be that has not come up: as far as losing all, or winning 1 for nothing."""
    return 0.0 if _are_alike(trials) else max(abs(trial.total) for trial in trials) or 1.0


def _are_alike(trials: Sequence[Trial]) -> bool:
    strata = _strata(trials)
    repeated_steps = sum(trial.steps for stratum in strata for trial in stratum[1:])
    return repeated_steps >= _STEPS_WITHOUT_CHANCE and all(len(set(map(_course, stratum))) == 1 for stratum in strata)


def _course(trial: Trial) -> tuple[int, int, float]:
    return trial.digest, trial.steps, trial.total


def _episode_of(trial: Trial) -> tuple[str, int, int]:
    return trial.name, trial.seed, trial.episode
