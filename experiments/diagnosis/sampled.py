"""Judging policies on a sample of episodes, each of which is searched for its best actions."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from random import Random
from statistics import fmean, median, stdev

from asprl.agent.choices import any_of, draw
from asprl.agent.constraints import Guard
from asprl.agent.loop import Driver, Player
from asprl.agent.observation import Observation
from asprl.agent.policy import Policy
from asprl.environment.exploring import Explored, explore
from asprl.errors import counted
from asprl.experiments.diagnosis.judge import Assessment, Example, imitating, least_regret
from asprl.experiments.launch.services import Services
from asprl.experiments.task import Task
from asprl.records import Episode

_LEAST_EPISODES = 3
_STEPS_PER_SEARCH = 40_000
_LONGEST_WALK = 2000
_REPEATS = 3
_REPEATED_STEPS = 3000
"""Episodes are played again, with other random choices, while all walks together are shorter than this."""
_WORST_REGRET = 10
"""In units of a usual one. The search may have stopped short, so a larger regret says little."""


@dataclass
class _Walk:
    episode: int
    steps: list[tuple[Observation, str]] = field(default_factory=list)
    total: float = 0.0


Choose = Callable[[int, Observation, Random], str]
"""From an episode's place in the sample, and an observation, to a concrete action."""


class SampledJudge:
    def __init__(
        self, task: Task, services: Services, policy: Policy, first: Episode, episodes: int, steps: int, seconds: float
    ) -> None:
        """Search up to `episodes` trials from `first` on, while `steps` and `seconds` last. `policy` gives a start."""
        self._driver = lru_cache(maxsize=2)(lambda text: self._new_driver(replace(task, abstraction=text), services))
        self._episodes: list[Episode] = []
        self._explored: list[Explored] = []
        world, deadline = services.open(task.settings.max_steps), time.monotonic() + seconds
        while len(self._episodes) < _LEAST_EPISODES or (
            len(self._episodes) < episodes and steps > 0 and time.monotonic() < deadline
        ):
            number = len(self._episodes)
            self._episodes.append(Episode(first.seed, first.number, first.trial + number))
            [walk] = self._walks(task.abstraction, _following(policy), [number], 0)
            found = explore(world, self._episodes[-1], [[action for _, action in walk.steps]], _STEPS_PER_SEARCH)
            self._explored.append(found)
            steps -= found.steps
        regrets = [r for each in self._explored for known in each.regrets.values() for r in known.values() if r > 0]
        self._cap = _WORST_REGRET * median(regrets or [1.0])
        self._fallback = policy
        self._optimal_walks = lru_cache(maxsize=2)(self._walk_optimally)
        self._optima = _mean_totals(self._optimal_walks(task.abstraction))
        self.optimum = fmean(self._optima)
        self.is_complete = all(each.complete for each in self._explored)
        self.is_blind = not self.is_complete and not any(each.success for each in self._explored)
        self.method = f"from {counted(len(self._episodes), 'sampled episode')}"
        if any(each.lucky for each in self._explored):
            self.method += ". The optimum is that of a search, which may count on luck or on what is hidden"
        elif not self.is_complete:
            self.method += ". The optimum is the best that a search found, so the true one may be higher"

    def assess(self, text: str | None, policy: Policy, guard: Guard | None = None) -> Assessment:
        walks = self._repeated(text, _following(policy, guard))
        totals = _mean_totals(walks)
        losses = [optimum - total for optimum, total in zip(self._optima, totals, strict=True)]
        regrets, visits = defaultdict[str, float](float), Counter[str]()
        for walk in walks:
            known = self._explored[walk.episode].regrets
            for seen, action in walk.steps:
                visits[seen.view.label] += 1
                regrets[seen.view.label] += min(known.get(seen.world_state, {}).get(action, 0.0), self._cap)
        # The regrets say where return is lost, and the real returns how much.
        shares = regrets if any(regrets.values()) else visits
        lost = {label: max(0.0, fmean(losses)) * shares[label] / sum(shares.values()) for label in visits}
        margin = _students_t(len(losses)) * stdev(losses) / len(losses) ** 0.5
        examples = self._examples(self._optimal_walks(text)) + self._examples(walks)
        met = {label: count / len(walks) for label, count in visits.items()}
        return Assessment(policy, fmean(totals), margin, lost, met, examples)

    def best(self, text: str | None, known: Sequence[Assessment] = ()) -> Assessment:
        """Each round learns from the states that the last policy strayed into."""
        found, examples = list(known), self._examples(self._optimal_walks(text))
        examples += [example for each in known for example in each.examples]
        for sharpness in (None, None, 3.0, 1.0):
            if not examples or (found and max(each.total for each in found) >= self.optimum - 1e-9):
                break
            policy = least_regret(examples) if sharpness is None else imitating(examples, sharpness)
            found.append(self.assess(text, policy))
            examples += found[-1].examples
        return max(found or [self.assess(text, Policy({}))], key=lambda each: each.total)

    @staticmethod
    def _new_driver(task: Task, services: Services) -> Driver:
        return services.driver(replace(task, constraints=None))

    def _walk_optimally(self, text: str | None) -> list[_Walk]:
        otherwise = _following(self._fallback)

        def choose(episode: int, seen: Observation, rng: Random) -> str:
            known = self._explored[episode].regrets.get(seen.world_state, {})
            best = [action for action, regret in known.items() if regret <= 0]
            return any_of(best, rng) if best else otherwise(episode, seen, rng)

        return self._repeated(text, choose)

    def _repeated(self, text: str | None, choose: Choose) -> list[_Walk]:
        walks: list[_Walk] = []
        for repeat in range(_REPEATS):
            if sum(len(walk.steps) for walk in walks) < _REPEATED_STEPS:
                walks += self._walks(text, choose, range(len(self._episodes)), repeat)
        return walks

    def _walks(self, text: str | None, choose: Choose, episodes: Sequence[int], repeat: int) -> list[_Walk]:
        walks = [_Walk(episode) for episode in episodes]

        def player() -> Player:
            for walk in walks:
                rng = Random(self._episodes[walk.episode].entropy(purpose=1) * _REPEATS + repeat)
                outcome, seen = yield self._episodes[walk.episode]
                while seen is not None and not outcome.truncated and len(walk.steps) < _LONGEST_WALK:
                    walk.steps.append((seen, choose(walk.episode, seen, rng)))
                    outcome, seen = yield walk.steps[-1][1]
                    walk.total += outcome.reward

        self._driver(text).drive([player()])
        return walks

    def _examples(self, walks: list[_Walk]) -> list[Example]:
        """A state counts once in a walk, however often a loop comes back to it."""
        counts = Counter((walk.episode, state) for walk in walks for state in {s.state: 0 for s, _ in walk.steps})
        observations = {seen.state: seen for walk in walks for seen, _ in walk.steps}
        examples = []
        for (episode, state), count in counts.items():
            seen = observations[state]
            known = self._explored[episode].regrets.get(seen.world_state, {})
            if len(known) == len(state.actions) and (any(known.values()) or len(known) == 1):
                regrets = {action: min(regret, self._cap) for action, regret in known.items()}
                examples.append(Example(seen, count / len(walks), regrets))
        return examples


def _following(policy: Policy, guard: Guard | None = None) -> Choose:
    def choose(episode: int, seen: Observation, rng: Random) -> str:
        offered = (guard.restrict(seen) if guard else seen).view.actions
        return any_of(offered[draw(policy.probabilities(seen.row, offered), rng)], rng)

    return choose


def _mean_totals(walks: list[_Walk]) -> list[float]:
    totals = defaultdict(list)
    for walk in walks:
        totals[walk.episode].append(walk.total)
    return list(map(fmean, totals.values()))


def _students_t(count: int) -> float:
    """Approximate the factor of a 95% interval around the mean of so many values."""
    return 1.96 + 2.4 / (count - 1) + 4.5 / (count - 1) ** 2
