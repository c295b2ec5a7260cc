"""Induction, coaching, refining and cutting, each on its own."""

from itertools import product
from random import Random

import numpy as np
import pytest

from asprl import Outcome, State
from asprl.discovery.budget import Budget
from asprl.discovery.coaching.coach import Coach
from asprl.discovery.coaching.pupil import Pupil
from asprl.discovery.conditions.candidates import conditions_for
from asprl.discovery.conditions.goals import Unmet
from asprl.discovery.examples.cutting import Cutter
from asprl.discovery.examples.example import example_of
from asprl.discovery.examples.graphs import Graph
from asprl.discovery.induction import Induction
from asprl.discovery.language.facts import read
from asprl.discovery.language.joins import Join
from asprl.discovery.language.relations import Literal, Predicate, Rule, relations_of
from asprl.discovery.playing.judging import Games, RolloutPrices
from asprl.discovery.playing.rollouts import Player
from asprl.discovery.playing.workers import Workers
from asprl.discovery.problems import ModelledProblem
from asprl.discovery.refining.advice import options_among
from asprl.discovery.refining.editing import plainer_helpers
from asprl.discovery.refining.refiner import Refiner
from asprl.discovery.refining.repairs import Repairer
from asprl.discovery.tuning import TUNING
from asprl.discovery.worlds.effects import Hints, model_of

WASH, BLAST, SOIL = (Predicate(f"{name}({{}})", 1) for name in ("wash", "blast", "soil"))
FRAGILE = Literal(Predicate("fragile({})", 1), (0,))


class Plates(ModelledProblem):
    """Clean all plates. Blasting breaks a fragile one, and soiling undoes the work."""

    can_be_cut = declares_goals = is_open_ended = True

    def __init__(self, facts, fixed, wash=2, blast=1, soil=1):
        self.costs = {"wash": wash, "blast": blast, "soil": soil}
        self.start = self.state(facts, frozenset(fixed))

    @classmethod
    def of(cls, sturdy, fragile, **costs):
        plates = [f"p{number}" for number in range(sturdy + fragile)]
        fixed = [*(f"goal(clean({p}))" for p in plates), *(f"fragile({p})" for p in plates[sturdy:])]
        return cls([f"dirty({plate})" for plate in plates], fixed, **costs)

    @staticmethod
    def state(facts, fixed):
        verbs = {"dirty": ["wash", "blast"], "clean": ["soil"]}
        actions = [f"{verb}{fact[5:]}" for fact in sorted(facts) for verb in verbs[fact[:5]]]
        return State(tuple(sorted(facts)), tuple(actions), fixed)

    def outcomes(self, state, action):
        verb, [plate] = action.partition("(")[0], read(action)[1]
        facts = set(state.facts) - {f"dirty({plate})", f"clean({plate})"}
        if verb != "blast" or f"fragile({plate})" not in state.fixed:
            facts.add(f"dirty({plate})" if verb == "soil" else f"clean({plate})")
        won = all(fact[5:-1] in facts for fact in state.fixed if fact.startswith("goal"))
        return [(1.0, Outcome(self.state(facts, state.fixed), -self.costs[verb], won, success=won))]

    def variant(self, facts, fixed):
        return Plates(facts, fixed, **self.costs)


def graph_of(problems):
    return Graph([example_of(problem, problem.listing(1000)) for problem in problems])


def induced(problems, earlier=()):
    graph = graph_of(problems)
    conditions = conditions_for(graph, model_of([], Hints()))
    return Induction(graph, graph, conditions, TUNING.preferences[1]).learn(earlier)


def refined(rules, problems):
    graph = graph_of(problems)
    with Workers(problems, Budget()) as workers:
        games = Games(workers, problems, 20, RolloutPrices(0.0, 1.0))
        refiner = Refiner(games.play(rules), graph, games, games, lambda played: None)
        refiner.refine(options_among(conditions_for(graph, model_of([], Hints()))))
        refiner.tidy()
    return refiner.best.rules


def returns(rules, problem):
    rollouts = [Player(problem).play(rules, trial) for trial in range(5)]
    return {rollout.total if rollout.success else None for rollout in rollouts}


def test_induction_avoids_dead_ends_and_loops_and_takes_the_cheap_way():
    rules = induced([Plates.of(2, 1), Plates.of(1, 2)])
    assert returns(rules, Plates.of(10, 7)) == {-(10 + 2 * 7)}


@pytest.mark.parametrize("soil", [0, 1])
def test_a_free_action_is_preferred_but_a_free_loop_is_no_plan(soil):
    costs = {"wash": 1, "blast": 0, "soil": soil}
    rules = induced([Plates.of(2, 1, **costs), Plates.of(1, 2, **costs)])
    assert returns(rules, Plates.of(10, 7, **costs)) == {-7}


@pytest.mark.parametrize(("wash", "blast"), [(1, 9), (9, 1)])
def test_the_cost_of_a_plans_last_step_counts(wash, blast):
    rules = induced([Plates.of(1, 0, wash=wash, blast=blast)])
    assert returns(rules, Plates.of(4, 0, wash=wash, blast=blast)) == {-4}


def test_induction_keeps_the_safe_rules_of_an_earlier_list_and_narrows_the_others():
    problems = [Plates.of(2, 1), Plates.of(1, 2)]
    assert induced(problems, (Rule(WASH),)) == (Rule(WASH),)
    assert induced(problems, (Rule(BLAST), Rule(SOIL), Rule(WASH))) == (Rule(BLAST, (FRAGILE.negated(),)), Rule(WASH))


@pytest.mark.parametrize(
    ("rules", "steps", "helped"),
    [
        ((), 3, 3),
        ((Rule(WASH),), 3, 0),
        ((Rule(BLAST, (FRAGILE.negated(),)),), 3, 1),
        ((Rule(BLAST),), 3, 1),  # The coach washes the fragile plate first.
        ((Rule(SOIL), Rule(WASH)), 3, 2),
    ],
)
def test_the_coach_helps_only_where_a_list_has_no_rule_or_may_go_wrong(rules, steps, helped):
    coached = Coach(graph_of([Plates.of(2, 1, wash=1)])).coached(rules)
    assert coached.distances[0] == steps + helped * TUNING.help_price
    assert coached.visits.sum() == pytest.approx(steps)
    assert coached.visits[coached.is_helped].sum() == pytest.approx(helped)


@pytest.mark.parametrize("earlier", [(), (Rule(BLAST),), (Rule(SOIL), Rule(WASH))])
def test_a_pupil_learns_to_do_without_the_coach(earlier):
    examples = graph_of([Plates.of(2, 2), Plates.of(1, 3)]).examples
    rules = Pupil(examples, model_of([], Hints()), False, 0.3, Random(0)).learn(earlier)
    assert None not in returns(rules, Plates.of(10, 7)) and len(rules) <= 2


def test_a_helper_keeps_what_ties_it_to_a_goal():
    unmet = Unmet.of([0], [Literal(Predicate("goal(clean({}))", 1), (0,))], name="unmet_clean")
    wanted = Join.of([0], [Literal(Predicate("on({},{})", 2), (0, 1)), Literal(unmet, (1,)), FRAGILE])
    plainer = list(plainer_helpers((Rule(WASH, (Literal(wanted, (0,)),)),)))
    assert [(unmet in relations_of(rules), FRAGILE.relation in relations_of(rules)) for rules in plainer] == [
        (True, False)
    ]


def test_a_list_that_goes_in_circles_fails_at_once():
    rollout = Player(Plates.of(30, 1)).play((Rule(SOIL), Rule(WASH, (FRAGILE,))), 0)
    assert not rollout.success and len(rollout.fired) < 20


def test_refining_drops_what_is_idle_and_keeps_what_prevents_failure():
    careful = Rule(BLAST, (FRAGILE.negated(),))
    rules = (careful, Rule(WASH, (FRAGILE,)), Rule(SOIL))
    assert refined(rules, [Plates.of(2, 1), Plates.of(1, 2)]) == (careful, Rule(WASH))


def test_refining_adds_a_rule_that_makes_plans_cheaper():
    rules = refined((Rule(WASH),), [Plates.of(3, 1), Plates.of(2, 2)])
    assert returns(rules, Plates.of(10, 7)) == {-(10 + 2 * 7)}


def test_a_list_that_no_small_problem_faults_is_repaired_where_a_large_one_ends():
    graph, large = graph_of([Plates.of(2, 0)]), Plates.of(20, 20)
    rules = (Rule(BLAST, (FRAGILE.negated(),)), Rule(WASH, (FRAGILE.negated(),)))
    repairer = Repairer(graph, conditions_for(graph, model_of([], Hints())))
    with Workers([large], Budget()) as workers:
        games = Games(workers, [large], 2, RolloutPrices(0.0, 1.0))
        repaired = repairer.repaired(games.play(rules), games).rules
    assert not graph.lost(rules) and returns(rules, large) == {None}
    assert None not in returns(repaired, large)


def test_a_very_dear_action_is_still_better_than_a_dead_end():
    costs = {"wash": 500, "blast": 1}
    rules = induced([Plates.of(2, 1, **costs), Plates.of(1, 2, **costs)])
    assert returns(rules, Plates.of(10, 7, **costs)) == {-(10 + 500 * 7)}


def test_a_cut_is_a_small_solvable_part_whose_objects_are_like_real_ones():
    large = Plates.of(12, 12)
    assert large.listing(3000) is None
    cutter = Cutter()
    cutter.norms.observe(large.start)
    sizes = set()
    for seed, limit in product(range(5), (30, 300)):
        example = cutter.cut(large, large.start, limit, Random(seed))
        facts = set(example.problem.start.all_facts())
        assert facts < set(large.start.all_facts())
        for plate in {read(fact)[1][0] for fact in facts}:
            assert {f"dirty({plate})", f"goal(clean({plate}))"} <= facts
        assert example.problem.listing(limit) is not None
        assert np.isfinite(Graph([example]).followed((Rule(WASH),))).all()
        sizes.add(example.size)
    assert max(sizes) > 10
