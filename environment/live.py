"""Reading states from a Gymnasium environment that someone else is stepping."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from asprl.environment.builtin.minigrid_world import Minigrid
from asprl.environment.builtin.registered import is_minigrid, world_of
from asprl.environment.gymnasium_world import GymnasiumWorld
from asprl.environment.identity import OBSERVATION_PARAMETERS, Identity
from asprl.environment.python_world import CheckedWorld, cleaned
from asprl.environment.world import World
from asprl.errors import AsprlError, shortened
from asprl.records import State


class Adapter(NamedTuple):
    read: Callable[[Any], State]
    """From an observation to a state."""
    codes: Mapping[str, int]
    """From an action to its number."""


def adapter_for_env(env: Any, learnt_on: Identity) -> Adapter:
    """Read a user's environment as the world `learnt_on` was read."""
    parameters = {key: value for key, value in learnt_on.parameters.items() if key in OBSERVATION_PARAMETERS}
    if is_minigrid(env):
        reader = Minigrid.reader(env, **parameters)
        return Adapter(lambda observation: reader.state(), reader.codes)
    return adapter_for_world(world_of(env, parameters, str(env.unwrapped)), learnt_on)


def adapter_for_world(world: World, identity: Identity) -> Adapter:
    """Read observations that are like those of the world's own environment."""
    inner = world.inner if isinstance(world, CheckedWorld) else world
    if isinstance(inner, Minigrid):
        raise AsprlError(
            "Minigrid's facts are read from the environment itself. Call act(env), or load_policy(DIR, env=env)."
        )
    if not isinstance(inner, GymnasiumWorld):
        raise AsprlError(f"{identity} is no Gymnasium environment, so give act() an asprl.State.")

    def read(observation: Any) -> State:
        if observation is None:
            raise AsprlError(f"Give act() the observation of {identity}, and not the environment.")
        try:
            state = inner.state(observation)
        except (TypeError, ValueError, LookupError) as error:
            raise AsprlError(f"{shortened(repr(observation))} is no observation of {identity}: {error}.") from error
        return state if inner is world else cleaned(state)

    return Adapter(read, inner.codes)
