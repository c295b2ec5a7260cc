"""Adds rules to an abstraction until it holds a policy that is nearly optimal.

First comes discovery's own search, whose list joins the program as one more abstract action. If return is still lost,
single rules such as `check` suggests follow. Those need no world that can be listed, and may read a memory.
"""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from random import Random

from asprl.abstraction_service.completion import complete
from asprl.agent.observation import Observation
from asprl.agent.policy import Policy
from asprl.discovery.budget import Budget, Stopped
from asprl.discovery.language.facts import defined_by, names_in
from asprl.discovery.problems import Problem
from asprl.discovery.search import Found, Search
from asprl.discovery.worlds.given import Given
from asprl.discovery.worlds.preparing import prepare
from asprl.discovery.writing.additions import AddedRules
from asprl.environment.problem_sets import Member
from asprl.errors import AsprlError
from asprl.experiments.diagnosis.judge import Assessment, Judge, tolerance
from asprl.experiments.diagnosis.splits import find_splits, helpers_of, is_gutter
from asprl.experiments.diagnosis.verdict import judge_for, quick_policy
from asprl.experiments.evaluation.scorer import score
from asprl.experiments.evaluation.scores import Score, difference
from asprl.experiments.evaluation.trials import Recording, Trial
from asprl.experiments.launch.services import Services
from asprl.experiments.mending.drafts import MendedProgram
from asprl.experiments.mending.following import Advised, always_advised, fitted
from asprl.experiments.runs.policies import SeedPolicy
from asprl.experiments.task import Task
from asprl.programs import without_origins

_JUDGED_EPISODES = 30
_JUDGE_WORK = 200_000
"""Bounds the judge's searches for plans, in a world that it cannot list."""
_SEARCH_SHARE = 0.9
"""Of the time that is left, so that a list can still be tried if its search is cut short."""
_COMPARED_STEPS = 5000
_COMPARED_PROBLEMS = 8
"""A list and the policy before it are compared on no more, since failing episodes are long."""
_NEGLIGIBLE = 0.0005
"""A gain or a loss of this share of the return is worth no rule."""
_MOST_LINES = 14
_CANDIDATES = 4
"""For each line. They come in the order of their promise, which the returns seldom overturn."""
_PATIENCE = 3
"""Lines in a row that gain nothing, before it gives up. Some pay only together with later ones."""


@dataclass(frozen=True)
class Remedy:
    """A program with its policy."""

    draft: MendedProgram
    policy: Policy
    judged: Assessment | None = None


@dataclass(frozen=True)
class Material:
    """What the search learns from. `services` plays the problems, and `members` are they if they are of a set."""

    problems: Sequence[Problem]
    members: Sequence[Member]
    given: list[Given]
    services: Services


class Mender:
    """Mends the task's abstraction. The budget can stop it on any line, so each attribute is only replaced whole."""

    def __init__(
        self, task: Task, budget: Budget, say: Callable[[str], None], note: Callable[[str, Found], None]
    ) -> None:
        self.first = Remedy(MendedProgram(without_origins(task.abstraction or "")), Policy({}))
        """The program as it was, but for its completions."""
        self.best = self.first
        self.judge: Judge | None = None
        self.totals: dict[int, float] = {}
        """The exact return with only so many of the best version's rules, as far as there was time to find it."""
        self.ending = "done"
        self._task = task
        self._seed = task.settings.seed or 0
        self._budget = budget
        self._say = say
        self._note = note
        self._learnt = SeedPolicy(self._seed, 1, Policy({}), {})
        self._untried: Search | None = None
        """A search whose list has not yet been tried in the program."""

    def run(self, material: Material) -> None:
        """Mend until nothing more can be gained, or the budget ends it."""
        try:
            self._budget.run(lambda: self._mend(material))
        except Stopped as stop:
            self.ending = stop.reason
            try:
                self._budget.finish(lambda: self._try_list(material.members))
            except Stopped:
                self._take_list_if_it_solves_all()

    def _mend(self, material: Material) -> None:
        with Services(world=self._task.world) as services:
            self._say("trying the abstraction as it is")
            self._completing(lambda: self._learn(services))
            # A judge is dear for a set of problems, and of use there only if the search fails.
            if len(material.members) < 2:
                judge = self._judge(services)
                if judge.knows_optimum and self._loses_at_most(_negligible(judge), judge):
                    return
            if not self._search_for_lists(material, services):
                self._add_lines(self._judge(services), services)
            self._work_out_totals()

    def _completing(self, work: Callable[[], None]) -> None:
        """Do some work on the program. If it meets a state with no action, give such states one, and start again."""
        try:
            work()
        except AsprlError as error:
            completed = self.first.draft.with_some_action()
            if error.code != "no_action" or completed is self.first.draft:
                raise
            self._set_first(Remedy(completed, self.first.policy))
            work()

    def _learn(self, services: Services) -> None:
        self._learnt = quick_policy(self._task_of(self.first.draft), services)
        if any(map(is_gutter, self._learnt.policy.labels)):
            self._set_first(Remedy(self.first.draft.without_gutter(), Policy({})))
            self._learnt = quick_policy(self._task_of(self.first.draft), services)
        self._set_first(Remedy(self.first.draft, self._learnt.policy))

    def _judge(self, services: Services) -> Judge:
        """Return the judge. Making it also finds the best policy over the program as it was."""

        def make() -> None:
            draft = self.first.draft
            judge = judge_for(self._task_of(draft), services, self._learnt, _JUDGED_EPISODES, _JUDGE_WORK)
            judged = judge.best(draft.text, [judge.assess(draft.text, self.first.policy)])
            self._set_first(Remedy(draft, judged.policy, judged))
            self.judge = judge

        if self.judge is None:
            self._completing(make)
        assert self.judge
        return self.judge

    def _set_first(self, version: Remedy) -> None:
        if self.best is self.first:
            self.best = version
        self.first = version

    def _search_for_lists(self, material: Material, services: Services) -> bool:
        """Search without the program's helpers, which may be what is wrong with it, and then if need be with them.

        Return whether that is enough. Lines that are fitted to small problems would spoil a list that carries over.
        """
        program = complete(self.first.draft.text)
        own = Given(program.program.text, helpers_of(program), is_host=True)
        attempts = [material.given]
        if own.shown and not program.remembers:
            attempts.append([*material.given, own])
        for given in attempts:
            found = self._search(material, given)
            if found is None:
                break
            self._try_list(material.members)
            if material.members and found.solved == found.games:
                return True
            judge = self._judge(services)
            if self._loses_at_most(tolerance(judge.optimum), judge):
                return True
            if found.ending != "done":
                break
        return False

    def _work_out_totals(self) -> None:
        judge = self.judge
        if judge and judge.knows_optimum:
            self._assessed(judge)
            draft = self.best.draft
            for count in range(len(draft.completions) + 1, len(draft.rules)):
                self.totals[count] = judge.best(draft.first(count).text).total

    def _search(self, material: Material, given: list[Given]) -> Found | None:
        """Return None if the world is too large to list, or the helpers do not follow from the state alone."""
        budget = copy(self._budget)
        budget.seconds = budget.elapsed + _SEARCH_SHARE * (budget.seconds - budget.elapsed)
        self._say("looking for rules" + (" that use the program's helpers" if given != material.given else ""))
        solver = material.services.solver()
        try:
            world = prepare(material.problems, given, solver, Random(self._seed), host=self.first.draft.text)
            self._untried = Search(world, self._seed, budget, self._note)
            found = self._untried.run()
        except Stopped:
            return None
        except AsprlError as error:
            if error.code != "bad_program" or not any(one.is_host for one in given):
                raise
            return None
        if found.ending in ("time", "memory"):
            self.ending = found.ending
        return found if found.games else None

    def _try_list(self, members: Sequence[Member]) -> None:
        """Take the last search's list, without the rules that the program already has, if that does better."""
        search = self._untried
        if search is None or not search.found.rules:
            return
        self._say("trying the rules in the program")
        advice = self._advice_of(search)
        draft = replace(self.first.draft, advice=advice)
        compared = members[::-1][:: 1 + len(members) // _COMPARED_PROBLEMS]
        # The search's own services may have been stopped in the middle of a step.
        with Services(world=self._task.world) as services:
            _, advised = self._play(Remedy(draft, Advised(self.first.policy, advice.action)), members, services)
            if any(is_gutter(seen.view.label) for seen in advised):
                draft = draft.without_gutter().with_some_action()
                _, advised = self._play(Remedy(draft, Advised(self.first.policy, advice.action)), members, services)
            theirs, strayed = self._play(self.best, compared, services)
            kept, policy = fitted(advice, draft.text, [*strayed, *advised], self.first.policy, services.solver())
            version = Remedy(replace(draft, advice=advice.only(kept) if kept else None), policy)
            ours, _ = self._play(version, compared, services)
        if _is_better(ours, theirs, bool(members)):
            self.best = version
        self._untried = None

    def _take_list_if_it_solves_all(self) -> None:
        """With no time to try the last search's list in the program, go by what the search saw of it."""
        search = self._untried
        if search and search.found.rules and search.found.wants_success and search.found.solved == search.found.games:
            advice = self._advice_of(search)
            draft = replace(self.first.draft, advice=advice)
            self.best = Remedy(draft, always_advised(self.first.policy, advice.action))

    def _advice_of(self, search: Search) -> AddedRules:
        covers = complete(self.first.draft.text).names.covers
        return AddedRules(search.found.rules, search.words, search.world, covers)

    def _play(
        self, version: Remedy, members: Sequence[Member], services: Services
    ) -> tuple[list[Trial], list[Observation]]:
        """Return a version's trials, and the states that it met."""
        met: list[Observation] = []

        def watch(recording: Recording) -> None:
            met.extend(step.seen for step in recording.steps)

        task = self._task_of(version.draft)
        policies = [SeedPolicy(self._seed, 1, version.policy, {})]
        scored = score(
            services, task, policies, _COMPARED_STEPS, members=members, least=1, keep_steps=True, watch=watch
        )
        return scored.trials, met

    def _add_lines(self, judge: Judge, services: Services) -> None:
        """Add the line that gains most, again and again. Then drop those that make no difference."""
        draft = self.best.draft
        judged = self._assessed(judge)
        stalled = 0
        while stalled <= _PATIENCE and len(draft.lines) < _MOST_LINES:
            if self._loses_at_most(_negligible(judge), judge):
                break
            splits = find_splits(draft.text, judged.examples, judged.policy, services.solver(), _CANDIDATES)
            drafts = [replace(draft, lines=(*draft.lines, split.rule)) for split in splits]
            tried = [(each, judge.best(each.text)) for each in drafts]
            if not tried:
                break
            least = max(each.total - each.margin / 4 for _, each in tried) - _negligible(judge)
            draft, judged = next((each, result) for each, result in tried if result.total >= least)
            stalled += 1
            if judged.total > self._assessed(judge).total + judged.margin / 4 + _negligible(judge):
                stalled = 0
                self.best = Remedy(draft, judged.policy, judged)
                self._say(f"the return is {judged.total:.4g} with {draft.lines[-1]}")
        self._drop_idle(judge)

    def _drop_idle(self, judge: Judge) -> None:
        """Drop each line that makes no difference, and the list if the lines have made it needless."""
        for line in self.best.draft.lines:
            others = tuple([other for other in self.best.draft.lines if other != line])
            self._keep_if_as_good(replace(self.best.draft, lines=others), line, judge)
        draft = self.best.draft
        if draft.advice and draft.lines:
            self._keep_if_as_good(replace(draft, advice=None), draft.advice.text, judge)

    def _keep_if_as_good(self, draft: MendedProgram, dropped: str, judge: Judge) -> None:
        helpers = defined_by(dropped) - names_in(complete(self.first.draft.text).program.text)
        if helpers & names_in(" ".join(draft.lines)):
            return
        judged = judge.best(draft.text)
        if judged.total > self._assessed(judge).total - _negligible(judge) / 4:
            self.best = Remedy(draft, judged.policy, judged)

    def _assessed(self, judge: Judge) -> Assessment:
        """Return the judge's assessment of the best version."""
        judged = self.best.judged
        if judged is None:
            judged = judge.assess(self.best.draft.text, self.best.policy)
            self.best = replace(self.best, judged=judged)
        return judged

    def _loses_at_most(self, loss: float, judge: Judge) -> bool:
        """Return whether the judge can show no greater loss for the best version."""
        judged = self._assessed(judge)
        return not judge.is_blind and judge.optimum - judged.total <= max(loss, judged.margin)

    def _task_of(self, draft: MendedProgram) -> Task:
        return replace(self._task, abstraction=draft.text)


def _negligible(judge: Judge) -> float:
    return max(_NEGLIGIBLE * abs(judge.optimum), 1e-9)


def _is_better(ours: Sequence[Trial], theirs: Sequence[Trial], is_set: bool) -> bool:
    """Return whether our trials reach the goal more often, or gain more return, than luck would explain.

    The few problems of a set differ too much for a margin to show anything, so there any real gain will do.
    """
    before = Score.of(theirs)
    gain, margin = difference(ours, theirs)
    more_successes = Score.of(ours).success_rate - before.success_rate
    if is_set:
        return more_successes > 0 or gain > tolerance(before.mean_return)
    return more_successes > (before.success_margin or 0) or gain > (margin or 0) + _NEGLIGIBLE * abs(before.mean_return)
