"""The built-in Minigrid abstractions, in the real environments."""

import gymnasium
import minigrid  # noqa: F401
import pytest
from support import learn

from asprl import check, load_policy
from asprl.abstraction_service import library
from asprl.abstraction_service.solver import LocalSolver
from asprl.abstraction_service.views import LocalAbstractor
from asprl.environment.builtin.minigrid_world import Minigrid
from asprl.memory import Memory
from asprl.programs import ENCODINGS, read_program
from asprl.records import Episode, Program

ABSTRACTIONS = {"full": "minigrid-path", "partial": "minigrid-explore"}
SOLVER = LocalSolver()


def follow_the_path(env, view, number):
    """Yield each state with its memory, and what came of an action that does not turn away from the path."""
    world, memory = Minigrid(env, view), Memory()
    abstractor = LocalAbstractor(library.load(ABSTRACTIONS[view]), SOLVER)
    state = world.reset(Episode(0, number))
    while True:
        state = memory.recall(state)
        [seen] = abstractor.abstract([state])
        action = seen.actions[min(seen.actions, key=lambda name: name in ("turn", "turn(away)"))][0]
        memory.update(seen, action)
        outcome = world.step(action)
        yield state, outcome
        if outcome.terminated or outcome.truncated:
            return
        state = outcome.state


@pytest.mark.parametrize("view", ABSTRACTIONS)
@pytest.mark.parametrize(
    ("name", "layouts"),
    [
        ("BabyAI-MiniBossLevel-v0", [*range(20), 121, 123, 145]),  # In the last three, the destination gets picked up.
        ("BabyAI-OpenDoorsOrderN4Debug-v1", range(4)),
        ("BabyAI-PickupLoc-v0", range(6)),
        ("BabyAI-PutNextS5N2Carrying-v1", range(2)),
        ("BabyAI-UnlockToUnlock-v0", range(2)),
        ("MiniGrid-ObstructedMaze-1Dlhb-v0", range(2)),
        ("MiniGrid-KeyCorridorS3R2-v0", range(3)),
        ("MiniGrid-MemoryS7-v0", range(8)),
        ("MiniGrid-GoToDoor-6x6-v0", range(3)),
        ("MiniGrid-PutNear-6x6-N2-v1", range(3)),
        ("MiniGrid-LavaCrossingS9N2-v0", range(2)),
        ("MiniGrid-Dynamic-Obstacles-6x6-v0", range(6)),
    ],
)
def test_following_the_path_fulfils_the_mission(view, name, layouts):
    env = gymnasium.make(name)
    assert [n for n in layouts if not list(follow_the_path(env, view, n))[-1][1].success] == []


def test_the_map_is_the_real_grid_as_far_as_it_goes():
    program = Program(read_program(ENCODINGS / "minigrid" / "map.lp"), ("obj/2",))
    env = gymnasium.wrappers.TimeLimit(gymnasium.make("BabyAI-BlockedUnlockPickup-v0"), 500)
    reader = Minigrid.reader(env)
    Minigrid(env).reset(Episode(0, 1))
    (start_x, start_y), real, sizes = env.unwrapped.agent_pos, reader.state(), []
    for state, _ in follow_the_path(env, "partial", 1):
        [[atoms]] = SOLVER.solve(program, [state])
        cells = [(thing, *map(int, cell.strip("()").split(","))) for _, thing, cell in atoms]
        assert {f"obj({thing},({x + start_x},{y + start_y}))" for thing, x, y in cells} <= set(real.all_facts())
        real = reader.state()
        sizes.append(len(atoms))
    assert sizes[0] < 20 < sizes[-1]


def test_the_memory_task_is_learnt_from_the_partial_view_and_runs_in_a_live_environment():
    run = learn("run", "MiniGrid-MemoryS7-v0", set={"view": "partial"}, episodes=40)
    assert run.settings.abstraction == "minigrid-explore"
    policy, env = load_policy(run.folder), gymnasium.make("MiniGrid-MemoryS11-v0")
    for seed in range(6):
        env.reset(seed=seed)
        policy.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            _, reward, terminated, truncated, _ = env.step(policy.act(env))
        assert reward > 0.9


@pytest.mark.parametrize("abstraction", ABSTRACTIONS.values())
def test_check_finds_nothing(abstraction, monkeypatch):
    monkeypatch.setattr("asprl.experiments.diagnosis.verdict._LEARNING_WORK", 1500)
    monkeypatch.setattr("asprl.experiments.checking._SEARCHING_WORK", 3000)
    assert check(abstraction, states=100).findings == []


@pytest.mark.parametrize("view", ABSTRACTIONS)
def test_plain_clingo_gives_the_same_views_and_memories(view):
    episode = follow_the_path(gymnasium.make("BabyAI-MiniBossLevel-v0"), view, 145)
    states, text = [state for state, _ in episode][::3], library.load(ABSTRACTIONS[view])
    assert LocalAbstractor(text, SOLVER).abstract(states) == LocalAbstractor(text, LocalSolver("clingo")).abstract(
        states
    )
