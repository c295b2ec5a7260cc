"""Solving beats failing, and then the cheaper plan wins."""

from hashlib import sha256
from random import Random

import pytest
from pddl_oracle import Plado

import asprl
from asprl.agent.learners import LEARNERS
from asprl.environment.pddl import open_pddl
from asprl.environment.session import Session
from asprl.records import Episode

TRAINING, EVALUATION = Episode(0, 1), Episode(0, 1, 1)
DOMAIN = """(define (domain trip) (:requirements :typing :action-costs) (:types stop)
  (:predicates (at ?x - stop) (line ?x ?y - stop)) (:functions (total-cost) - number (fare ?x ?y - stop) - number)
  (:action go :parameters (?x ?y - stop) :precondition (and (at ?x) (line ?x ?y))
    :effect (and (not (at ?x)) (at ?y) (increase (total-cost) (fare ?x ?y)))))"""
BY_STOP = "cState(S,1) :- at(S). cStateCovers(S,()) :- at(S). cActionCovers(to(Y),go(X,Y)) :- go(X,Y)."
DETOUR = {"ab": 0, "ba": 0, "bc": 0, "cb": 0, "cd": 5, "dz": 5, "az": 15}


def trip(folder, fares, metric="(:metric minimize (total-cost))"):
    """From a to z."""
    facts = " ".join(f"(line {x} {y}) (= (fare {x} {y}) {fare})" for (x, y), fare in fares.items())
    (folder / "domain.pddl").write_text(DOMAIN)
    (folder / "p.pddl").write_text(
        f"""(define (problem p) (:domain trip) (:objects a b c d z - stop)
        (:init (at a) (= (total-cost) 0) {facts}) (:goal (at z)) {metric})"""
    )
    return folder / "p.pddl"


def played(world, episode, choose):
    """Return an episode's actions, its return, and whether it reached the goal."""
    session = Session(world)
    outcome = session.reset(episode)
    actions = []
    total = 0.0
    while not (outcome.terminated or outcome.truncated):
        actions.append(choose(outcome.state.actions))
        outcome = session.step(actions[-1])
        total += outcome.reward
    return actions, total, outcome.success


@pytest.mark.parametrize("episode", [TRAINING, EVALUATION])
@pytest.mark.parametrize(
    "fares",
    [{"ab": 0, "ba": 0, "bz": 5}, {"ab": 0, "ba": 0, "bz": 0}, {"ab": 1, "ba": 1, "bz": 5000}, {"ab": 0, "az": 7}],
    ids=["a free circle", "all free", "a cheap circle", "a free dead end"],
)
def test_failing_returns_less_than_solving(tmp_path, fares, episode):
    world = open_pddl(str(trip(tmp_path, fares)), {})
    _, failing, solved = played(world, episode, min)
    assert not solved
    _, solving, solved = played(world, episode, max)
    assert solved
    assert failing < solving
    assert episode == TRAINING or failing == world.failure_return(*world.members())


def test_a_solved_episode_returns_minus_the_cost_that_a_validator_finds(tmp_path):
    path = trip(tmp_path, DETOUR | {"dc": 3})
    world = open_pddl(str(path), {})
    validator = Plado(tmp_path / "domain.pddl", path)
    costs = set()
    for seed in range(10):
        actions, total, solved = played(world, Episode(seed, 1, seed % 2), Random(seed).choice)
        plan = world.plan(actions)
        assert solved
        assert plan.cost == -total == validator.cost(plan.text)
        costs.add(plan.cost)
    assert len(costs) > 1


@pytest.mark.parametrize(
    "metric, cost", [("", 1), ("(:metric minimize (total-time))", 1), ("(:metric minimize (total-cost))", 7)]
)
def test_costs_count_only_under_their_metric(tmp_path, metric, cost):
    world = open_pddl(str(trip(tmp_path, {"az": 7}, metric)), {})
    assert played(world, EVALUATION, min) == (["go(a,z)"], -cost, True)
    assert world.plan(["go(a,z)"]).cost == cost
    # A run from when costs always counted must not be resumed where they no longer do.
    by_files_alone = sha256(" ".join(world.problems[0].digests()).encode()).hexdigest()[:16]
    assert (world.fingerprint == by_files_alone) == (cost == 7)


@pytest.mark.parametrize(
    "effect, objective, total",
    [
        ("(won)", "(:goal (won)) (:goal-reward 10) (:metric maximize (reward))", 10),
        ("(won)", "(:goal (won)) (:goal-reward (* 2 5))", 10),
        ("(won)", "(:goal (won))", -1),
        ("(and (won) (decrease (reward) 3))", "(:goal (won))", -3),
        ("(and (won) (decrease (reward) 3))", "(:goal (won)) (:metric maximize (goal-achieved))", -1),
        ("(increase (reward) 2)", "(:metric maximize (reward))", 2000),
        ("(and (not (open)) (increase (reward) 2))", "", 2),
    ],
)
def test_rewards_count_as_ppddl_says(tmp_path, effect, objective, total):
    (tmp_path / "p.pddl").write_text(
        f"""(define (domain d) (:requirements :rewards) (:predicates (open) (won))
        (:action play :precondition (open) :effect {effect}))
        (define (problem p) (:domain d) (:init (open)) {objective})"""
    )
    world = open_pddl(str(tmp_path / "p.pddl"), {})
    assert world.has_goal == (":goal" in objective)
    assert played(world, EVALUATION, min)[1:] == (total, world.has_goal)


@pytest.mark.parametrize("abstraction", ["none", BY_STOP], ids=["concrete", "abstract"])
@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_leaves_a_free_circle_by_the_cheaper_way(tmp_path, learner, abstraction):
    if abstraction == BY_STOP:
        abstraction = tmp_path / "stops.lp"
        abstraction.write_text(BY_STOP)
    run = tmp_path / "run"
    asprl.train(
        trip(tmp_path, DETOUR), abstraction=abstraction, learner=learner, episodes=150, in_process=True, out=run
    )
    assert asprl.evaluate(run).mean_return == -10
