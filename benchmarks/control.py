"""Does `discover` reach the usual targets in Gymnasium's control tasks, and how does PPO do in the same CPU time?

Both are scored on the same new episodes in plain Gymnasium, the scorecard through `load_policy`. PPO is
Stable-Baselines3's, with all its defaults and one thread, and is scored on its likeliest actions. That needs the
packages stable-baselines3 and torch, which asprl itself does not; LunarLander needs Box2D.

"First at target" is when a learner's own estimate first reached the target: the return of a round's last race, or the
mean of PPO's last 20 episodes. Each run is a row of OUT/rows.csv, so the same command goes on where it stopped.
"""

import csv
import re
import resource
import shutil
from argparse import ArgumentParser
from math import inf
from pathlib import Path
from statistics import fmean, median

import gymnasium
from rows import heading, row

import asprl

TARGETS = {"CartPole-v1": 500, "Acrobot-v1": -90, "MountainCar-v0": -115, "LunarLander-v3": 200}
COLUMNS = ("id", "learner", "seed", "return", "steps", "seconds", "lines", "steps_to_target", "seconds_to_target")
FIRST_EPISODE = 2**31
"""Neither learner meets this seed or a later one."""
RECENT_EPISODES = 20
ROUND = re.compile(r"after ([\d,]+) steps, episodes return (\S+)")


def cpu_seconds():
    """Of this process, and of those of its children that have ended."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def mean_return(env, act, episodes):
    total = 0.0
    for episode in range(episodes):
        observation, _ = env.reset(seed=FIRST_EPISODE + episode)
        terminated = truncated = False
        while not (terminated or truncated):
            observation, reward, terminated, truncated, _ = env.step(act(observation))
            total += float(reward)
    return total / episodes


def run_discover(name, seed, arguments):
    folder = arguments.out / f"{name}-{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    result = {"steps_to_target": inf, "seconds_to_target": inf}
    started = cpu_seconds()

    def note(text):
        found = ROUND.search(text)
        if found and float(found[2]) >= TARGETS.get(name, inf) and result["steps_to_target"] == inf:
            result.update(steps_to_target=int(found[1].replace(",", "")), seconds_to_target=cpu_seconds() - started)

    # The number of processes changes no result, and with one, the CPU time is known at every moment.
    found = asprl.discover(name, folder, seed=seed, seconds=arguments.seconds, workers=1, progress=note)
    result.update(steps=found.steps, seconds=cpu_seconds() - started, lines=found.rules)
    env = gymnasium.make(name)
    with asprl.load_policy(folder, env=env) as policy:
        return result | {"return": mean_return(env, policy.act, arguments.episodes)}


def run_ppo(name, seed, seconds, arguments):
    """Score PPO after so many CPU seconds. With --ppo-cap, let it then learn on until it is at the target."""
    import torch
    from stable_baselines3 import PPO

    torch.set_num_threads(1)
    model = PPO("MlpPolicy", gymnasium.make(name), seed=seed, device="cpu")
    result = {"steps_to_target": inf, "seconds_to_target": inf, "lines": 0}
    spent = 0.0

    def learn_a_batch():
        nonlocal spent
        started = cpu_seconds()
        model.learn(model.n_steps, reset_num_timesteps=False)
        spent += cpu_seconds() - started
        recent = [episode["r"] for episode in model.ep_info_buffer][-RECENT_EPISODES:]
        is_there = len(recent) == RECENT_EPISODES and fmean(recent) >= TARGETS.get(name, inf)
        if is_there and result["steps_to_target"] == inf:
            result.update(steps_to_target=model.num_timesteps, seconds_to_target=spent)

    def act(observation):
        return int(model.predict(observation, deterministic=True)[0])

    while spent < seconds:
        learn_a_batch()
    result.update(steps=model.num_timesteps, seconds=spent)
    result["return"] = mean_return(gymnasium.make(name), act, arguments.episodes)
    while spent < arguments.ppo_cap and result["steps_to_target"] == inf:
        learn_a_batch()
    return result


def kept(path, key, measure, *arguments):
    """Return the row with this id, learner and seed, which is measured if the file lacks it."""
    if not path.exists():
        path.write_text(",".join(COLUMNS) + "\n")
    with path.open() as file:
        for cells in csv.reader(file):
            if cells[:3] == list(map(str, key)):
                return dict(zip(COLUMNS[3:], map(float, cells[3:]), strict=True))
    result = measure(*arguments)
    with path.open("a", newline="") as file:
        csv.writer(file).writerow([*key, *[round(result[column], 2) for column in COLUMNS[3:]]])
    return result


def print_row(name, learner, results):
    middle = {column: median(result[column] for result in results) for column in COLUMNS[3:]}
    returns = [f"{middle['return']:.1f}", f"{min(result['return'] for result in results):.1f}"]
    costs = [f"{middle['steps']:,.0f}", f"{middle['seconds']:.0f}", f"{middle['lines']:.0f}" if middle["lines"] else ""]
    reached = f"{middle['seconds_to_target']:.0f} s, {middle['steps_to_target']:,.0f} steps"
    row(
        name,
        TARGETS.get(name, ""),
        learner,
        *returns,
        *costs,
        reached if middle["steps_to_target"] < inf else "not yet",
    )


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", default=list(TARGETS), metavar="ID")
    parser.add_argument("--out", type=Path, default=Path("runs/control"))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=480, help="for a discovery on one core: the default on two")
    parser.add_argument("--ppo-seeds", type=int, default=0, help="run PPO too, beside so many of the seeds")
    parser.add_argument("--ppo-cap", type=float, default=0, help="CPU seconds up to which PPO may seek the target")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    path = arguments.out / "rows.csv"
    heading("Id", "Target", "Learner", "Median return", "Worst", "Steps", "CPU s", "Lines", "First at target")
    for name in arguments.ids:
        ours = [kept(path, (name, "asprl", s), run_discover, name, s, arguments) for s in range(arguments.seeds)]
        print_row(name, "asprl", ours)
        theirs = [
            kept(path, (name, "PPO", seed), run_ppo, name, seed, result["seconds"], arguments)
            for seed, result in enumerate(ours[: arguments.ppo_seeds])
        ]
        if theirs:
            print_row(name, "PPO, defaults", theirs)


if __name__ == "__main__":
    main()
