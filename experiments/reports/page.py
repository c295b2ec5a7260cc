"""Runs as one HTML page that needs no network: the Python form of `asprl report`."""

import io
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from jinja2 import Environment

from asprl.errors import AsprlError
from asprl.experiments.evaluation.animation import MOST_FRAMES, as_gif
from asprl.experiments.evaluation.scores import by_seed
from asprl.experiments.reports.comparison import beating_table, training_table
from asprl.experiments.reports.drawing import STYLE, Plot
from asprl.experiments.reports.figures import highlights, problem_plot, training_plots
from asprl.experiments.reports.measures import Results, labelled
from asprl.experiments.reports.portraits import Portrait, portrait_of, problems_table, scores_table
from asprl.experiments.reports.tables import Table
from asprl.experiments.runs.folder import Run, slug
from asprl.experiments.runs.manifest import read_manifest
from asprl.experiments.settings import DISCOVERED, option
from asprl.files import read_text, require_replaceable, write_output
from asprl.parameters import assignments

_START = b"<footer>python "
_SCORING_STEPS, _LEAST_STEPS, _MOST_STEPS = 100_000, 1000, 5000
"""For all runs together; and the bounds for one."""
_ANIMATED = 6
"""The best runs, whose episodes are animated and longer."""
_FEW_FRAMES = 24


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
    steps = min(_MOST_STEPS, max(_LEAST_STEPS, _SCORING_STEPS // len(results)))
    animated = max(1, _ANIMATED // len(by_world))
    sections = [_section(world, group, steps, animated) for world, group in by_world.items()]
    templates = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {"base64": _base64, "svg": _svg, "gif": as_gif, "options": _options}
    with matplotlib.rc_context(STYLE):
        page = templates.from_string(read_text(Path(__file__).with_name("report.html"))).render(
            title=title, published=published, sections=sections, versions=results[0].run.record.versions
        )
        write_output(out, page.encode(), _START)
        for section in sections if figures else ():
            for plot in (*section["plots"], *section["problem_plots"]):
                name = f"{out.stem}-{slug(section['world'])}-{plot.name}.{figures}"
                plot.draw(False).savefig(out.with_name(name), dpi=160)
    _save_tables(sections, published, out.with_name(f"{out.stem}-tables"))
    return out


def _section(world: str, group: list[Results], steps: int, animated: int) -> dict[str, Any]:
    runs = labelled(group)
    best = sorted(runs, key=lambda run: -(run[1].figure("ncr") or 0))[:animated]
    portraits = [portrait_of(*run, steps, MOST_FRAMES if run in best else _FEW_FRAMES) for run in runs]
    trained = [(label, result) for label, result in runs if result.settings.abstraction != DISCOVERED]
    compared = [each for each in portraits if (each.label, each.results) in highlights(runs)]
    has_problems = any(each.problems for each in portraits)
    return {
        "world": world,
        "baseline": group[0].baseline,
        "scores": scores_table(portraits),
        "problems": problems_table(portraits) if has_problems else None,
        "problem_plots": [problem_plot([(each.label, each.problems) for each in compared])] if has_problems else [],
        "training": training_table(trained) if trained else None,
        "plots": list(training_plots(trained)) if trained else [],
        "beating": _beating(compared),
        "portraits": portraits,
        "animated": [label for label, _ in best],
    }


def _beating(portraits: list[Portrait]) -> list[tuple[str, Table]]:
    scores = [(each.label, [seed.mean_return for seed in by_seed(each.trials)]) for each in portraits if each.trials]
    trained = [each for each in portraits if each.results.settings.abstraction != DISCOVERED]
    training = [(each.label, each.results.returns.mean(axis=1).tolist()) for each in trained]
    tables = [
        ("By the stored policy's return", beating_table("beats-in-evaluation", scores)),
        ("By the mean return in training", beating_table("beats-in-training", training)),
    ]
    return [(title, table) for title, table in tables if len(table.rows) > 1]


def _save_tables(sections: list[dict[str, Any]], published: Table | None, folder: Path) -> None:
    named = [(published.name, published)] if published else []
    for section in sections:
        tables = [section["scores"], section["problems"], section["training"], *(t for _, t in section["beating"])]
        named += [(f"{slug(section['world'])}-{table.name}", table) for table in tables if table]
    folder.mkdir(exist_ok=True)
    for name, table in named:
        (folder / f"{name}.csv").write_text(table.csv(), "utf-8-sig", newline="")  # Excel needs the mark.
        (folder / f"{name}.tex").write_text(table.latex(), "utf-8")


def _svg(plot: Plot, narrow: bool) -> bytes:
    buffer, figure = io.BytesIO(), plot.draw(narrow)
    figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def _base64(data: str | bytes) -> str:
    return b64encode(data.encode() if isinstance(data, str) else data).decode()


def _options(run: Run) -> list[tuple[str, object]]:
    given = run.settings.given() | {"env": run.world.short_name, "set": " ".join(assignments(run.world.parameters))}
    return [(option(name), value) for name, value in given.items() if value != ""]
