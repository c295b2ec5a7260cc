"""Scorecards from worlds that can only be reset and stepped."""

import re
from functools import partial
from pathlib import Path

import clingo
import numpy as np
import pytest
from small_simulators import Depot, Drain, Forgetful, Hedge, Insurance, Orchard, Pumps, Timetable, Treacherous, stepped
from support import IN_PROCESS

from asprl.discovery.budget import Budget
from asprl.discovery.scorecards.drafts import Draft, DraftSubject, lines_of, linked
from asprl.discovery.scorecards.drafts import tested as with_a_test
from asprl.discovery.scorecards.lines import ScoreLine
from asprl.discovery.scorecards.model import Knowledge
from asprl.discovery.scorecards.playing import Playout
from asprl.discovery.scorecards.program import scorecard_text
from asprl.discovery.scorecards.search import Workload
from asprl.discovery.stepping.naming import as_in_world
from asprl.discovery.stepping.runner import Abilities
from asprl.discovery.stepping.search import SteppedSearch
from asprl.discovery.stepping.simulation import moments_of
from asprl.discovery.stepping.trials import TrialStyle, trials_of
from asprl.environment.copies import opener_of
from asprl.experiments.discovering.stepped import stepped_worlds
from asprl.experiments.evaluation import evaluate
from asprl.experiments.launch.resolving import named_world
from asprl.experiments.launch.services import Services
from asprl.experiments.settings import Wiring
from asprl.records import Episode


def searched(worlds, rounds, effort, cores=1, say=lambda note: None):
    search = SteppedSearch(Knowledge(), 0, Workload(rounds, effort), say)
    search.run(worlds, Budget(cores=cores))
    return search


def kinds_of(maker):
    return {
        tuple(f"{predicate.stem()}.{i}" for predicate, i in kind.columns): (kind.are_objects, kind.are_ordered)
        for kind in stepped(maker).roles.kinds
    }


def test_names_quantities_coordinates_and_amounts_are_told_apart():
    assert kinds_of(Pumps) == {("oil.0", "wear.0"): (True, False), ("wear.1",): (False, True)}
    assert kinds_of(Orchard) == {("apple.0", "robot.0"): (True, True), ("apple.1", "robot.1"): (True, True)}
    depot = kinds_of(Depot)
    assert depot["order.0",] == (True, True) and depot["send.0", "value.0", "weight.0"] == (True, False)


@pytest.mark.parametrize(
    ("maker", "needed"), [(Orchard, ["nearest_apple", "distance"]), (Depot, ["_times_", "_per_"]), (Pumps, [" = 2"])]
)
def test_the_search_scores_actions_as_plain_clingo_does_with_the_program(maker, needed):
    worlds = stepped(maker)
    [stage] = worlds.stages
    lexicon = worlds.lexicon(())
    subjects = [DraftSubject(lexicon.types_of(action), partial(ScoreLine, action)) for action in lexicon.actions[:2]]
    drafts = [Draft(subject, (), subject.types) for subject in subjects]
    drafts += [longer for draft in drafts for longer in linked(draft, lexicon)]
    lines = [line for draft in drafts for line, _ in lines_of(draft, lexicon)]
    lines += [next(lines_of(longer, lexicon))[0] for draft in drafts[:3] for longer in with_a_test(draft, lexicon)]
    scorecard = {line: 7 + number % 50 for number, line in enumerate(lines)}
    program = scorecard_text(scorecard, lexicon)
    assert all(part in program for part in needed)
    states = stage.simulation.start(4)
    scores = Playout.of(stage, scorecard, np.arange(4), np.random.default_rng(0), 0.0).scores(states)
    for moment, own in zip(moments_of(states), scores.T.tolist(), strict=True):
        control = clingo.Control()
        control.add(program + "".join(f"{atom}." for atom in (*moment.state.all_facts(), *moment.state.actions)))
        control.ground([("base", [])])
        expected = dict.fromkeys(moment.state.actions, 0)
        for atom in control.symbolic_atoms.by_signature("cPoints", 3):
            if str(atom.symbol.arguments[0]) in expected:
                expected[str(atom.symbol.arguments[0])] += atom.symbol.arguments[1].number
        assert expected.items() <= dict(zip(map(as_in_world, stage.simulation.actions), own, strict=True)).items()


def test_what_is_learnt_on_few_pumps_serves_many():
    search = searched(stepped(partial(Pumps, 2), partial(Pumps, 4)), rounds=5, effort=0.2)
    Path("found.lp").write_text(scorecard_text(search.best, search.lexicon))
    Path("rule.lp").write_text("cPoints(oil(P),2,worn) :- wear(P,3).  cPoints(wait,1,rest).")
    result = evaluate("found.lp", Pumps(8), 60, IN_PROCESS, against="rule.lp")
    assert result.against[0].difference > -1.5 and result.mean_return > -10


def test_where_sizes_disagree_a_larger_world_is_treated_like_the_largest():
    search = searched(stepped(partial(Drain, 2), partial(Drain, 5)), rounds=1, effort=0.2)
    program = scorecard_text(search.best, search.lexicon)
    assert re.search(r"there are (at least|fewer than) 5 valves\.", program)
    assert not any(line.each for line in search.best if line.action.pattern == "wait")
    Path("found.lp").write_text(program)
    assert [evaluate("found.lp", Drain(n), 3, IN_PROCESS).mean_return for n in (2, 5, 20)] == [4, 0, 0]


def test_what_lies_two_links_away_is_found_amid_luck():
    search = searched(stepped(Hedge), rounds=1, effort=1)
    Path("found.lp").write_text(scorecard_text(search.best, search.lexicon))
    Path("rule.lp").write_text("cPoints(spray(A),1,walk(B,C)) :- touches(A,B), ill(B), touches(B,C), ill(C).")
    assert any(len(line.each) == 2 for line in search.best)
    assert evaluate("found.lp", Hedge(), 300, IN_PROCESS, against="rule.lp").against[0].difference > -0.2


def test_the_higher_mean_wins_although_it_loses_more_often():
    search = searched(stepped(Insurance), rounds=1, effort=1)
    points = {line.action.pattern: points for line, points in search.best.items()}
    assert points.get("insure", 0) > points.get("risk", 0)


def test_cores_change_neither_the_scorecard_nor_the_count_of_steps(monkeypatch):
    steps = []
    monkeypatch.setattr(Pumps, "step", lambda *both, step=Pumps.step: steps.append(1) or step(*both))
    alone = searched(stepped(Pumps), rounds=1, effort=0.7)
    assert alone.steps == len(steps)
    shared = searched(stepped(Pumps), rounds=1, effort=0.7, cores=2)
    assert alone.best and (shared.best, shared.steps) == (alone.best, alone.steps)


def test_copies_save_steps_and_change_no_trial():
    found = []
    for copies in True, False:
        worlds = stepped(Pumps)
        [stage] = worlds.stages
        assert stage.simulation.runner.abilities == Abilities(reseeds=True, copies=True, shows_all=True)
        if not copies:
            stage.simulation.runner.give_up_copies()
        found.append((trials_of(stage, {}, TrialStyle(4, 0.2), 1000, seed=0), worlds.steps))
    assert found[0][0] == found[1][0] != [] and found[0][1] < found[1][1]


def test_a_copy_that_is_unfaithful_from_the_start_is_never_used():
    assert not stepped(Forgetful).stages[0].simulation.runner.abilities.copies


def test_a_copy_that_turns_unfaithful_is_caught(monkeypatch):
    worlds = stepped(Treacherous)
    monkeypatch.setattr(Treacherous, "has_turned", True)
    notes = []
    searched(worlds, rounds=1, effort=0.2, say=notes.append)
    assert sum("replayed from now on" in note for note in notes) == 1
    trials = trials_of(worlds.stages[0], {}, TrialStyle(4, 0.2), 500, seed=0)
    assert max(max(trial.returns) for trial in trials) <= 0


def test_a_generator_that_starts_alike_in_every_episode_gets_no_other_luck():
    world = opener_of(Timetable)()
    rewards = set()
    for seed in range(3):
        world.reset(Episode(seed, 1))
        assert world.reseed(seed)
        rewards.add(world.step("wait").reward)
    assert len(rewards) == 1


def test_a_world_at_a_server_is_replayed(serve):
    world = named_world("vacuum", {"rooms": 3}, None)
    with Services(Wiring(environment_at=serve("environment").endpoint), world) as services:
        worlds = stepped_worlds(services, [world], seed=0)
        [stage] = worlds.stages
        trials = trials_of(stage, {}, TrialStyle(2, 0.0), 150, seed=0)
    assert stage.simulation.runner.abilities == Abilities() and not worlds.forkable
    assert any(len(set(trial.returns)) > 1 for trial in trials)
