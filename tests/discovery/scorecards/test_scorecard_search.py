"""Scorecards that are found from returns, and the lines that they are made of."""

from itertools import compress
from pathlib import Path

import clingo
import numpy as np
import pytest
from rddl_files import SHIPPED, small_world, state

from asprl.abstraction_service.solver import LocalSolver
from asprl.discovery.budget import Budget
from asprl.discovery.language.relations import Predicate
from asprl.discovery.scorecards.advice import Advice, Lessons, RolloutStyle, advise, tables_of
from asprl.discovery.scorecards.drafts import lines_of, linked
from asprl.discovery.scorecards.drafts import tested as with_a_test
from asprl.discovery.scorecards.growing import Grower
from asprl.discovery.scorecards.model import knowledge_of
from asprl.discovery.scorecards.playing import Playout, Stage, episode_returns
from asprl.discovery.scorecards.program import scorecard_text
from asprl.discovery.scorecards.search import ScorecardSearch, Workload, material_for
from asprl.discovery.scorecards.words import Forecast
from asprl.environment.rddl.world import open_rddl
from asprl.experiments.discovering.scorecards.batched import BatchedProgram
from asprl.experiments.discovering.scorecards.reading import UserProgram
from asprl.experiments.discovering.scorecards.solved import SolvedProgram

GARDEN = SHIPPED / "garden" / "training" / "beds-6.rddl"
BIKES = SHIPPED / "bikes" / "training" / "stations-3.rddl"
POND = """
domain pond {
    types { column : object; line : object; };
    pvariables {
        RIGHT(column, column) : { non-fluent, bool, default = false };
        ABOVE(line, line) : { non-fluent, bool, default = false };
        LILY(column, line) : { non-fluent, bool, default = false };
        frog-at(column, line) : { state-fluent, bool, default = false };
        hop-right : { action-fluent, bool, default = false };
        hop-left : { action-fluent, bool, default = false };
        hop-up : { action-fluent, bool, default = false };
    };
    cpfs {
        frog-at'(?c, ?l) =
            if (hop-right ^ exists_{?a : column, ?b : column} [frog-at(?a, ?l) ^ RIGHT(?a, ?b)])
                then exists_{?a : column} [frog-at(?a, ?l) ^ RIGHT(?a, ?c)]
            else if (hop-left ^ exists_{?a : column, ?b : column} [frog-at(?a, ?l) ^ RIGHT(?b, ?a)])
                then exists_{?a : column} [frog-at(?a, ?l) ^ RIGHT(?c, ?a)]
            else if (hop-up) then exists_{?k : line} [frog-at(?c, ?k) ^ ABOVE(?k, ?l)]
            else frog-at(?c, ?l);
    };
    reward = sum_{?c : column, ?l : line} [frog-at(?c, ?l) ^ LILY(?c, ?l)];
    termination { ~exists_{?c : column, ?l : line} frog-at(?c, ?l); };
}
"""


def pond(name, width, lily):
    """A frog starts in the third column of the bottom line. It leaves for good if it hops up from the top one."""
    Path("domain.rddl").write_text(POND)
    columns = ", ".join(f"c{i}" for i in range(width))
    links = " ".join(f"RIGHT(c{i}, c{i + 1});" for i in range(width - 1))
    Path(name).write_text(f"""
    non-fluents map {{
        domain = pond;
        objects {{ column : {{ {columns} }}; line : {{ l0, l1, l2 }}; }};
        non-fluents {{ {links} ABOVE(l0, l1); ABOVE(l1, l2); LILY({lily}); }};
    }}
    instance one {{
        domain = pond; non-fluents = map; init-state {{ frog-at(c2, l0); }};
        max-nondef-actions = 1; horizon = 16; discount = 1.0;
    }}""")
    return name


def opened(path):
    world = open_rddl(str(path), {})
    return knowledge_of(world.logic()), Stage(world.simulation(*world.members()))


def assert_scores_as_clingo(stage, states, scorecard, text):
    simulation = stage.simulation
    count = states[0].shape[1]
    scores = Playout.of(stage, scorecard, np.arange(count), np.random.default_rng(0), 0.0).scores(states)
    facts, truth = simulation.facts(states)
    offered = simulation.offered(states)
    assert scores.any()
    for column in range(0, count, max(1, count // 5)):
        actions = list(compress(simulation.actions, offered[:, column]))
        atoms = [
            *simulation.fixed,
            *compress(facts, truth[:, column]),
            *actions,
            *[f"admissible({a})" for a in actions],
        ]
        control = clingo.Control(["--warn=none"])
        control.add(text + "".join(f"{atom}.\n" for atom in atoms))
        control.add("total(A,S) :- admissible(A), S = #sum { P,W : cPoints(A,P,W) }. #show total/2.")
        control.ground()
        with control.solve(yield_=True) as models:
            [answer] = [model.symbols(shown=True) for model in models]
        totals = {str(symbol.arguments[0]): symbol.arguments[1].number for symbol in answer}
        assert totals == {action: scores[simulation.actions.index(action), column] for action in actions}


@pytest.mark.parametrize("path", [GARDEN, BIKES, None])
def test_proposed_lines_score_as_their_text_does_in_clingo(path):
    knowledge, stage = opened(path or pond("small.rddl", 5, "c4, l2"))
    rng = np.random.default_rng(0)
    advice = advise(stage, {}, RolloutStyle(2, 1.0), 1, rng)
    lexicon, seeds = material_for([advice], knowledge, rng)
    links = [longer for seed in seeds for longer in linked(seed, lexicon)]
    drafts = [*seeds, *links, *[longer for draft in [*seeds, *links[::3]] for longer in with_a_test(draft, lexicon)]]
    lines = list(dict.fromkeys(line for draft in drafts for line, _ in lines_of(draft, lexicon)))
    scorecard = {
        lines[place]: int(rng.integers(1, 50) * rng.choice([-1, 1])) for place in rng.permutation(len(lines))[:150]
    }
    text = scorecard_text(scorecard, lexicon)
    expected = {
        GARDEN: ["#count", "leads_to", "*"],
        BIKES: [">=", " < ", "sky(sun)"],
        None: ["toward("],
    }
    assert [part for part in expected[path] if part not in text] == []
    assert_scores_as_clingo(stage, advice.states, scorecard, text)


def test_a_forecast_from_the_formulas_is_what_a_step_of_doing_nothing_brings():
    formula = """if (poke(?t)) then ~lit(?t)
        else if (forall_{?u : thing} [NEAR(?t, ?u) => lit(?u)]) then Bernoulli(SIZE(?t) * 0)
        else [sum_{?u : thing} (NEAR(?t, ?u) ^ lit(?u))] == 1"""
    fluents = "NEAR(thing, thing) : { non-fluent, bool, default = false };" + state("lit(thing)", "bool", "false")
    near = "NEAR(o1, o2); NEAR(o1, o3); NEAR(o1, o4); NEAR(o2, o3); NEAR(o3, o1); NEAR(o3, o4);"
    small_world(fluents, f"lit'(?t) = {formula};", objects="o1, o2, o3, o4", header=near)
    knowledge, stage = opened("instance.rddl")
    [forecast] = [one for one in knowledge.relations if isinstance(one, Forecast)]
    _, *others = stage.simulation.start(16)
    states = (np.arange(16) >> np.arange(4)[:, None] & 1).astype(bool), *others
    following, _ = stage.simulation.step(states, np.random.default_rng(0), np.arange(16))
    lit = stage.changing_tables(following)[Predicate("lit({})", 1)]
    assert lit
    assert tables_of([(stage, states)]).table(forecast) == lit


USERS = """\
% Weed: +3 where it spreads.
threatened(N) :- adjoins(B,N), overgrown(B), not overgrown(N).
downhill(B) :- overgrown(B).
downhill(N) :- downhill(B), adjoins(B,N), B < N.
crowded(B) :- type(B,bed), #count { N : adjoins(N,B), overgrown(N) } >= 2.
cPoints(weed(B),  3, spreads(N)) :- overgrown(B), adjoins(B,N), threatened(N).
cPoints(weed(B), -2*V/1000, worth) :- crop(B,V), not downhill(B).
cPoints(weed(B), H/300, half) :- crop(B,V), H = V/2, crowded(B), not adjoins(B,b1).
cPoints(noop, 1, rest).
"""


@pytest.mark.parametrize("solved", [False, True])
def test_a_users_scorecard_scores_as_in_clingo_with_any_points(solved):
    _, stage = opened(GARDEN)
    states = advise(stage, {}, RolloutStyle(2, 1.0), 1, np.random.default_rng(0)).states
    users = UserProgram(USERS)
    program = BatchedProgram(users, [])
    if solved:
        program = SolvedProgram(users, [], LocalSolver(guarded=False))
        stage = Stage(program.added_to(stage.simulation))
    assert users.with_points(program.scorecard) == USERS
    scorecard = dict(zip(program.scorecard, [-7, 9, 4, 2], strict=True))
    assert_scores_as_clingo(stage, states, scorecard, users.with_points(scorecard))


def test_a_path_that_is_learnt_in_small_ponds_is_followed_in_a_large_one():
    opened_ponds = [opened(pond("left.rddl", 5, "c0, l2")), opened(pond("right.rddl", 6, "c5, l1"))]
    search = ScorecardSearch(opened_ponds[0][0], 0, Workload(rounds=2, effort=0.1), print)
    search.run([stage.simulation for _, stage in opened_ponds])
    _, large = opened(pond("large.rddl", 14, "c12, l2"))
    returns = episode_returns(large, list(search.best), np.array([list(search.best.values())], float), 20, 0)
    assert returns.min() == 16 - 12  # Every step after the 12 hops.


def test_a_line_with_a_link_and_three_tests_is_found_in_one_round():
    flags = "".join(state(f"{name}(thing)", "bool", "false") for name in "abcde")
    cpfs = "".join(f"{name}'(?t) = {name}(?t) | poke(?t);" for name in "abcde")
    near = "NEAR(thing, thing) : { non-fluent, bool, default = false };"
    small_world(near + flags, cpfs, objects="o1, o2, o3", header="NEAR(o1, o2); NEAR(o2, o3); NEAR(o3, o1);")
    knowledge, stage = opened("instance.rddl")
    rng = np.random.default_rng(0)
    _, *others = stage.simulation.start(600)
    states = rng.random((15, 600)) < 0.6, *others
    holds = dict(zip(*stage.simulation.facts(states), strict=True))
    wanted = np.array([holds[f"a(o{t})"] & holds[f"c(o{u})"] & ~holds[f"e(o{u})"] for t, u in [(1, 2), (2, 3), (3, 1)]])
    target = np.exp(4.0 * np.vstack([wanted, np.zeros(600)]))
    options = np.arange(4)[:, None].repeat(600, axis=1)
    advice = Advice(stage, states, options, options >= 0, target / target.sum(axis=0), np.full(600, 1 / 600))
    scorecard = Grower(*material_for([advice], knowledge, rng), rng, Budget()).grown(Lessons([advice]), {})
    scores = Playout.of(stage, scorecard, np.arange(600), rng, 0.0).scores(states)
    assert ((scores[:3] - scores[3] > 20) == wanted).all()


def test_actions_that_can_be_taken_side_by_side_are_each_compared_with_doing_nothing_more():
    small_world(state("lit(thing)", "bool", "false"), "lit'(?t) = poke(?t);", objects="o1, o2, o3, o4")
    _, stage = opened("instance.rddl")
    assert stage.simulation.choices == 4
    advice = advise(stage, {}, RolloutStyle(2, 1.0), 1, np.random.default_rng(0))
    assert advice.allowed.all()
    assert {tuple(sorted(options)) for options in advice.options.T.tolist()} == {(0, 4), (1, 4), (2, 4), (3, 4)}


def test_a_batch_shows_derived_fluents_and_choices_exactly_and_reals_roughly():
    fluents = state("depth", "real", "0.0") + "high : { derived-fluent, bool };"
    small_world(fluents, "high = depth > 5; depth' = Uniform(0, 10) + sum_{?t : thing} poke(?t);", objects="o1, o2")
    _, stage = opened("instance.rddl")
    simulation = stage.simulation
    states, _ = stage.step(simulation.start(200), np.random.default_rng(0), np.arange(200))
    facts, truth = simulation.facts(simulation.choose(states, np.ones(200, int)))
    assert len(facts) < 25
    for column, depth in enumerate(states[1][0]):
        expected = {"chosen(poke(o2))", f"depth({int(depth) * 1000})", *["high"] * int(depth > 5)}
        assert set(compress(facts, truth[:, column])) == expected


def test_the_steps_of_forks_are_counted_and_a_search_short_of_time_still_simplifies():
    def searched(budget, rounds):
        ponds = [opened(pond("left.rddl", 5, "c0, l2")), opened(pond("right.rddl", 6, "c5, l1"))]
        notes = []
        search = ScorecardSearch(ponds[0][0], 0, Workload(rounds=rounds, effort=0.01), notes.append)
        search.run([stage.simulation for _, stage in ponds], budget)
        assert notes[-1] == "simplifying the scorecard"
        return search

    whole = searched(Budget(cores=1), rounds=1)
    hurried = searched(Budget(seconds=0, cores=2), rounds=5)
    assert (whole.ran_out_of_time, hurried.ran_out_of_time) == (False, True)
    assert whole.steps == hurried.steps > 0
