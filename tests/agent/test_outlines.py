"""Leaving a state's actions out of a request changes no view."""

import pytest
from support import walk

from asprl.abstraction_service import library
from asprl.abstraction_service.completion import complete
from asprl.abstraction_service.solver import LocalSolver
from asprl.abstraction_service.views import LocalAbstractor
from asprl.agent.observer import ObservationCache
from asprl.agent.outlines import OutliningObserver
from asprl.errors import AsprlError
from asprl.reserved import UNLISTED

ONE_STATE = "cState(s,1). cStateCovers(s,()). "
TO_TABLE = "cActionCovers(down,move(B,table)) :- on(B,_). "


class Spy(LocalAbstractor):
    outlines = 0

    def abstract(self, states, slots=()):
        self.outlines += sum(state.actions == (UNLISTED,) for state in states)
        return super().abstract(states)


def outlining(text):
    spy = Spy(text, LocalSolver())
    return spy, OutliningObserver(spy, ObservationCache(), complete(text).mentioned() or {"move"})


@pytest.mark.parametrize(
    ("text", "is_outlined"),
    [
        (library.load("blocks"), True),
        (f"{ONE_STATE} {TO_TABLE} cActionRest(down;other).", True),
        ("cState(s,1). cStateCovers(s,()) :- on(b0,table). cActionRest(other).", True),
        (f"{ONE_STATE} 1 {{ pick(B) : on(B,table) }} 1. cActionCovers(p,move(b1,B)) :- pick(B). cActionRest(r).", True),
        (f"{ONE_STATE} cActionCovers(up,move(A,B)) :- move(A,B), B != table. cActionRest(other).", False),
        (f"{ONE_STATE} cActionCovers(A,A) :- admissible(A).", False),
    ],
)
def test_the_views_are_those_of_the_whole_states(text, is_outlined):
    states, (spy, observer) = walk("blocks-any:30", 30, longest=5), outlining(text)
    expected = LocalAbstractor(text, LocalSolver("clingo")).abstract(states)
    seen = [one for state in states * 2 for one in observer.observe([state])]
    assert [(one.view, one.row, one.state) for one in seen] == 2 * [
        (view, (view.label, tuple(view.actions)), state) for view, state in zip(expected, states, strict=True)
    ]
    assert [list(one.view.actions) for one in seen] == 2 * [list(view.actions) for view in expected]
    assert (spy.outlines > 10) == is_outlined


def test_an_error_shows_the_whole_state():
    state = max(walk("blocks:12", 40), key=lambda state: len(state.actions))
    with pytest.raises(AsprlError, match="covers no admissible action") as raised:
        outlining(f"{ONE_STATE} cActionCovers(a,move(b1,b1)).")[1].observe([state])
    assert state.actions[0] in raised.value.attachment
