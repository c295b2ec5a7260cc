"""asprl evaluate"""

import sys
from argparse import Namespace

from msgspec.structs import replace

from asprl.cli.output import prepare_to_solve, print_json, table, wiring_of
from asprl.environment import names
from asprl.environment.pictures import as_text
from asprl.experiments import evaluation
from asprl.experiments.evaluation import Evaluation, Frame


def evaluate(arguments: Namespace) -> None:
    prepare_to_solve()
    if arguments.replay or arguments.gif:
        frames = evaluation.replay(arguments.folder, arguments.env, *(arguments.replay or ()))
    if arguments.gif:
        from asprl.experiments.reports.animation import as_gif

        arguments.gif.write_bytes(as_gif(frames))
        print(f"Saved {arguments.gif}", file=sys.stderr)
    if arguments.replay:
        return print_json(frames) if arguments.json else print("\n\n".join(map(_frame, range(len(frames)), frames)))
    wiring = wiring_of(arguments)
    if not (wiring.environment_at or wiring.abstraction_at or wiring.workers):
        wiring = replace(wiring, in_process=True)
    result = evaluation.evaluate(arguments.folder, arguments.env, arguments.episodes, wiring)
    return print_json(result) if arguments.json else print(_worded(result))


def _frame(step: int, frame: Frame) -> str:
    picture = as_text(frame.picture) or " ".join(frame.facts)
    action = frame.concrete if frame.abstract == frame.concrete else f"{frame.abstract}: {frame.concrete}"
    return f"{picture}\n{step}. {frame.state}" + (f" -> {action}, reward {frame.reward:g}" * bool(action))


def _worded(result: Evaluation) -> str:
    seeds = "" if len(result.seeds) == 1 else f" for each of {len(result.seeds)} seeds"
    figures = [
        (
            "Goal reached",
            f"{result.success_rate:.1%}",
            f"median seed {result.median_success_rate:.1%}" * bool(seeds),
        ),
        ("Mean return", f"{result.mean_return:.4g}", f"median seed {result.median_return:.4g}" * bool(seeds)),
        ("Mean steps", f"{result.mean_steps:.1f}", ""),
        ("Steps in states without values", f"{result.unseen_share:.1%}", ""),
    ]
    worst = [(f"{t.seed}:{t.episode}", f"{t.total:.4g}", t.steps, "yes" if t.success else "no") for t in result.worst]
    return f"""\
{names.short(result.env)}, {result.episodes:,} new episodes{seeds}:
{table(figures)}

The worst, to see with --replay SEED:EPISODE:
{table([("Episode", "Return", "Steps", "Goal"), *worst])}"""
