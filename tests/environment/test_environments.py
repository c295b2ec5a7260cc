from collections import Counter
from pathlib import Path
from random import Random

import gymnasium
import pytest
from support import ROOT, learn, plain_clingo, rows, walk, world

from asprl.environment.builtin.blocks import all_layouts, random_layout
from asprl.environment.builtin.registered import ids
from asprl.environment.exact import enumerate_world
from asprl.environment.session import Session
from asprl.errors import AsprlError
from asprl.records import Episode
from asprl.terms import read_atom, signature

FAMILIES = {name.split("-")[1].rstrip("0123456789SRN"): name for name in sorted(ids()) if name.startswith("MiniGrid-")}


def test_five_blocks_have_501_states_and_2139_pairs():
    mdp = enumerate_world(world("blocks:5"), "blocks:5")
    assert (len(mdp.states), len(mdp.pairs), world("blocks:5").size()) == (501, 2139, 501)


def test_the_layouts_are_those_that_clingo_lists():
    program = """b(0..3). 1 { on(B,P) : b(P), P != B; on(B,-1) } 1 :- b(B). :- b(P), 2 { on(B,P) }.
                 up(B) :- on(B,-1). up(B) :- on(B,P), up(P). :- b(B), not up(B). #show on/2."""
    ours = [{f"on({block},{place})" for block, place in enumerate(layout)} for layout in all_layouts(4)]
    assert sorted(map(sorted, ours)) == sorted(map(sorted, plain_clingo(text=program)))


def test_the_sampler_is_uniform():
    rng = Random(0)
    counts = Counter(random_layout(4, rng) for _ in range(73 * 400))
    assert counts.keys() == set(all_layouts(4))
    assert sum((count - 400) ** 2 / 400 for count in counts.values()) < 115  # χ² with 72 degrees, at 0.1%


def test_blocks_cost_one_a_step_and_end_at_3n_plus_1():
    session = Session(world("blocks:3"))
    outcome = session.reset(Episode(0, 1))
    while not outcome.truncated:
        outcome = session.step(next(a for a in outcome.state.actions if a != "move(b2,b1)"))
        assert outcome.reward == -1
    assert (session.steps, outcome.terminated) == (10, False)


def test_random_goals_differ_and_no_episode_starts_at_its_goal():
    starts = [world("blocks-any:3").reset(Episode(0, number)) for number in range(200)]
    assert len({state.fixed for state in starts}) == 13
    assert all(state.actions for state in starts)


def facts_of_grid(env):
    facts = {f"obj(agent({('east', 'south', 'west', 'north')[env.agent_dir]}),({env.agent_pos[0]},{env.agent_pos[1]}))"}
    for x in range(env.width):
        for y in range(env.height):
            if cell := env.grid.get(x, y):
                status = f",{('open', 'closed', 'locked')[cell.encode()[2]]}" if cell.type == "door" else ""
                thing = cell.type if cell.type in ("goal", "lava") else f"{cell.type}({cell.color}{status})"
                facts.add(f"obj({thing},({x},{y}))")
    return facts | ({f"carries({env.carrying.type}({env.carrying.color}))"} if env.carrying else set())


@pytest.mark.parametrize("name", [n for n in FAMILIES.values() if "WFC" not in n] + ["BabyAI-PutNextLocal-v0"])
def test_minigrid_trajectories_equal_those_of_an_untouched_environment(name):
    session, rng = Session(world(name)), Random(0)
    for number in (1, 2):
        real = gymnasium.make(name)
        real.reset(seed=Episode(7, number).entropy())
        outcome = session.reset(Episode(7, number))
        while not (outcome.terminated or outcome.truncated) and session.steps < 120:
            action = rng.choice(outcome.state.actions[:6])
            outcome = session.step(action)
            _, reward, terminated, truncated, _ = real.step(real.unwrapped.actions[action])
            assert (outcome.reward, outcome.terminated, outcome.truncated) == (
                reward,
                terminated,
                truncated and not terminated,
            )
            ours = {fact for fact in outcome.state.all_facts() if fact.startswith(("obj", "carries"))}
            assert ours == facts_of_grid(real.unwrapped)


@pytest.mark.parametrize(
    "name",
    ["blocks-any:4", "MiniGrid-Fetch-5x5-N2-v0", "grid:slip", "Taxi-v4", "FrozenLake-v1", "CliffWalking-v1",
     "Blackjack-v1", "sokoban", "sliding-puzzle", "vacuum"],
)  # fmt: skip
def test_a_world_repeats_itself_and_declares_what_it_says(name):
    states = walk(name, 80)
    assert states == walk(name, 80) != walk(name, 80, seed=1)
    used = {signature(read_atom(atom)) for state in states for atom in (*state.all_facts(), *state.actions)}
    assert used <= set(world(name).predicates)


def test_evaluation_draws_other_episodes_than_training():
    blocks = world("blocks:20")
    assert len({blocks.reset(Episode(*name)) for name in [(0, 1, 0), (0, 1, 1), (0, 2, 0), (1, 1, 0)]}) == 4


@pytest.mark.parametrize(
    ("name", "walls", "success"), [("walls", [0, 10, 25], [0.9] * 3), ("slip", [25] * 3, [0.5, 0.75, 0.9])]
)
def test_the_papers_grids_change_after_1000_and_2000_episodes(name, walls, success):
    grid = world(f"grid:{name}")
    for seed in range(20):
        for number, phase in [(1, 0), (1000, 0), (1001, 1), (2000, 1), (2001, 2), (9000, 2)]:
            states = enumerate_world(grid, name, Episode(seed, number)).states
            assert (len(grid.map.walls), grid.success) == (walls[phase], success[phase])
            assert any(state.facts == ("at(9,9)",) for state in states)


def test_a_users_schedule_of_maps_is_followed():
    Path("mine.toml").write_text(
        '[[phase]]\nepisodes = 30\nmap = "S.G"\n[[phase]]\nepisodes = 30\nmap = """\n...\nS#G"""'
    )
    learn("run", "grid:mine.toml")
    assert [row["steps"] for row in rows("run")][29::30] == ["2", "4"]


def test_dense_walls_still_leave_a_way():
    Path("dense.toml").write_text("size = 12\n[[phase]]\nwalls = 0.7")
    assert any(not state.actions for state in enumerate_world(world("grid:dense.toml"), "").states)


@pytest.mark.parametrize(("text", "cause"), [("S#G", "no way"), ("S.\nG", "row 2"), ("SxG", "'X'"), ("S..", "one G")])
def test_a_bad_map_is_refused(text, cause):
    Path("map.txt").write_text(text)
    with pytest.raises(AsprlError, match=cause):
        world("grid:map.txt")


def frequencies(name, action, count=6000):
    chancy, counts = world(name), Counter()
    for number in range(count):
        chancy.reset(Episode(0, number))
        counts[chancy.step(action).state.facts] += 1 / count
    return counts


def test_a_grid_slips_at_its_stated_rate():
    found = frequencies("grid:walls", "up", 1000)
    assert found[("at(0,1)",)] == pytest.approx(0.9, abs=0.03)
    assert found[("at(1,0)",)] == pytest.approx(0.05, abs=0.02)


def test_a_world_in_asp_gives_each_outcome_at_its_rate():
    Path("die.lp").write_text("""
        start(face(none)). admissible(roll).
        1 { chance(one,1); chance(two,3); chance(alsoTwo,3); chance(three,13); chance(never,0) } 1 :- does(roll).
        next(face(F)) :- chance(F,_), F != alsoTwo.  next(face(two)) :- chance(alsoTwo,_).""")
    found = {facts[0]: share for facts, share in frequencies("die.lp", "roll").items()}
    assert found == pytest.approx({"face(one)": 0.05, "face(two)": 0.3, "face(three)": 0.65}, abs=0.02)


@pytest.mark.parametrize(("name", "states"), [("sliding-puzzle", 360), ("vacuum", 384), ("sokoban", None)])
def test_the_shipped_worlds_can_be_won_from_every_start(name, states):
    mdp = enumerate_world(world(name), name)
    assert states in (None, len(mdp.states))
    values = mdp.over_actions(mdp.q_values(0.99))
    assert values[mdp.start > 0].min() > 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("p.", "derives no start"),
        ("start(p).", "every start state is terminal"),
        ("start(p). admissible(a). :- does(a).", "no answer set"),
        ("start(p). admissible(a). reward(much).", "reward needs an integer"),
        ("start(p). { admissible(a;b) }.", "disagree"),
        ("start(p). admissible(a). next(p) :- deos(a).", r"bad.lp:1: fault: .* Did you mean does/1"),
    ],
)
def test_a_bad_world_is_refused(text, cause):
    Path("bad.lp").write_text(text)
    with pytest.raises(AsprlError, match=cause):
        learn("run", "bad.lp")


def test_worlds_in_python_are_learnt(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    learn("corridor", "own_worlds:Corridor", episodes=60)
    assert all(int(row["steps"]) <= 9 for row in rows("corridor")[-20:])
    learn("pole", "own_worlds:Pole", episodes=120)
    assert sum(int(row["steps"]) for row in rows("pole")[-40:]) / 40 > 44  # Twice as long as by chance.


def test_a_mistake_in_a_users_class_is_placed():
    Path("broken_world.py").write_text(
        "from asprl.environment.world import World\n"
        "class Broken(World):\n    def step(self, action): ...\n    def reset(self, episode): return 1 / 0\n"
    )
    with pytest.raises(AsprlError, match=r"broken_world.py:4: ZeroDivisionError"):
        learn("run", "broken_world:Broken")
