"""Runs as one HTML page that needs no network: the Python form of `asprl report`."""

import io
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from jinja2 import Template

from asprl.errors import AsprlError
from asprl.experiments.evaluation.animation import MOST_FRAMES, as_gif
from asprl.experiments.evaluation.policy_table import policy_lines
from asprl.experiments.evaluation.replays import frames_of
from asprl.experiments.launch.resolving import evaluated_task, world_for
from asprl.experiments.launch.services import Services
from asprl.experiments.reports.comparison import Table, overview
from asprl.experiments.reports.figures import STYLE, Plot, plots
from asprl.experiments.reports.measures import Results, distinguishing
from asprl.experiments.runs.folder import VALUES, Run, slug
from asprl.experiments.runs.manifest import read_manifest
from asprl.files import read_text, require_replaceable, write_output

_START = b"<!doctype html>"
_LABELS = 200
_LARGEST_VALUES = 100 * 2**20
"""A run whose saved values have more bytes than this is not opened to show its policy."""


def report(
    folders: str | Path | Sequence[str | Path], out: str | Path | None = None, figures: str | None = None
) -> Path:
    """Each folder is a run, a sweep, or holds runs. `figures` is a file format to save the plots in as well."""
    paths = [Path(folders)] if isinstance(folders, str | Path) else list(map(Path, folders))
    titles, runs = [], []
    for folder in paths:
        if manifest := read_manifest(folder):
            titles.append(manifest.title)
            found = [Run(folder / name) for name in manifest.runs]
        else:
            found = [Run(path) for path in (folder, *sorted(folder.glob("[!.]*")))]
        if not (found := [run for run in found if run.exists()]):
            raise AsprlError(f"{folder} holds no run.")
        runs += found
    title = titles[0] if len(titles) == len(paths) == 1 else ", ".join(dict.fromkeys(str(run.world) for run in runs))
    return write_report(title, list(map(Results, runs)), Path(out or paths[0] / "report.html"), figures)


def write_report(
    title: str, results: Sequence[Results], out: Path, figures: str | None = None, published: Table | None = None
) -> Path:
    require_replaceable(out, _START)
    by_world: dict[str, list[Results]] = {}
    for result in results:
        by_world.setdefault(str(result.run.world), []).append(result)
    out.parent.mkdir(parents=True, exist_ok=True)
    sections = []
    with matplotlib.rc_context(STYLE):
        for env, group in by_world.items():
            labelled = list(zip(distinguishing([result.settings for result in group]), group, strict=True))
            drawn = list(plots(labelled))
            for plot in drawn if figures else ():
                plot.figure.savefig(out.with_name(f"{out.stem}-{slug(env)}-{plot.name}.{figures}"), dpi=160)
            label, best = max(labelled, key=lambda pair: pair[1].figure("ncr") or 0)
            sections.append({"env": env, "plots": list(map(_embedded, drawn)), "best": label, **_policy(best.run)})
    template = Template(read_text(Path(__file__).with_name("report.html")), autoescape=True, trim_blocks=True)
    versions = results[0].run.record.versions
    page = template.render(
        title=title, overview=overview(results), published=published, sections=sections, versions=versions
    )
    write_output(out, page.encode(), _START)
    return out


def _embedded(plot: Plot) -> dict[str, str]:
    buffer = io.BytesIO()
    plot.figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return {
        "title": plot.title,
        "caption": plot.caption,
        "name": plot.name,
        "svg": b64encode(buffer.getvalue()).decode(),
    }


def _policy(run: Run) -> dict[str, Any]:
    if not (run.folder / VALUES).exists() or (run.folder / VALUES).stat().st_size > _LARGEST_VALUES:
        return {}
    learnt = run.policy()
    lines = policy_lines(learnt.policy, _LABELS)
    section = {"seed": learnt.seed, "lines": lines, "labels": len(learnt.policy.labels)}
    try:
        with Services(world=world_for(run)) as services:
            frames = frames_of(evaluated_task(run, services), services, learnt, 1, MOST_FRAMES)
    except AsprlError as error:
        return section | {"no_animation": str(error)}
    return section | {"gif": b64encode(as_gif(frames)).decode(), "frames": frames}
