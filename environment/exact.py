"""Listing a world that knows its chances."""

from collections.abc import Iterable

from asprl.environment.world import ExactWorld, World
from asprl.errors import AsprlError
from asprl.graphs import StateGraph
from asprl.listing import Limits, list_states
from asprl.records import Episode, State

EXACT = Limits(states=50_000, pairs=400_000, outcomes=10_000_000, atoms=5_000_000)
"""What an exact analysis takes."""
_OUTCOMES_PER_PAIR = 10
_FIRST = Episode(0, 1)


def enumerate_world(world: World, name: str, episode: Episode = _FIRST, most_pairs: int | None = None) -> StateGraph:
    """List all that can be reached from the starts of one episode. `most_pairs` lowers the limit on their number."""
    exact = require_exact(world, name)
    limits = EXACT
    if most_pairs:
        limits = EXACT._replace(states=most_pairs, pairs=most_pairs, outcomes=_OUTCOMES_PER_PAIR * most_pairs)
    graph = list_world(exact, exact.starts(episode), limits)
    if graph is None:
        raise too_large(name)
    return graph


def list_world(world: ExactWorld, starts: Iterable[tuple[float, State]], limits: Limits) -> StateGraph | None:
    """Return None if the world passes the limits."""
    return list_states(starts, world.outcomes, limits) if (world.size() or 0) <= limits.states else None


def require_exact(world: World, name: str) -> ExactWorld:
    if not isinstance(world, ExactWorld):
        raise AsprlError(f"{name} cannot list its states and chances, so it has no exact analysis.", "not_exact")
    return world


def too_large(name: str) -> AsprlError:
    return AsprlError(
        f"{name} is too large for an exact analysis, which takes up to {EXACT.states:,} states, {EXACT.pairs:,} "
        f"state-action pairs, {EXACT.outcomes:,} outcomes and {EXACT.atoms:,} facts in all. "
        "Try a smaller size, or leave out --exact to check a sample.",
        "too_large",
    )
