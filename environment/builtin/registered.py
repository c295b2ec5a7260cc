"""Opening Gymnasium and Minigrid ids and objects."""

import os
from typing import Any

import gymnasium
from gymnasium.envs.registration import load_env_creator

from asprl.environment.builtin.minigrid_world import Minigrid
from asprl.environment.builtin.observed import Observed
from asprl.environment.builtin.toy_text import BY_CLASS, Wrapped
from asprl.environment.gymnasium_world import GymnasiumWorld, is_discrete
from asprl.environment.identity import BAND_PARAMETERS, EXAMPLES, OBSERVATION_PARAMETERS
from asprl.environment.keywords import keywords_of
from asprl.environment.world import World
from asprl.environment.wrappers import observation_wrappers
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
            f"Name one like {', '.join(EXAMPLES)}, a Minigrid or Gymnasium id, FILE.lp, "
            "PDDL or RDDL problems, or module:Class.",
            "unknown_environment",
        )
    try:
        keywords, own = divided(parameters, make_keywords(name) if parameters else set(), name)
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


def divided(parameters: Parameters, takes: set[str] | None, name: str) -> tuple[Parameters, Parameters]:
    """Return the keywords for an environment that takes these (None: any), and the parameters of its facts."""
    if takes is not None:
        require_known(parameters, {*takes, *OBSERVATION_PARAMETERS}, name)
    own = {
        key: value for key, value in parameters.items() if key in OBSERVATION_PARAMETERS and key not in (takes or ())
    }
    return {key: value for key, value in parameters.items() if key not in own}, own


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
    altered_by = observation_wrappers(env)
    if is_discrete(env.observation_space):
        world = _discrete_world(env, parameters, name, is_altered=bool(altered_by))
    elif env.observation_space.is_np_flattenable:
        require_known(parameters, ("names", "flattened", *BAND_PARAMETERS), name)
        world = Observed(env, parameters)
    else:
        raise AsprlError(
            f"The observations of {name} are not numbers. Turn them into facts in a subclass of "
            "asprl.environment.gymnasium_world.GymnasiumWorld, and name that as module:Class.",
            "unknown_environment",
        )
    world.altered_by = altered_by
    return world


def _discrete_world(env: Any, parameters: Parameters, name: str, is_altered: bool) -> World:
    """With `view=raw`, the facts are the bare observation even where asprl has names for its parts."""
    kind = type(env.unwrapped).__name__
    toy_text = BY_CLASS.get(kind)
    require_known(parameters, ("view",) if toy_text else ("names",), name)
    if parameters.get("view", "raw") != "raw":
        raise AsprlError(f"{name} has no view {shortened(repr(parameters['view']))}. Choose raw, or leave it out.")
    if toy_text and not is_altered and not parameters:
        return toy_text(env) if _is_plain(env) else Wrapped(env, toy_text(env.unwrapped))
    if "names" in parameters:
        world: GymnasiumWorld = Observed(env, parameters)
    else:
        world = GymnasiumWorld(env)
        world.action_predicates = ("action/1",)
        world.predicates = ("observation/1", "observation/2", "action/1")
    if kind == "BlackjackEnv":  # A hand that is won is a return, and no goal.
        world.has_goal = False
    return world


def is_minigrid(env: Any) -> bool:
    return any(kind.__name__ == "MiniGridEnv" for kind in type(env.unwrapped).__mro__)


def _is_plain(env: Any) -> bool:
    """Return whether no wrapper can make it differ from its published table of transitions."""
    while isinstance(env, _KEEP_THE_RULES):
        env = env.env
    return env is env.unwrapped
