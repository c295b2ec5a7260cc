from collections import Counter
from random import Random

import pytest

from asprl.agent.observation import Observation, Transition
from asprl.agent.policy import Decision, Follower, Policy
from asprl.records import State, View

ABC = ("s", ("a", "b", "c"))
POLICY = Policy(
    {
        ABC: Decision({"a": 0.75, "b": 0.25}, {"a": 5.0, "b": 4.0, "c": 3.0}, 100),
        ("s", ("c", "d")): Decision({"d": 1.0}, {"c": 9.0, "d": 10.0}, 10),
        ("t", ("a", "b", "c")): Decision({"a": 1.0}, {"a": 5.0, "b": 0.0, "c": 4.0}, 5),
    }
)


@pytest.mark.parametrize(
    ("row", "offered", "expected"),
    [
        (ABC, "abc", {"a": 0.75, "b": 0.25}),
        (ABC, "bc", {"b": 1.0}),
        (("t", ("a", "b", "c")), "bc", {"c": 1.0}),
        (("s", ("b", "c")), "bc", {"b": 1.0}),
        (("s", ("b", "d", "new")), ("b", "d", "new"), {"d": 1.0}),
        (("s", ("x", "y")), "xy", {"x": 0.5, "y": 0.5}),
        (("new", ("a", "b")), "ab", {"a": 0.5, "b": 0.5}),
    ],
)
def test_a_row_decides_then_its_values_then_its_label_then_chance(row, offered, expected):
    assert POLICY.probabilities(row, tuple(offered)) == expected


def stay(follower, row, steps):
    """Return the actions taken in a state that no action leaves."""
    seen = Observation(View(row[0], {action: (action,) for action in row[1]}), row, State(("here",), row[1]))
    follower.begin_episode(Random(0))
    taken = ""
    for _ in range(steps):
        action = follower.choose(seen)
        taken += action
        follower.update(Transition(seen, action, action, 0.0, seen))
    return taken


def test_a_follower_keeps_to_the_probabilities_however_often_a_state_recurs():
    follower = Follower(POLICY)
    counts = Counter(stay(follower, ABC, 2000))
    assert counts.keys() == {"a", "b"}
    assert counts["a"] == pytest.approx(1500, abs=70)
    assert follower.overridden == 0


def test_breaking_loops_counts_its_steps_and_tries_a_harmful_action_last():
    follower = Follower(POLICY, break_loops=True)
    taken = stay(follower, ("t", ("a", "b", "c")), 43)
    assert taken == "ac" * 21 + "b"
    assert follower.overridden == 22
