"""What an abstraction means, under both solvers, and what the built-in ones say."""

from functools import cache
from itertools import pairwise

import pytest
from support import walk, world

from asprl.abstraction_service import library
from asprl.abstraction_service.clingo_engine import ClingoEngine
from asprl.abstraction_service.incremental.evaluate import IncrementalEngine
from asprl.abstraction_service.solver import LocalSolver
from asprl.abstraction_service.views import LocalAbstractor
from asprl.errors import AsprlError
from asprl.experiments.settings import SOLVERS
from asprl.records import Episode, State

STATE = State(("p",), ("c", "b", "a"))
ALWAYS = "cState(s,1). cStateCovers(s,()). "


ENGINES = {"clingo": ClingoEngine, "incremental": IncrementalEngine}


class EngineOnly:
    """A solver that never hands over, so that a test knows which engine answered."""

    def __init__(self, engine):
        self._engine = cache(engine)

    def solve(self, program, states):
        return list(map(self._engine(program).solve, states))


@pytest.fixture(params=SOLVERS)
def view(request):
    def of(text, state=STATE):
        text = library.load(text) if text in library.BUILT_IN else text
        [found] = LocalAbstractor(text, EngineOnly(ENGINES[request.param])).abstract([state])
        return found

    return of


def test_the_lowest_priority_wins(view):
    found = view("cState(z,1). cState(a,2). cStateCovers((a;z),()). cActionCovers(S,a) :- cStateChoice(S).")
    assert (found.label, found.actions, found.tied) == ("z", {"z": ("a",)}, False)


def test_an_uncovered_state_falls_to_the_gutter(view):
    found = view("cState(s,1). cStateCovers(s,()) :- q. cActionCovers(x,a).")
    assert (found.label, found.actions) == ("gutter", {"any": ("a", "b", "c")})


def test_a_programs_own_last_state_replaces_the_gutter(view):
    assert view("cState(last,#sup). cStateCovers(last,()). cActionCovers(x,a).").label == "last"


def test_only_admissible_actions_are_covered_and_the_rest_gets_the_others(view):
    found = view(ALWAYS + "cActionCovers(x,(b;no)). cActionCovers(empty,no). cActionRest(rest).")
    assert found.actions == {"rest": ("a", "c"), "x": ("b",)}


def test_actions_are_facts_and_admissible(view):
    found = view(ALWAYS + "cActionCovers(x,a) :- b. cActionCovers(y,A) :- admissible(A), A > a.")
    assert found.actions == {"x": ("a",), "y": ("b", "c")}


def test_of_equal_priorities_the_least_text_wins_with_its_own_actions(view):
    found = view("cState((b;a(1)),1). cStateCovers((b;a(1)),()). cActionCovers(S,a) :- cStateChoice(S).")
    assert (found.label, found.actions, found.tied) == ("a(1)", {"a(1)": ("a",)}, True)


def test_of_several_answer_sets_priority_decides_before_text(view):
    found = view(
        "1 { x; y } 1. cState(a,10). cState(b,9). cStateCovers(a,()) :- x. cStateCovers(b,()) :- y. cActionRest(r)."
    )
    assert (found.label, found.tied) == ("b", True)


def test_only_optima_count(view):
    found = view(ALWAYS + "1 { cActionCovers(x,(a;b;c)) } 1. :~ not cActionCovers(x,c). [1]")
    assert (found.actions, found.tied) == ({"x": ("c",)}, False)


def test_a_users_show_hides_nothing(view):
    assert view(ALWAYS + "cActionRest(r). #show. #show p/0. #show 5 : p. #program later.").label == "s"


def test_the_names_of_rlasp_core_work(view):
    text = "rule(r,1). applicable(r,()) :- p. abstractAction(x,a) :- choose(r)."
    assert view(text).actions == {"x": ("a",)}
    assert view(text + "1 { choose(R) : applicable(R,_), R != gutter } 1.").actions == {"x": ("a",)}


def test_a_view_says_what_changes_in_the_memory(view):
    text = ALWAYS + "cActionRest(r). cRemember(kept;new(2);new(1))."
    found = view(text, State(("remembered(kept)", "remembered(old)"), ("a",)))
    assert (found.remember, found.forget) == (("new(1)", "new(2)"), ("old",))
    assert view(ALWAYS + "cActionRest(r).").remember is None


def test_long_lists_of_actions_are_spelt_and_told_apart_from_state_to_state():
    text = ALWAYS + "cActionCovers(x,go(0;7;5000))."
    many = tuple(f"go({n})" for n in range(3000))
    lists = [many, many[1:], (*many[8:], "go( 5000 )"), (*many, "go(7)"), many[:7] + many[8:], many]
    views = LocalAbstractor(text, EngineOnly(IncrementalEngine)).abstract([State((), actions) for actions in lists])
    covered = [" ".join(view.actions["x"]) for view in views]
    assert covered == ["go(0) go(7)", "go(7)", "go(5000)", "go(0) go(7)", "go(0)", "go(0) go(7)"]


def test_actions_come_back_as_clingo_spells_them(view):
    assert view(ALWAYS + "cActionCovers(x,m(1,2)).", State((), ("m( 1, 2 )", "m(1,2)"))).actions == {"x": ("m(1,2)",)}


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (ALWAYS + ":- p.", "no_answer_set"),
        (ALWAYS, "no_action"),
        ("cStateCovers(s,()). cActionRest(r).", "bad_program"),
    ],
)
def test_a_state_without_a_view_is_shown(view, text, code):
    with pytest.raises(AsprlError, match=r"p\. admissible\(c\)") as refused:
        view(text)
    assert refused.value.code == code


def blocks(towers, goals):
    """Towers are written from the bottom up. A goal tower that starts with _ stands on the table."""
    on = {b: (["table", *tower])[i] for tower in towers.split() for i, b in enumerate(tower)}
    subgoals = [f"subgoal({b},{'table' if p == '_' else p})" for g in goals.split() for p, b in pairwise(g)]
    clear = [block for block in on if block not in on.values()]
    moves = [f"move({b},{p})" for b in clear for p in (*clear, "table") if p not in (b, on[b])]
    return State((*(f"on({b},{p})" for b, p in on.items()), *subgoals), tuple(moves))


def test_the_worked_example_of_section_3_4(view):
    state = blocks("a b c", "")
    found = view("blocks-otterlo", state)
    assert found.label == "s2"
    assert list(found.actions.values()) == [tuple(sorted(state.actions))] * 6
    assert view("blocks-otterlo", blocks("ab c", "")).actions == {
        '"move(A,C)"': ("move(b,c)",), '"move(A,table)"': ("move(b,table)",), '"move(C,A)"': ("move(c,b)",),
    }  # fmt: skip


@pytest.mark.parametrize(
    ("towers", "goals", "label", "abstract", "concrete"),
    [
        ("ab c", "_abc", "r0", "move(next,top)", "move(c,b)"),
        ("ac b", "_abc", "r1", "move(bad,table)", "move(c,table)"),
        ("a bc", "_abc", "r2", "move(bad,table)", "move(c,table)"),
        ("eabc d", "abcd", "r0", "move(next,top)", "move(d,c)"),
        ("bac", "ab", "r3", "move(bad,table)", "move(c,table)"),
        ("ba c", "ab", "r4", "move(basis,table)", "move(a,table)"),
        # The thesis's finalBasis misses a basis that stands on a finished goal tower.
        ("dcb a", "ba dc", "r0", "move(next,top)", "move(a,b)"),
    ],
)
def test_blocks(view, towers, goals, label, abstract, concrete):
    found = view("blocks", blocks(towers, goals))
    assert (found.label, found.actions[abstract]) == (label, (concrete,))


def test_the_blocks_actions_partition_the_admissible_ones():
    states = walk("blocks-any:7", 300)
    for state, found in zip(
        states, LocalAbstractor(library.load("blocks"), LocalSolver()).abstract(states), strict=True
    ):
        assert sorted(action for group in found.actions.values() for action in group) == sorted(state.actions)


def door_key(agent, *facts):
    """The DoorKey layout of the thesis's Figure 5.1."""
    cells = [(x, y) for x in range(8) for y in range(8) if {x, y} & {0, 7} or (x == 5 and y != 3)]
    walls = frozenset(f"obj(wall(grey),({x},{y}))" for x, y in cells)
    actions = ("left", "right", "forward", "pickup", "drop", "toggle", "done")
    return State((f"obj(agent{agent})", "obj(goal,(6,6))", *facts), actions, walls)


LOCKED, OPEN, KEY = "obj(door(yellow,locked),(5,3))", "obj(door(yellow,open),(5,3))", "obj(key(yellow),(3,5))"


@pytest.mark.parametrize(
    ("state", "label", "actions"),
    [
        (door_key("(east),(3,1)", LOCKED, KEY), "facing(east),x(level),y(south),touching(none),gap(none)", "forward"),
        (door_key("(south),(3,4)", LOCKED, KEY), "facing(south),x(level),y(south),touching(key),gap(none)", "pickup"),
        (
            door_key("(east),(4,3)", LOCKED, "carries(key(yellow))"),
            "facing(east),x(east),y(level),touching(door(locked)),gap(none)",
            "toggle",
        ),
        (
            door_key("(east),(5,3)", OPEN, "carries(key(yellow))"),
            "facing(east),x(east),y(south),touching(none),gap(horizontal)",
            "drop forward",
        ),
    ],
)
def test_the_rooms_abstraction_follows_the_subtasks(view, state, label, actions):
    found = view("minigrid-rooms", state)
    assert (found.label, set(found.actions)) == (f"({label})", {"left", "right", *actions.split()})
    assert set(view("minigrid-rooms-unrestricted", state).actions) == set(state.actions)


@pytest.mark.parametrize("name", ["FourRooms-v0", "LavaCrossingS9N3-v0"])
def test_following_the_path_abstraction_walks_a_shortest_path(name):
    grid, abstractor = (
        world(f"MiniGrid-{name}"),
        LocalAbstractor(library.load("minigrid-path"), LocalSolver()),
    )
    for number in range(5):
        state = grid.reset(Episode(0, number))
        env = grid._env
        distance, queue = {tuple(map(int, env.agent_pos)): 0}, [tuple(map(int, env.agent_pos))]
        for x, y in queue:
            for cell in {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)} - distance.keys():
                if getattr(env.grid.get(*cell), "type", "goal") == "goal":
                    distance[cell] = distance[x, y] + 1
                    queue.append(cell)
        shortest, walked = next(d for cell, d in distance.items() if env.grid.get(*cell)), 0
        while state.actions:
            [found] = abstractor.abstract([state])
            abstract = "forward" if found.label.startswith("ahead") else max(a for a in found.actions if "turn" in a)
            outcome = grid.step(found.actions[abstract][0])
            state, walked = outcome.state, walked + (abstract == "forward")
        assert (outcome.success, walked) == (True, shortest)
