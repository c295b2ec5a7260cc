"""What the search for a scorecard takes: a world as simulations, and what its model and its user know of it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from asprl.discovery.scorecards.model import Knowledge, knowledge_of
from asprl.discovery.scorecards.search import Workload
from asprl.discovery.stepping.worlds import SteppedWorlds
from asprl.environment.problem_sets import Member
from asprl.environment.simulated_sets import SimulatedSet
from asprl.experiments.discovering.inventory import Inventory
from asprl.experiments.discovering.scorecards.batched import BatchedProgram, Unplayable
from asprl.experiments.discovering.scorecards.reading import UserProgram
from asprl.experiments.discovering.scorecards.solved import SolvedProgram
from asprl.experiments.discovering.stepped import stepped_worlds
from asprl.experiments.launch.services import Services
from asprl.simulation import Simulation


class ScorecardMaterial(NamedTuple):
    simulations: Sequence[Simulation] | SteppedWorlds
    knowledge: Knowledge
    workload: Workload


def material_of(
    inventory: Inventory, users: UserProgram, shown: Sequence[str], services: Services, seed: int
) -> ScorecardMaterial:
    """Take the quickest way that can play the user's program. `shown` are the helpers that new lines may read."""
    world = inventory.folder
    if isinstance(world, SimulatedSet) and not users.reads_any(world.hidden_facts()):
        return _simulated(world, inventory.learnt_from, users, shown, services)
    solved = SolvedProgram(users, shown, services.solver())
    worlds = [member.world for member in inventory.learnt_from] or [services.world]
    stepped = stepped_worlds(services, worlds, seed, solved.derive if shown or users.lines else None)
    return ScorecardMaterial(stepped, _with_users(Knowledge(), solved), Workload())


def _simulated(
    world: SimulatedSet, members: Sequence[Member], users: UserProgram, shown: Sequence[str], services: Services
) -> ScorecardMaterial:
    simulations = list(map(world.simulation, members))
    knowledge = knowledge_of(world.logic())
    with suppress(Unplayable):
        return ScorecardMaterial(simulations, _with_users(knowledge, BatchedProgram(users, shown)), Workload())
    solved = SolvedProgram(users, shown, services.solver())
    return ScorecardMaterial(list(map(solved.added_to, simulations)), _with_users(knowledge, solved), Workload())


def _with_users(knowledge: Knowledge, program: BatchedProgram | SolvedProgram) -> Knowledge:
    scorecard = program.scorecard if any(program.scorecard.values()) else {}
    return replace(knowledge, given=program.helpers, scorecard=scorecard)
