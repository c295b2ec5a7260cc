"""Learning from problems that are too large to list, and explaining a failure."""

from random import Random

import gymnasium
import minigrid  # noqa: F401  It registers its ids.
from support import IN_PROCESS, plain_clingo

from asprl import Episode, Outcome, State
from asprl.discovery.budget import Budget
from asprl.discovery.problems import ModelledProblem
from asprl.discovery.regions.planning import plan_from, shortened
from asprl.discovery.search import Search
from asprl.discovery.worlds.preparing import Prepared
from asprl.experiments.discovering.inventory import Inventory
from asprl.experiments.launch.resolving import named_world
from asprl.experiments.launch.services import Services
from asprl.listing import Limits, list_states


class Shoes(ModelledProblem):
    """Clean every shoe, with a brush or with polish. Polish ruins suede, and a brush ruins the others."""

    declares_goals = is_open_ended = True

    def __init__(self, count, seed, hides_suede=False):
        shoes = [f"s{number}" for number in range(count)]
        self.suede = set(Random(seed).sample(shoes, count // 2))
        fixed = [f"goal(clean({shoe}))" for shoe in shoes] + [f"suede({shoe})" for shoe in self.suede]
        self.ignored = frozenset(["suede"] * hides_suede)
        self.name = f"{count} shoes"
        self.start = self.state([f"dirty({shoe})" for shoe in shoes], frozenset(fixed))

    @staticmethod
    def state(facts, fixed):
        actions = [verb + fact[5:] for fact in sorted(facts) if "dirty" in fact for verb in ("brush", "polish")]
        return State(tuple(sorted(facts)), tuple(actions), fixed)

    def outcomes(self, state, action):
        verb, shoe = action[:-1].split("(")
        is_right = (verb == "brush") == (shoe in self.suede)
        facts = {*state.facts, f"clean({shoe})" if is_right else f"ruined({shoe})"} - {f"dirty({shoe})"}
        won = self.goals <= facts
        return [(1.0, Outcome(self.state(facts, state.fixed), -1, won, success=won))]


def found_for(problems, **options):
    return Search(Prepared(problems, **options), 0, Budget(), lambda *_: None).run()


def test_a_list_is_learnt_from_regions_alone():
    found = found_for([Shoes(count, count) for count in range(12, 16)], in_regions=True)
    assert found.solved == found.games and found.confusion is None
    larger = Shoes(40, 1)
    facts = ". ".join([*larger.start.all_facts(), *larger.start.actions])
    [matched] = plain_clingo(text=f"{found.program} {facts}. #show. #show A : cStateCovers(L,A), cState(L,1).")
    assert matched
    assert not any("ruined" in str(larger.outcomes(larger.start, action)) for action in matched)


def test_a_failure_shows_a_right_step_and_a_wrong_one_that_look_alike():
    problems = [Shoes(3, seed, hides_suede=True) for seed in range(3)]
    right, wrong, is_exact = found_for(problems).confusion
    assert is_exact and right.action[:5] == wrong.action[:5]
    for (state, action), ruins in (right, False), (wrong, True):
        problem = next(one for one in problems if one.start.fixed == state.fixed)
        assert ("ruined" in str(problem.outcomes(state, action))) == ruins


def test_a_world_that_can_only_be_played_gets_a_plan_that_works_and_a_small_region():
    name = "MiniGrid-UnlockPickup-v0"
    with Services(IN_PROCESS, named_world(name)) as services:
        inventory = Inventory(services, 0, print)
        inventory.read()
        problem = inventory.training[0]
        scout = problem.region_lister.scout
        plan = shortened(scout, plan_from(scout, problem.start, 100_000))
        region = problem.region()
    env = gymnasium.make(name)
    env.reset(seed=Episode(0, 1).entropy())
    rewards = [env.step(env.unwrapped.actions[step.action])[1] for step in plan]
    assert rewards[-1] > 0
    assert [step.action for step in plan if scout.is_exit(step)] == ["pickup", "toggle", "drop"]
    assert region.success.any() and region.leaves.any() and len(set(region.pair_state)) < 1500


def test_a_good_ending_is_not_taken_for_a_bad_one_with_the_same_facts():
    def model(state, action):
        return [(1.0, Outcome(State(("over",)), 0, True, success=action == "stop"))]

    graph = list_states([(1.0, State((), ("quit", "stop")))], model, Limits())
    assert graph.success[graph.outcome_state].tolist() == [False, True]
