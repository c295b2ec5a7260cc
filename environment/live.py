"""Acting in a Gymnasium or pyRDDLGym environment that someone else is stepping."""

from collections.abc import Callable
from typing import Any

from asprl.environment.builtin.minigrid_world import Minigrid
from asprl.environment.builtin.observed import Observed
from asprl.environment.builtin.registered import is_minigrid, world_of
from asprl.environment.gymnasium_world import GymnasiumWorld
from asprl.environment.identity import OBSERVATION_PARAMETERS, Identity
from asprl.environment.python_world import CheckedWorld, cleaned
from asprl.environment.world import World
from asprl.errors import AsprlError, shortened
from asprl.records import Description, Parameters, State

Choose = Callable[[State], str]
Adapter = Callable[[Any, Choose], Any]
"""From an observation, or None for the environment's own state, and a policy to what `env.step` takes."""


def adapter_for_rddl(env: Any, learnt_on: Description) -> Adapter:
    from asprl.environment.rddl.live import LiveInstance

    instance = LiveInstance(env)
    instance.require_like(learnt_on.predicates)
    return instance.act


def adapter_for_env(env: Any, learnt_on: Identity, check: Callable[[Description], None]) -> Adapter:
    """Read a user's environment as the world `learnt_on` was read. `check` may refuse what it says of itself."""
    if learnt_on.is_problem_set:
        raise AsprlError(f"The policy was learnt on {learnt_on}, so it cannot act in {env}. Give act() an asprl.State.")
    parameters = {key: value for key, value in learnt_on.parameters.items() if key in OBSERVATION_PARAMETERS}
    if is_minigrid(env):
        reader = Minigrid.reader(env, **parameters)
        return lambda _, choose: reader.codes[choose(reader.state())]
    return _adapter_with(parameters, env, learnt_on, check)


def adapter_for_class(world: World, env: Any, learnt_on: Identity, check: Callable[[Description], None]) -> Adapter:
    """Read a user's environment, if there is one, as the user's class or object `world` reads its own."""
    inner = world.inner if isinstance(world, CheckedWorld) else world
    if env is not None and isinstance(inner, Observed):  # Its arrays may be of other sizes.
        return _adapter_with(inner.parameters, env, learnt_on, check)
    return adapter_for_world(world, learnt_on)


def _adapter_with(
    parameters: Parameters, env: Any, learnt_on: Identity, check: Callable[[Description], None]
) -> Adapter:
    world = world_of(env, parameters, str(env.unwrapped))
    check(world.describe())
    return adapter_for_world(world, learnt_on)


def adapter_for_world(world: World, identity: Identity) -> Adapter:
    """Read observations that are like those of the world's own environment."""
    inner = world.inner if isinstance(world, CheckedWorld) else world
    if isinstance(inner, Minigrid):
        raise AsprlError(
            "Minigrid's facts are read from the environment itself. Call act(env), or load_policy(DIR, env=env)."
        )
    if identity.kind == "rddl":
        raise AsprlError("An observation does not say which instance it is of. Call load_policy(DIR, env=env).")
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

    return lambda observation, choose: inner.codes[choose(read(observation))]
