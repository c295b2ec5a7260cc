"""asprl evaluate"""

import sys
from argparse import Namespace
from pathlib import Path

from asprl.cli.output import parameters_of, print_json, print_result, progress_bar, vary_of, wiring_of
from asprl.errors import AsprlError
from asprl.experiments import evaluation
from asprl.experiments.evaluation.replays import Frame, replay


def evaluate(arguments: Namespace) -> None:
    if arguments.replay and any(len(values) > 1 for values in (vary_of(arguments) or {}).values()):
        raise AsprlError("--replay shows an episode of one problem. Name it with --set in place of --vary.")
    if arguments.gif:
        _frames(arguments, arguments.gif)
        print(f"Saved {arguments.gif}", file=sys.stderr)
    if arguments.replay:
        frames = _frames(arguments, None)
        return print_json(frames) if arguments.json else print("\n\n".join(map(str, frames)))
    with progress_bar("episodes") as bar:
        result = evaluation.evaluate(
            arguments.folder,
            arguments.env,
            arguments.episodes,
            wiring_of(arguments),
            set=parameters_of(arguments),
            against=arguments.against or (),
            vary=vary_of(arguments),
            break_loops=arguments.break_loops,
            plans=arguments.plans,
            seconds=arguments.seconds,
            out=arguments.out,
            progress=bar.update,
        )
    print_result(result, arguments)


def _frames(arguments: Namespace, gif: Path | None) -> list[Frame]:
    """With --vary, the episode is one of the first problem."""
    seed, trial = arguments.replay or (None, 1)
    first = {key: values[0] for key, values in (vary_of(arguments) or {}).items()}
    return replay(
        arguments.folder,
        arguments.env,
        seed,
        trial,
        wiring_of(arguments),
        set=(parameters_of(arguments) or {}) | first,
        break_loops=arguments.break_loops,
        gif=gif,
    )
