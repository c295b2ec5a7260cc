"""Judging policies on a few episodes of a large world, each of which is searched for its best actions.

That shows where return may be lost, but it bounds neither the optimum nor what the abstraction can hold.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from random import Random
from statistics import fmean, median
from typing import NamedTuple

from msgspec.structs import replace as replace_fields

from asprl.agent.choices import any_of
from asprl.agent.constraints import Guard
from asprl.agent.loop import Driver
from asprl.agent.observation import Observation
from asprl.agent.policy import Policy
from asprl.errors import counted
from asprl.experiments.diagnosis.judge import Assessment, RegretExample, Verdict, imitating, least_regret, work_of
from asprl.experiments.diagnosis.searching import Regrets, Searched, search
from asprl.experiments.evaluation.margins import margin_of
from asprl.experiments.evaluation.trials import Recording, play
from asprl.experiments.launch.services import Services
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.memory import Memory

_LEAST_EPISODES = 3
_WORK_PER_SEARCH = 40_000
_LONGEST_EPISODE = 2000
_WORST_REGRET = 10
"""In units of a usual one. The search may have stopped short, so a larger regret says little."""


class _Walk(NamedTuple):
    """How one of the sampled episodes was played."""

    total: float
    steps: list[tuple[Observation, str]]


class _FoundPlan(Policy):
    """Takes the best actions that a search found. It is played without an abstraction."""

    def __init__(self, regrets: Regrets) -> None:
        super().__init__({})
        self._regrets = regrets
        self.is_lost = False
        """Whether it has come to a state that the search did not look into."""

    def choose(self, seen: Observation, rng: Random) -> str:
        best = [action for action, regret in self._regrets.get(seen.state, {}).items() if regret <= 0]
        self.is_lost |= not best
        return any_of(best or seen.state.actions, rng)


class SampledJudge:
    knows_optimum = False

    def __init__(
        self, task: Task, services: Services, learnt: SeedPolicy, episodes: int, work: int, obstacle: str
    ) -> None:
        """Search up to `episodes` trials while `work` lasts. `obstacle` says why no better judge could be had."""
        is_cut = task.environment.max_steps > _LONGEST_EPISODE
        if is_cut:
            task = replace(task, settings=replace_fields(task.settings, max_steps=_LONGEST_EPISODE))
        self._services = services
        self._task = task
        self._learnt = learnt
        self._obstacle = obstacle
        self._driver = lru_cache(maxsize=3)(
            lambda text: services.driver(replace(task, abstraction=text, constraints=None))
        )
        self._searches: list[Searched] = []
        self._plans: list[_Walk] = []
        self._search_trials(episodes, work)
        regrets = [r for each in self._searches for known in each.regrets.values() for r in known.values() if r > 0]
        self._cap = _WORST_REGRET * median(regrets or [1.0])
        self._planned_examples = lru_cache(maxsize=2)(self._examples_of_plans)
        self.optimum = fmean(plan.total for plan in self._plans)
        self._is_complete = all(each.is_complete for each in self._searches)
        self._has_chance = any(each.has_chance for each in self._searches)
        has_success = any(each.has_success for each in self._searches)
        self.is_blind = bool(task.environment.has_goal) and not has_success and not self._is_complete
        within = f", within {_LONGEST_EPISODE:,} steps" if is_cut else ""
        self.method = f"from {counted(len(self._plans), 'sampled episode')}{within}"
        if self._has_chance:
            self.method += ". The search knows each episode's luck, as no policy can, so its lead is no loss"
        elif self._is_complete:
            self.method += ", which are too few to show a rare case"
        else:
            self.method += ". The search did not finish, and may have missed better plans or counted on luck"

    def assess(self, text: str | None, policy: Policy, guard: Guard | None = None) -> Assessment:
        driver = self._driver(text)
        if guard:
            driver = replace(driver, constraints=self._services.constraints(self._task))
        walks = self._walks(driver, policy, range(1, len(self._plans) + 1))
        totals = [walk.total for walk in walks]
        losses = [plan.total - total for plan, total in zip(self._plans, totals, strict=True)]
        regrets: dict[str, float] = defaultdict(float)
        visits: dict[str, float] = defaultdict(float)
        for walk, searched in zip(walks, self._searches, strict=True):
            for seen, action in walk.steps:
                regret = searched.regrets.get(seen.world_state, {}).get(action, 0.0)
                regrets[seen.view.label] += min(regret, self._cap)
                visits[seen.view.label] += 1 / len(walks)
        # The regrets say where return is lost, and the real returns how much.
        shares = regrets if any(regrets.values()) else visits
        lost = {label: max(0.0, fmean(losses)) * shares[label] / sum(shares.values()) for label in visits}
        examples = self._planned_examples(text) + self._examples([[seen for seen, _ in walk.steps] for walk in walks])
        return Assessment(policy, fmean(totals), _margin(losses), lost, dict(visits), examples, _margin(totals))

    def best(self, text: str | None, known: Sequence[Assessment] = ()) -> Assessment:
        """Each round learns from the states that the last policy strayed into."""
        found = list(known)
        examples = self._planned_examples(text) + [example for each in known for example in each.examples]
        for sharpness in (None, None, 3.0, 1.0):
            if not examples or (found and max(each.total for each in found) >= self.optimum - 1e-9):
                break
            policy = least_regret(examples) if sharpness is None else imitating(examples, sharpness)
            found.append(self.assess(text, policy))
            examples += found[-1].examples
        return max(found or [self.assess(text, Policy({}))], key=lambda each: each.total)

    def verdict(self, text: str | None, policy: Policy, guard: Guard | None) -> Verdict:
        learnt = self.assess(text, policy, guard)
        best = self.best(text, [learnt])
        margin = _margin([plan.total for plan in self._plans])
        verdict = Verdict(self.method, "partial", self.optimum, best, learnt, margin)
        if self.is_blind and not self._has_chance:
            verdict = verdict._replace(search="no goal")
            return verdict.undecided("Neither a policy nor a search reached a goal. A smaller world would decide it.")
        return verdict._replace(search="lucky" if self._has_chance else "partial").undecided(self._obstacle)

    def _search_trials(self, episodes: int, work: int) -> None:
        """The learnt policy shows each search a way, and stands in where the search finds no better."""
        world = self._services.open(self._task.settings.max_steps)
        each = min(_WORK_PER_SEARCH, work // (2 * _LEAST_EPISODES))
        for number in range(1, episodes + 1):
            if number > _LEAST_EPISODES and work < each:
                break
            trial = range(number, number + 1)
            [learnt] = self._walks(self._driver(self._task.abstraction), self._learnt.policy, trial)
            episode = Recording(self._learnt, number).which
            searched = search(world, episode, [action for _, action in learnt.steps], each)
            planned = self._walks(self._driver(None), _FoundPlan(searched.regrets), trial)
            self._searches.append(searched)
            self._plans.append(max([*planned, learnt], key=lambda walk: walk.total))
            work -= searched.work + sum(work_of(seen.state) for seen, _ in learnt.steps)

    def _walks(self, driver: Driver, policy: Policy, trials: range) -> list[_Walk]:
        """Play a policy. A plan that loses its way is given up, and has no walk."""
        walks: dict[int, _Walk] = {}

        def keep(recording: Recording) -> None:
            walks[recording.number] = _Walk(recording.total, [(step.seen, step.concrete) for step in recording.steps])

        stop = (lambda: policy.is_lost) if isinstance(policy, _FoundPlan) else None
        play(driver, [self._learnt._replace(policy=policy)], trials, keep_steps=True, stop=stop, watch=keep)
        return [walks[number] for number in sorted(walks)]

    def _examples_of_plans(self, text: str | None) -> list[RegretExample]:
        """Return the states along the plans, as an abstraction sees them."""
        observer = self._driver(text).observer
        episodes = []
        for plan in self._plans:
            memory = Memory()
            episode: list[Observation] = []
            for seen, action in plan.steps:
                episode += observer.observe([memory.recall(seen.world_state)])
                memory.update(episode[-1].view, action)
            episodes.append(episode)
        return self._examples(episodes)

    def _examples(self, episodes: list[list[Observation]]) -> list[RegretExample]:
        """A state counts once in an episode, however often a loop comes back to it."""
        examples = []
        for episode, searched in zip(episodes, self._searches, strict=True):
            for seen in {seen.state: seen for seen in episode}.values():
                known = searched.regrets.get(seen.world_state, {})
                if len(known) == len(seen.state.actions) and (any(known.values()) or len(known) == 1):
                    regrets = {action: min(regret, self._cap) for action, regret in known.items()}
                    examples.append(RegretExample(seen, 1 / len(episodes), regrets))
        return examples


def _margin(values: Sequence[float]) -> float:
    return margin_of([values]) or 0.0
