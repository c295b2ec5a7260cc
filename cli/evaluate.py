"""asprl evaluate"""

import sys
from argparse import Namespace

from asprl.cli.output import parameters_of, print_json, print_result, progress_bar, wiring_of
from asprl.experiments import evaluation
from asprl.experiments.evaluation.replays import Frame, replay
from asprl.files import require_replaceable, write_output

_GIF_START = b"!\xfe\x05asprl\0"


def evaluate(arguments: Namespace) -> None:
    if arguments.gif:
        from asprl.experiments.evaluation.animation import MOST_FRAMES, as_gif

        require_replaceable(arguments.gif, _GIF_START)
        write_output(arguments.gif, as_gif(_frames(arguments, MOST_FRAMES)), _GIF_START)
        print(f"Saved {arguments.gif}", file=sys.stderr)
    if arguments.replay:
        frames = _frames(arguments, None)
        return print_json(frames) if arguments.json else print("\n\n".join(map(str, frames)))
    with progress_bar("problems") as bar:
        result = evaluation.evaluate(
            arguments.folder,
            arguments.env,
            arguments.episodes,
            wiring_of(arguments),
            set=parameters_of(arguments),
            break_loops=arguments.break_loops,
            plans=arguments.plans,
            seconds=arguments.seconds,
            progress=bar.update,
        )
    print_result(result, arguments)


def _frames(arguments: Namespace, most: int | None) -> list[Frame]:
    seed, trial = arguments.replay or (None, 1)
    options = {"set": parameters_of(arguments), "break_loops": arguments.break_loops, "most": most}
    return replay(arguments.folder, arguments.env, seed, trial, wiring_of(arguments), **options)
