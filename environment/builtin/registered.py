"""Opening Gymnasium and Minigrid ids."""

import os

import gymnasium

from asprl.environment.builtin.minigrid_world import Minigrid
from asprl.environment.builtin.toy_text import BY_CLASS
from asprl.environment.gymnasium_world import GymnasiumWorld, is_discrete
from asprl.environment.world import World
from asprl.errors import AsprlError


def ids(likely: str = "MiniGrid") -> list[str]:
    """Return the registered ids. Minigrid is slow to import, so it is left out if `likely` is there without it."""
    if likely not in gymnasium.registry:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import minigrid  # noqa: F401
    return list(gymnasium.registry)


def open_registered(name: str) -> World:
    """Open one of `ids()`. Nothing else may reach `gymnasium.make`, which imports the module in `module:Id`."""
    try:
        env = gymnasium.make(name, disable_env_checker=True)
        if "WFC" in name:
            env.reset(seed=0)  # Only now does it need its extra packages and its pattern images.
    except (ImportError, OSError, gymnasium.error.Error) as error:
        raise AsprlError(f"Cannot open {name}: {error}", "unknown_environment") from None
    kinds = [kind.__name__ for kind in type(env.unwrapped).__mro__]
    if "MiniGridEnv" in kinds:
        return Minigrid(env)
    if kinds[0] in BY_CLASS:
        return BY_CLASS[kinds[0]](env)
    if not is_discrete(env.observation_space):
        raise AsprlError(
            f"{name} has no discrete observations. Turn them into facts in a subclass of "
            "asprl.environment.gymnasium_world.GymnasiumWorld, and name that as module:Class.",
            "unknown_environment",
        )
    world = GymnasiumWorld(env)
    world.predicates = ("observation/1", "observation/2", "action/1")
    return world
