"""The registry of learners. It is cheap to import: a learner's module is loaded when one is made."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from asprl.agent.learner import Learner
    from asprl.protocols import Solver


class LearnerKind(NamedTuple):
    summary: str
    options: dict[str, float]
    """The options that it takes, with their defaults. They are its constructor's keywords."""
    home: str
    """Its module in this package, and its class."""
    uses_solver: bool = False


_Q_OPTIONS = {"alpha": 0.2, "epsilon": 0.1, "gamma": 0.9, "q0": 0.0}

LEARNERS = {
    "adaptive": LearnerKind(
        "plans or learns from returns, whichever its experience shows to work", {"gamma": 0.99}, "adaptive.Adaptive"
    ),
    "lambda-return": LearnerKind(
        "learns from what really followed, for rows that stand for many states",
        {"gamma": 0.9},
        "lambda_return.LambdaReturn",
    ),
    "model-based": LearnerKind(
        "plans on a learnt model, for rows that are exact states", {"gamma": 0.99}, "model_based.ModelBased"
    ),
    "q-learning": LearnerKind("one-step Q-learning, as in the thesis", _Q_OPTIONS, "q_learning.QLearning"),
    "oasp": LearnerKind("oASP(MDP): Q-learning that writes what it observes as rules", _Q_OPTIONS, "oasp.Oasp", True),
}
DEFAULT = "adaptive"


def make_learner(name: str, options: Mapping[str, float | None], solver: "Solver") -> "Learner":
    """An option that is missing or `None` takes its default. One that the learner does not take is ignored."""
    entry = LEARNERS[name]
    module, _, class_name = entry.home.partition(".")
    learner_class = getattr(import_module(f"{__name__}.{module}"), class_name)
    keywords = {key: default if options.get(key) is None else options[key] for key, default in entry.options.items()}
    learner: Learner = learner_class(solver, **keywords) if entry.uses_solver else learner_class(**keywords)
    return learner
