"""Opening Gymnasium and Minigrid ids and objects."""

import os
from typing import Any

import gymnasium
from gymnasium.envs.registration import load_env_creator

from asprl.environment.builtin import bands
from asprl.environment.builtin.minigrid_world import Minigrid
from asprl.environment.builtin.toy_text import BY_CLASS
from asprl.environment.gymnasium_world import GymnasiumWorld, is_discrete
from asprl.environment.identity import EXAMPLES, OBSERVATION_PARAMETERS
from asprl.environment.keywords import keywords_of
from asprl.environment.world import World
from asprl.errors import AsprlError, nearest, shortened
from asprl.parameters import require_known
from asprl.records import Parameters

_KEEP_THE_RULES = (
    gymnasium.wrappers.TimeLimit,
    gymnasium.wrappers.OrderEnforcing,
    gymnasium.wrappers.PassiveEnvChecker,
)


def ids(likely: str = "MiniGrid") -> list[str]:
    """Return the registered ids. Minigrid is slow to import, so it is left out if `likely` is there without it."""
    if likely not in gymnasium.registry:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import minigrid  # noqa: F401
    return list(gymnasium.registry)


def open_registered(name: str, parameters: Parameters) -> World:
    # Nothing but a registered id may reach `gymnasium.make`, which imports the module in `module:Id`.
    if name not in (known := ids(name)):
        if ".py" in name:
            module = shortened(name.partition(".py")[0])
            raise AsprlError(f"Name a world in Python by its module and class: {module}:Class.", "unknown_environment")
        raise AsprlError(
            f"There is no environment {shortened(name)!r}.{nearest(name, known + EXAMPLES)}\n"
            f"Name one like {', '.join(EXAMPLES)}, a Minigrid or Gymnasium id, FILE.lp, PDDL problems or module:Class.",
            "unknown_environment",
        )
    try:
        takes = make_keywords(name) if parameters else set()
        if takes is not None:
            require_known(parameters, {*takes, *OBSERVATION_PARAMETERS}, name)
        own = {
            key: value
            for key, value in parameters.items()
            if key in OBSERVATION_PARAMETERS and key not in (takes or ())
        }
        keywords = {key: value for key, value in parameters.items() if key not in own}
        env = gymnasium.make(name, disable_env_checker=True, **keywords)
        if keywords or "WFC" in name:
            env.reset(seed=0)  # Only now may it find a value wrong, or need extra packages and pattern images.
    except AsprlError:
        raise
    except Exception as error:
        reason = str(error).partition(" was raised from the environment creator")[0] or type(error).__name__
        given = " with these parameters" if parameters else ""
        raise AsprlError(f"Cannot open {name}{given}: {shortened(reason, 300)}", "unknown_environment") from None
    return world_of(env, own, name)


def make_keywords(name: str) -> set[str] | None:
    """Return the keywords that `gymnasium.make` takes for an id, or nothing if it takes any."""
    maker: Any = gymnasium.spec(name).entry_point
    known = keywords_of(load_env_creator(maker) if isinstance(maker, str) else maker)
    return None if known is None else (known | {"max_episode_steps"}) - {"render_mode"}


def world_of(env: Any, parameters: Parameters, name: str) -> World:
    """Return the world that plays a Gymnasium environment."""
    if is_minigrid(env):
        require_known(parameters, ("view",), name)
        return Minigrid(env, **parameters)
    if not is_discrete(env.observation_space):
        require_known(parameters, bands.PARAMETERS, name)
        if not env.observation_space.is_np_flattenable:
            raise AsprlError(
                f"The observations of {name} are not numbers. Turn them into facts in a subclass of "
                "asprl.environment.gymnasium_world.GymnasiumWorld, and name that as module:Class.",
                "unknown_environment",
            )
        return bands.Banded(env, parameters)
    require_known(parameters, (), name)
    if (toy_text := BY_CLASS.get(type(env.unwrapped).__name__)) and _is_plain(env):
        return toy_text(env)
    world = GymnasiumWorld(env)
    world.predicates, world.action_predicates = ("observation/1", "observation/2", "action/1"), ("action/1",)
    if type(env.unwrapped).__name__ == "BlackjackEnv":  # A hand that is won is a return, and no goal.
        world.has_goal = False
    return world


def is_minigrid(env: Any) -> bool:
    return any(kind.__name__ == "MiniGridEnv" for kind in type(env.unwrapped).__mro__)


def _is_plain(env: Any) -> bool:
    """Return whether no wrapper can make it differ from its published table of transitions."""
    while isinstance(env, _KEEP_THE_RULES):
        env = env.env
    return env is env.unwrapped
