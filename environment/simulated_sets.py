"""Sets of problems that can be stepped in many states at once, so that discovery can learn from their returns."""

from abc import abstractmethod

from asprl.environment.problem_sets import Member, ProblemSet
from asprl.logic import Logic
from asprl.simulation import Simulation


class SimulatedSet(ProblemSet):
    @abstractmethod
    def simulation(self, member: Member) -> Simulation: ...

    @abstractmethod
    def logic(self) -> Logic: ...

    @abstractmethod
    def hidden_facts(self) -> set[str]:
        """Return the names of the facts that states have, but that its simulations do not show."""

    def real_facts(self) -> set[str]:
        """Return the names of the facts that give a real number in thousandths."""
        return set()
