"""Rules may name what differs among episodes, where nothing else can tell them apart."""

from pathlib import Path

import pytest
from support import IN_PROCESS

from asprl.experiments.discovering import discover
from asprl.experiments.evaluation import evaluate

SIGNAL = """
maxSteps(1).
value({values}).
1 {{ {kind}({fact}) : value(V) }} 1 :- starting.
admissible(press(stop;go)) :- not over.
halt :- {fact}, {halts}.
next(over) :- does(_).
next(won) :- halt, does(press(stop)).
next(won) :- not halt, does(press(go)).
success :- won.
"""


@pytest.mark.parametrize(
    ("kind", "fact", "values", "halts"),
    [
        ("start", "light(V)", "red;green", "V = red"),
        ("fixed", "light(V)", "red;green;amber;blue", "V = (red;amber)"),
        ("start", "sign(north,lit(V))", "red;green;amber", "V = red"),
        ("start", "weight(V)", "1..12", "V > 7"),
        ("fixed", "weight(V)", "1..6", "V < 3"),
    ],
)
def test_a_value_that_is_drawn_for_each_episode_gets_its_rule(kind, fact, values, halts):
    Path("signal.lp").write_text(SIGNAL.format(kind=kind, fact=fact, values=values, halts=halts))
    found = discover("signal.lp", "run", workers=1, seconds=30)
    assert 2 <= found.rules <= 3
    assert evaluate("run", episodes=60, wiring=IN_PROCESS).success_rate == 1
