"""From some worlds that can be reset and stepped to all that the search for a scorecard takes."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

from asprl.discovery.language.facts import read
from asprl.discovery.language.relations import Relation
from asprl.discovery.language.tables import Tables
from asprl.discovery.scorecards.advice import tables_of
from asprl.discovery.scorecards.playing import Stage
from asprl.discovery.scorecards.words import Lexicon
from asprl.discovery.stepping.naming import Naming
from asprl.discovery.stepping.probing import probe
from asprl.discovery.stepping.quantities import add_quantities
from asprl.discovery.stepping.runner import Runner
from asprl.discovery.stepping.simulation import SteppedSimulation
from asprl.discovery.stepping.sizes import add_sizes
from asprl.discovery.worlds.arguments import roles_of
from asprl.discovery.worlds.roles import values_of
from asprl.discovery.worlds.survey import Snapshots
from asprl.records import State
from asprl.simulation import Playable

_PROBED_STEPS = 1200
_LEAST_PROBED_STEPS = 400
_KEPT_STATES = 1 << 15
_COUNT_COST = 1.0
"""Few trials cannot tell "at least 2 neighbours" from points for each, which go on growing in a larger world."""
_PRIVATE = "_"
"""Facts and actions that begin with this are the search's own, and no line may read them."""


class WorldSource(NamedTuple):
    open: Callable[[], Playable]
    """It returns another instance of the world."""
    max_steps: int


class SteppedStage(Stage):
    simulation: SteppedSimulation
    length: float
    """The steps of an episode, on average, when some were last played."""


class SteppedWorlds:
    """One world in some sizes, which agree on what their facts mean.

    `derive` adds facts to a state. Worlds that use a connection cannot be shared with forks, and are not `forkable`.
    """

    def __init__(
        self,
        sources: Sequence[WorldSource],
        seed: int,
        derive: Callable[[State], State] | None = None,
        forkable: bool = True,
    ) -> None:
        self.forkable = forkable
        rng = Random(seed)
        steps = max(_LEAST_PROBED_STEPS, _PROBED_STEPS // len(sources))
        self._probes = [probe(source.open, steps, rng) for source in sources]
        self._samples = [list(dict.fromkeys([*one.starts, *[t[0] for t in one.transitions]])) for one in self._probes]
        derived = lru_cache(_KEPT_STATES)(derive) if derive else _unchanged

        def public(state: State) -> State:
            if not (derive and state.actions):
                return state
            full = derived(state)
            return State(tuple([one for one in full.facts if not one.startswith(_PRIVATE)]), full.actions, full.fixed)

        self.roles = roles_of([(public(a), act, public(b)) for one in self._probes for a, act, b in one.transitions])
        samples = [list(map(public, sample)) for sample in self._samples]
        states = [state for sample in samples for state in sample]
        naming = Naming(self.roles, states)
        constants = values_of(Snapshots(states), set())
        self.stages: list[SteppedStage] = []
        for source, one, sample in zip(sources, self._probes, samples, strict=True):
            runner = Runner(source.open, one.abilities)
            simulation = SteppedSimulation(runner, naming, sample, constants, source.max_steps, derived)
            self.stages.append(SteppedStage(simulation))
            self.stages[-1].length = one.length

    @property
    def steps(self) -> int:
        """How many steps the worlds have made so far."""
        return sum([one.steps for one in self._probes]) + sum([one.simulation.runner.steps for one in self.stages])

    def lexicon(self, given: Sequence[Relation]) -> Lexicon:
        """Return the words that lines may use, as the first look at the worlds has shown them."""
        batches = [(one, one.simulation.showing(own)) for one, own in zip(self.stages, self._samples, strict=True)]
        tables = tables_of(batches)
        facts = {one: table for one, table in tables.facts.items() if not one.pattern.startswith(_PRIVATE)}
        changing = {predicate for stage, states in batches for predicate in stage.changing_tables(states)}
        actions = [read(action)[0] for stage in self.stages for action in stage.simulation.actions[:-1]]
        lexicon = Lexicon(Tables(facts, tables.everywhere), actions, changing, given)
        add_quantities(self.roles, lexicon)
        lexicon.add_recursion()
        first = len(lexicon.words)
        lexicon.add_counts()
        lexicon.words[first:] = [word._replace(cost=word.cost + _COUNT_COST) for word in lexicon.words[first:]]
        add_sizes(self.roles, [tables_of([batch]) for batch in batches], lexicon)
        return lexicon


def _unchanged(state: State) -> State:
    return state
