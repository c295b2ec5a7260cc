"""oASP(MDP) (Ferreira and others, 2017): Q-learning over the part of the world that ASP says is known."""

from bisect import insort
from collections.abc import Iterable
from typing import Any

from asprl.agent.learners.q_learning import QLearning
from asprl.agent.learners.rules import Pair, Rules
from asprl.agent.observation import Observation, Transition
from asprl.agent.policy import Policy
from asprl.errors import AsprlError
from asprl.protocols import Solver
from asprl.records import State
from asprl.states import fault_in

TERMINAL = "terminal"
_SUCCESSORS_PER_SOLVE = 300


class Oasp(QLearning):
    """Rules that change during an episode are solved together at its end, and no others are solved again."""

    def __init__(self, solver: Solver, alpha: float, epsilon: float, gamma: float, q0: float) -> None:
        super().__init__(alpha, epsilon, gamma, q0)
        self.rules = Rules()
        self._solver = solver
        self._changed: dict[Pair, None] = {}
        self._known: set[Pair] = set()
        self._excluded: set[Pair] = set()
        """Pairs that have a rule, but no answer set."""

    def values(self, seen: Observation) -> dict[str, float]:
        values = self.table.among(seen.row, seen.view.actions)
        if self._excluded:
            values = self._allowed(seen.view.label, values)
        if not values:
            raise fault_in(seen.state, "The edited rules exclude every action", "no_action")
        return values

    def policy(self) -> Policy:
        rows = {row: self._allowed(row[0], values) for row, values in self.table.items()}
        return Policy.greedy(rows, self.table.visits)

    def _allowed(self, label: str, values: dict[str, float]) -> dict[str, float]:
        return {action: value for action, value in values.items() if (label, action) not in self._excluded}

    def update(self, transition: Transition) -> None:
        pair = (transition.seen.view.label, transition.abstract)
        successor = TERMINAL if transition.successor is None else transition.successor.view.label
        successors = self.rules.successors.setdefault(pair, [])
        if successor not in successors:
            insort(successors, successor)
            self._changed[pair] = None
        super().update(transition)

    def end_episode(self) -> None:
        if self._changed:
            self._solve(list(self._changed))
            self._changed.clear()

    def programs(self) -> dict[str, str]:
        return {"rules": self.rules.text()}

    def observed_transitions(self) -> Iterable[tuple[str, str, str]]:
        return [(*pair, end) for pair, ends in self.rules.successors.items() for end in ends if end != TERMINAL]

    def adopt(self, stem: str, origin: str, text: str) -> None:
        """Only pairs in the answer sets of the rules keep their values."""
        rules = Rules.read(origin, text)
        self.rules = rules
        self._known = set()
        self._excluded = set()
        self._solve(list(rules.successors))
        for (label, _), values in self.table.items():
            values.update({action: self.table.initial for action in values if (label, action) not in self._known})

    def _solve(self, pairs: list[Pair]) -> None:
        batches: list[list[Pair]] = []
        room = 0
        for pair in pairs:
            if room <= 0:
                batches.append([])
                room = _SUCCESSORS_PER_SOLVE
            batches[-1].append(pair)
            room -= len(self.rules.successors[pair])
        for batch in batches:
            try:
                [answers] = self._solver.solve(self.rules.program(batch), [State(())])
            except AsprlError as error:
                raise AsprlError(f"In the learnt rules: {error}", error.code) from None
            shown = [{atom[0]: atom[1] for atom in answer} for answer in answers]
            possible = {(atoms["in"], atoms["do"]) for atoms in shown}
            self._known.difference_update(batch)
            self._known |= possible
            self._excluded.difference_update(batch)
            self._excluded |= set(batch) - possible

    def known_pairs(self) -> int:
        return len(self._known)

    def save(self) -> Any:
        rules = [(*pair, successors, pair in self._known) for pair, successors in self.rules.successors.items()]
        return {"rules": rules, "added": self.rules.added, **super().save()}

    def load(self, saved: Any) -> None:
        super().load(saved)
        self.rules = Rules({(state, action): ends for state, action, ends, _ in saved["rules"]}, saved["added"])
        self._known = {(state, action) for state, action, _, known in saved["rules"] if known}
        self._excluded = set(self.rules.successors) - self._known
