"""Keeping a learner from forbidden actions, and from those that it has seen lead to forbidden states."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from asprl.agent.observation import Observation
from asprl.agent.observer import label_of
from asprl.cache import Cache
from asprl.protocols import Solver
from asprl.records import Program, State
from asprl.reserved import WRAP, refuse_wraps, wraps_in
from asprl.states import fault_in

Sighted = dict[str, dict[str, list[tuple[Sequence[str], Sequence[str]]]]]
"""By concrete state and action, the facts and actions of states that followed."""


class Forbidden(NamedTuple):
    state: bool
    actions: frozenset[str]


class Constraints:
    """What a program forbids. With several answer sets, whatever any of them forbids."""

    def __init__(self, text: str, solver: Solver) -> None:
        self._program = Program(text, ("forbidden/0", "forbidden/1", f"{WRAP}/1"))
        self._solver = solver
        self._verdicts: Cache[State, Forbidden] = Cache(1_000_000)

    def judge(self, states: Sequence[State]) -> list[Forbidden]:
        verdicts = {state: self._verdicts.get(state) for state in states}
        if new := [state for state, verdict in verdicts.items() if verdict is None]:
            for state, answers in zip(new, self._solver.solve(self._program, new), strict=True):
                if not answers:
                    reason = "The constraints have no answer set. Derive forbidden/0 or forbidden/1 instead of failing"
                    raise fault_in(state, reason, "no_answer_set")
                refuse_wraps(wraps_in(answers, self._program.text), state)
                atoms = [atom for answer in answers for atom in answer if atom[0] != WRAP]
                verdict = Forbidden(("forbidden",) in atoms, frozenset(term for atom in atoms for term in atom[1:]))
                verdicts[state] = self._verdicts.keep(state, verdict, len(state.facts) + len(state.actions) + 4)
        return [known for state in states if (known := verdicts[state])]


class Guard:
    """One learner's memory of where actions led. Keeping the states lets changed constraints judge them anew."""

    def __init__(self, constraints: Constraints, sighted: Sighted, frozen: bool = False) -> None:
        """A frozen guard, which is that of a stored policy, filters as at the end of training and notes no more."""
        self._constraints, self._frozen = constraints, frozen
        self.sighted = sighted

    def note(self, state: State, action: str, successor: State) -> None:
        if not self._frozen and self._constraints.judge([successor])[0].state:
            ends = self.sighted.setdefault(label_of(state), {}).setdefault(action, [])
            if all(tuple(facts) != successor.facts for facts, _ in ends):
                ends.append((successor.facts, successor.actions))

    def restrict(self, seen: Observation) -> Observation:
        state = seen.world_state
        forbidden = self._constraints.judge([state])[0].actions
        risky = {
            action
            for action, ends in self.sighted.get(label_of(state), {}).items()
            if any(v.state for v in self._constraints.judge([State(tuple(f), tuple(a), state.fixed) for f, a in ends]))
        }
        if not forbidden and not risky:
            return seen
        for banned in (forbidden | risky, forbidden):
            groups = {name: tuple(a for a in group if a not in banned) for name, group in seen.view.actions.items()}
            if actions := {name: group for name, group in groups.items() if group}:
                return Observation(replace(seen.view, actions=actions), seen.row, seen.state)
        which = "" if forbidden.issuperset(state.actions) else " that the abstraction offers"
        raise fault_in(state, f"The constraints forbid every action{which}", "no_action")
