"""Minigrid as a world, against the real environments."""

from random import Random

import gymnasium
import pytest
from gymnasium.wrappers import TimeLimit, TransformAction, TransformReward
from minigrid.envs import EmptyEnv

from asprl import train
from asprl.environment.builtin.minigrid_world import Minigrid
from asprl.environment.builtin.missions import mission_facts
from asprl.environment.builtin.registered import ids
from asprl.environment.pictures import as_text
from asprl.environment.session import Session
from asprl.errors import AsprlError
from asprl.records import Episode

BABYAI = [name for name in ids() if name.startswith("BabyAI-")]
TO_THE_GOAL = ["forward", "forward", "right", "forward", "forward"]


def play(world, actions):
    session = Session(world)
    session.reset(Episode(0, 1))
    return [session.step(action) for action in actions]


def test_wrappers_decide_rewards_and_actions_but_not_success():
    env = gymnasium.make("MiniGrid-Empty-5x5-v0")
    env = TransformAction(env, lambda action: {0: 1, 1: 0}.get(action, action), gymnasium.spaces.Discrete(3))
    world = Minigrid(TransformReward(env, lambda reward: reward - 1))
    *_, before, last = play(world, [action.replace("right", "left") for action in TO_THE_GOAL])
    assert (before.reward, before.state.actions) == (-1, ("left", "right", "forward"))
    assert (last.terminated, last.success, last.reward) == (True, True, pytest.approx(-0.045))


def test_a_time_limit_at_any_depth_holds_until_it_is_replaced():
    def limited():
        return Minigrid(TransformReward(TimeLimit(gymnasium.make("MiniGrid-Empty-5x5-v0"), 3), float))

    assert limited().max_steps == 3
    assert [outcome.truncated for outcome in play(limited(), ["left"] * 3)] == [False, False, True]
    world = limited()
    world.limit(200)
    assert [outcome.truncated for outcome in play(world, ["left"] * 200)] == [False] * 199 + [True]


def test_the_environment_that_was_given_still_observes():
    env = gymnasium.make("MiniGrid-Empty-5x5-v0")
    assert play(Minigrid(env), TO_THE_GOAL)[-1].success
    assert env.reset(seed=0)[0]["image"].shape == (7, 7, 3)


@pytest.mark.parametrize("view", ["full", "partial"])
def test_a_reader_that_looks_now_and_then_agrees_with_a_new_one(view):
    env, rng = gymnasium.make("BabyAI-MiniBossLevel-v0"), Random(0)
    reader = Minigrid.reader(env, view)
    with pytest.raises(AsprlError, match="reset"):
        reader.state()
    for seed in range(8):
        env.reset(seed=seed)
        for _ in range(30):
            assert reader.state() == Minigrid.reader(env, view).state()
            for _ in range(rng.randrange(4)):
                env.step(rng.randrange(6))


def facts_of_observation(observation):
    from minigrid.core.constants import IDX_TO_COLOR, IDX_TO_OBJECT

    facts = {f"direction({('east', 'south', 'west', 'north')[observation['direction']]})"}
    size = len(observation["image"])
    for x, column in enumerate(observation["image"]):
        for y, (kind, colour, status) in enumerate(column):
            name, cell = IDX_TO_OBJECT[kind], (x - size // 2, size - 1 - y)
            if name == "door":
                name = f"door({IDX_TO_COLOR[colour]},{('open', 'closed', 'locked')[status]})"
            elif name not in ("unseen", "empty", "goal", "lava"):
                name = f"{name}({IDX_TO_COLOR[colour]})"
            if cell == (0, 0):
                facts |= {f"carries({name})"} - {"carries(empty)"}
            elif name != "unseen":
                facts.add(f"sees({name},({cell[0]},{cell[1]}))")
    return facts


@pytest.mark.parametrize(
    ("name", "size"),
    [("BabyAI-MiniBossLevel-v0", 7), ("BabyAI-PutNextS5N2Carrying-v1", 7), ("MiniGrid-DoorKey-5x5-v0", 7),
     ("MiniGrid-LavaCrossingS9N2-v0", 7), ("MiniGrid-Dynamic-Obstacles-8x8-v0", 7), ("MiniGrid-FourRooms-v0", 9)],
)  # fmt: skip
def test_the_partial_view_holds_exactly_the_real_observation(name, size):
    from minigrid.wrappers import ViewSizeWrapper

    def make():
        return gymnasium.make(name) if size == 7 else ViewSizeWrapper(gymnasium.make(name), size)

    world, real, rng = Minigrid(make(), "partial"), make(), Random(0)
    for number in range(4):
        state = world.reset(Episode(3, number))
        observation, _ = real.reset(seed=Episode(3, number).entropy())
        for _ in range(60):
            assert set(state.facts) == facts_of_observation(observation)
            assert state.fixed == set(mission_facts(observation["mission"]))
            action = rng.choice(state.actions[:6])
            state = world.step(action).state
            observation, _, terminated, *_ = real.step(real.unwrapped.actions[action])
            if terminated:
                break


def test_an_unknown_view_is_refused():
    with pytest.raises(AsprlError, match="Did you mean partial"):
        Minigrid(gymnasium.make("MiniGrid-Empty-5x5-v0"), "partail")


@pytest.mark.parametrize(
    ("view", "rows"),
    [("full", ["# # # # #", "# >     #", "#       #", "#     G #", "# # # # #"]),
     ("partial", ["# # # # # # #"] * 4 + ["# # # . . G #", "# # # . . . #", "# # # ^ . . #"])],
)  # fmt: skip
def test_both_views_are_drawn(view, rows):
    world = Minigrid(gymnasium.make("MiniGrid-Empty-5x5-v0"), view)
    assert as_text(world.picture(world.reset(Episode(0, 1)))).split("\n") == rows


def facts_of_instruction(instruction, first=1):
    """Return the instruction/2 facts of BabyAI's own object, numbered from `first`, and its precedes/2 facts."""
    kind = type(instruction).__name__
    if hasattr(instruction, "instr_a"):
        left, left_order = facts_of_instruction(instruction.instr_a, first)
        right, right_order = facts_of_instruction(instruction.instr_b, first + len(left))
        pairs = [(first + i, first + len(left) + j) for i in range(len(left)) for j in range(len(right))]
        order = {"BeforeInstr": pairs, "AfterInstr": [pair[::-1] for pair in pairs], "AndInstr": []}[kind]
        return left + right, left_order + right_order + [f"precedes({a},{b})" for a, b in order]
    descriptions = [instruction.desc_move, instruction.desc_fixed] if kind == "PutNextInstr" else [instruction.desc]
    terms = ",".join(f"({d.type or 'any'},{d.color or 'any'},{d.loc or 'any'})" for d in descriptions)
    verb = {"GoToInstr": "goto", "PickupInstr": "pickup", "OpenInstr": "open", "PutNextInstr": "putNext"}[kind]
    return [f"instruction({first},{verb}({terms}))"], []


def test_every_babyai_sentence_is_parsed_into_its_own_instruction():
    assert len(BABYAI) >= 99
    for name in BABYAI:
        env = gymnasium.make(name).unwrapped
        for seed in range(100 if name == "BabyAI-MiniBossLevel-v0" else 3):
            env.reset(seed=seed)
            instructions, order = facts_of_instruction(env.instrs)
            ours = [fact for fact in mission_facts(env.mission) if not fact.startswith("mission(")]
            assert sorted(ours) == sorted(instructions + order), env.mission


@pytest.mark.parametrize(
    ("sentence", "facts"),
    [
        ("get to the green goal square", "mission(reach,goal)"),
        ("you must fetch a red key", "mission(pickup,key(red)) instruction(1,pickup((key,red,any)))"),
        ("pick up the ball", 'mission(other,"pick up the ball") instruction(1,pickup((ball,any,any)))'),
        (
            "open the red door then the blue door",
            "mission(open,door(red)) mission(thenOpen,door(blue)) "
            "instruction(1,open((door,red,any))) instruction(2,open((door,blue,any))) precedes(1,2)",
        ),
        (
            "get the red key from the grey room, unlock the red door and go to the goal",
            "mission(reach,goal) keyRoom(red,grey)",
        ),
    ],
)
def test_minigrids_own_sentences(sentence, facts):
    assert " ".join(mission_facts(sentence)) == facts


@pytest.mark.parametrize("sentence", ['go to a box and say "hi"', "avoid the goal", "get a ball and the goal"])
@pytest.mark.parametrize("view", ["full", "partial"])
def test_a_built_in_abstraction_refuses_a_mission_that_is_not_understood(sentence, view):
    with pytest.raises(AsprlError, match=f"The mission .{sentence[:14]}.* is not understood"):
        train(with_mission(sentence), set={"view": view}, episodes=1, in_process=True)


@pytest.mark.parametrize(
    ("sentence", "abstraction"),
    [
        ("", None),
        ("Reach the green goal.", None),
        ("dance", "none"),
        ("dance", 'cState(a,1). cStateCovers(a,()) :- mission(other,"dance"), not instruction(_,_). cActionRest(go).'),
    ],
)
def test_a_mission_is_not_refused_where_it_is_plain_or_nothing_relies_on_its_parse(sentence, abstraction):
    assert train(with_mission(sentence), abstraction=abstraction, episodes=1, in_process=True).steps > 0


def with_mission(sentence):
    class Room(EmptyEnv):
        def _gen_grid(self, width, height):
            super()._gen_grid(width, height)
            self.mission = sentence

    return Room(size=5)
