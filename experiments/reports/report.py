"""Runs as one HTML page that needs no network: the Python form of `asprl report`."""

import io
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import msgspec
from jinja2 import Template

from asprl.environment import names
from asprl.errors import AsprlError
from asprl.experiments.evaluation import replay
from asprl.experiments.launch.task import saved_policy
from asprl.experiments.reports.animation import as_gif
from asprl.experiments.reports.comparison import Table, number, overview
from asprl.experiments.reports.figures import STYLE, Plot, plots
from asprl.experiments.reports.measures import Results, distinguishing
from asprl.experiments.runs.folder import VALUES, Run, slug
from asprl.experiments.sweeps.running import MANIFEST, Manifest
from asprl.experiments.training.summary import best_rows
from asprl.files import read_text

_POLICY_ROWS = 200
_LARGEST_VALUES = 100 * 2**20
"""A run whose saved values have more bytes than this is not opened to show its policy."""


def report(folders: Sequence[Path], out: Path | None = None, figures: str | None = None) -> Path:
    """Each folder is a run, a sweep, or holds runs. `figures` is a file format to save the plots in as well."""
    titles, runs = [], []
    for folder in folders:
        if (folder / MANIFEST).exists():
            manifest = msgspec.json.decode(read_text(folder / MANIFEST), type=Manifest)
            titles.append(manifest.title)
            found = [Run(folder / name) for name in manifest.runs]
        else:
            found = [Run(path) for path in (folder, *sorted(folder.glob("[!.]*")))]
        if not (found := [run for run in found if run.exists()]):
            raise AsprlError(f"{folder} holds no run.")
        runs += found
    worlds = ", ".join(dict.fromkeys(names.short(run.settings.env) for run in runs))
    title = titles[0] if len(titles) == len(folders) == 1 else worlds
    return write_report(title, list(map(Results, runs)), out or folders[0] / "report.html", figures)


def write_report(
    title: str,
    results: Sequence[Results],
    out: Path,
    figures: str | None = None,
    published: Table | None = None,
) -> Path:
    by_env: dict[str, list[Results]] = {}
    for result in results:
        by_env.setdefault(names.short(result.settings.env), []).append(result)
    out.parent.mkdir(parents=True, exist_ok=True)
    sections = []
    with matplotlib.rc_context(STYLE):
        for env, group in by_env.items():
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
    out.write_text(page, "utf-8")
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
    memory = run.learnt()[0]
    policy = saved_policy(run, memory)
    rows = [
        (label, [(action, number(value), value == max(values.values())) for action, value in values.items()])
        for label, values in best_rows(policy, _POLICY_ROWS)
    ]
    section: dict[str, Any] = {"seed": memory.seed, "rows": rows, "row_count": len(policy.rows)}
    try:
        frames = sorted((replay(run, trial=trial) for trial in (1, 2, 3)), key=len)[1]
    except AsprlError as error:
        return section | {"no_animation": str(error)}
    return section | {"gif": b64encode(as_gif(frames)).decode(), "frames": frames[:_POLICY_ROWS]}
