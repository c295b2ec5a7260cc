"""Runs in the peer's Python: times RLASP-core's learning loop, or records the views that it gives.

peer_side.py PEER rate  ENV PROGRAM SECONDS ALPHA EPSILON Q0
peer_side.py PEER views ENV PROGRAM STATES
"""

import json
import random
import sys
import time

sys.path.insert(0, sys.argv[1])
from src import control, mdp, policy
from src.mdp.abstraction import CarcassBuilder


def episodes_of(env, program):
    """Return the peer's source of abstract episodes, and their step limit."""
    kind, _, size = env.partition(":")
    if kind == "blocks":
        return CarcassBuilder(mdp.BlocksWorldBuilder(int(size)), program), 3 * int(size) + 1
    return CarcassBuilder(mdp.GymMinigridBuilder(env), program), None


class OutOfTime(Exception):
    pass


class Stopwatch:
    def __init__(self, seconds):
        self.steps, self.start, self.seconds = 0, time.perf_counter(), seconds

    def callback(self, **_):
        self.steps += 1
        if time.perf_counter() - self.start > self.seconds:
            raise OutOfTime


def rate(env, program, *numbers):
    """Only learning is timed, which favours the peer: no start-up, and no files."""
    seconds, alpha, epsilon, q0 = map(float, numbers)
    source, limit = episodes_of(env, program)
    table, planner = policy.QTablePolicy(q0), policy.PlannerPolicy(1, source)
    explorer = policy.PlanningEpsilonGreedyPolicy(planner, policy.RandomPolicy(), table, epsilon, False)
    learner = control.QLearningControl(policy.QTablePolicy(q0), explorer, alpha)
    watch = Stopwatch(seconds)
    try:
        while True:
            learner.learn_episode(source.build_mdp(), limit, watch)
    except OutOfTime:
        return watch.steps / (time.perf_counter() - watch.start)


def views(env, program, count):
    source, _ = episodes_of(env, program)
    found = []
    while len(found) < int(count):
        episode = source.build_mdp()
        for _ in range(40):
            if not episode.available_actions:
                break
            world = episode.mdp
            found.append(
                {
                    "state": sorted({*world.state, *world.state_static}),
                    "actions": sorted(world.available_actions),
                    "label": episode.state.removeprefix("carcass_").partition("[")[0],
                    "groups": {a: sorted(episode.ground_actions_of(a)) for a in episode.available_actions},
                }
            )
            # The peer also offers inadmissible actions, and fails on taking one.
            covered = {action for group in found[-1]["groups"].values() for action in group}
            if not (choices := sorted(covered & world.available_actions)):
                break
            episode.transition(random.choice(choices))
    return found[: int(count)]


random.seed(0)
print(json.dumps({"rate": rate, "views": views}[sys.argv[2]](*sys.argv[3:])))
