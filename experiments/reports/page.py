"""Runs as one HTML page that needs no network: the Python form of `asprl report`."""

import io
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import matplotlib
from jinja2 import Environment

from asprl.environment.world import Baseline
from asprl.errors import AsprlError
from asprl.experiments.evaluation import Evaluation
from asprl.experiments.evaluation.animation import MOST_FRAMES, as_gif
from asprl.experiments.evaluation.scores import by_seed
from asprl.experiments.evaluation.stored import stored
from asprl.experiments.reports.comparison import beating_table, training_table
from asprl.experiments.reports.drawing import STYLE, Plot
from asprl.experiments.reports.evaluations import Exhibit, exhibits
from asprl.experiments.reports.figures import highlights, training_plots
from asprl.experiments.reports.measures import Results, labelled, options_of
from asprl.experiments.reports.portraits import Portrait, portrait_of, scores_table
from asprl.experiments.reports.tables import ReportTable
from asprl.experiments.runs.folder import Run, slug
from asprl.experiments.runs.manifest import read_manifest
from asprl.experiments.settings import option
from asprl.files import Ledger, read_text, require_replaceable, write_output
from asprl.parameters import assignments

_MARK = b"""style-src 'unsafe-inline'">\n<link rel="icon" href="data:,">\n<title>"""
"""Every page that asprl has written has these lines."""
_SCORING_STEPS = 100_000
"""For all runs together."""
_LEAST_STEPS = 1000
_MOST_STEPS = 20_000
"""For one run."""
_ANIMATED = 6
"""The best runs, whose episodes are animated and longer."""
_FEW_FRAMES = 24


@dataclass
class Section:
    """What the page says of one world. One that has only evaluations of programs has no runs."""

    world: str
    exhibits: list[Exhibit]
    portraits: list[Portrait] = field(default_factory=list)
    animated: list[str] = field(default_factory=list)
    """The labels of the best runs."""
    baseline: Baseline | None = None
    scores: ReportTable | None = None
    training: ReportTable | None = None
    plots: list[Plot] = field(default_factory=list)
    beating: list[tuple[str, ReportTable]] = field(default_factory=list)

    def all_tables(self) -> list[ReportTable]:
        tables = [self.scores, self.training, *(exhibit.table for exhibit in self.exhibits)]
        return [table for table in tables if table] + [table for _, table in self.beating]

    def all_plots(self) -> list[Plot]:
        return self.plots + [exhibit.plot for exhibit in self.exhibits if exhibit.plot]


def report(
    folders: str | Path | Sequence[str | Path], out: str | Path | None = None, figures: str | None = None
) -> Path:
    """Each folder is a run, a sweep, the `out` of evaluations, or holds runs.

    `figures` is a file format to save the plots in as well.
    """
    paths = [Path(folders)] if isinstance(folders, str | Path) else list(map(Path, folders))
    titles = []
    runs: list[Run] = []
    evaluations: list[Evaluation] = []
    for folder in paths:
        if manifest := read_manifest(folder):
            titles.append(manifest.title)
            places = [folder / name for name in manifest.runs]
        else:
            places = [folder, *sorted(folder.glob("[!.]*"))]
        found = [run for run in map(Run, places) if run.exists()]
        loose = [each for place in places if not Run(place).exists() for each in stored(place)]
        if not found and not loose:
            raise AsprlError(f"{folder} holds no run.")
        runs += found
        evaluations += loose
    worlds = dict.fromkeys([str(run.world) for run in runs] or [each.title for each in evaluations])
    title = titles[0] if len(titles) == len(paths) == 1 else ", ".join(worlds)
    page = Path(out or paths[0] / "report.html")
    return write_report(title, list(map(Results, runs)), page, figures, evaluations=evaluations)


def write_report(
    title: str,
    results: Sequence[Results],
    out: Path,
    figures: str | None = None,
    published: ReportTable | None = None,
    evaluations: Sequence[Evaluation] = (),
) -> Path:
    """`evaluations` are those that belong to no run."""
    require_replaceable(out, _MARK)
    by_world: dict[str, list[Results]] = {}
    for result in results:
        by_world.setdefault(str(result.run.world), []).append(result)
    steps = min(_MOST_STEPS, max(_LEAST_STEPS, _SCORING_STEPS // max(1, len(results))))
    animated = max(1, _ANIMATED // max(1, len(by_world)))
    sections = [_section(world, group, steps, animated) for world, group in by_world.items()]
    if evaluations:
        sections.append(Section("Further evaluations", exhibits([(each.name, each) for each in evaluations])))
    templates = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {"base64": _base64, "svg": _svg, "gif": as_gif, "options": _options}
    versions = results[0].run.record.versions if results else {}
    with matplotlib.rc_context(STYLE):
        template = templates.from_string(read_text(Path(__file__).with_name("report.html")))
        page = template.render(title=title, published=published, sections=sections, versions=versions)
        files = _table_files(sections, published, out.with_name(f"{out.stem}-tables"))
        files |= _figure_files(sections, out, figures) if figures else {}
    _save(out, page, files)
    return out


def _section(world: str, group: list[Results], steps: int, animated: int) -> Section:
    runs = labelled(group)
    best = sorted(runs, key=lambda run: -(run[1].figure("ncr") or 0))[:animated]
    portraits = [portrait_of(*run, steps, MOST_FRAMES if run in best else _FEW_FRAMES) for run in runs]
    trained = [(label, result) for label, result in runs if not result.is_discovered]
    return Section(
        world=world,
        exhibits=exhibits([(portrait.label, each) for portrait in portraits for each in portrait.evaluations]),
        portraits=portraits,
        animated=[label for label, _ in best],
        baseline=group[0].baseline,
        scores=scores_table(portraits),
        training=training_table(trained) if trained else None,
        plots=list(training_plots(trained)) if trained else [],
        beating=_beating([each for each in portraits if (each.label, each.results) in highlights(runs)]),
    )


def _beating(portraits: list[Portrait]) -> list[tuple[str, ReportTable]]:
    scores = [(each.label, [seed.mean_return for seed in by_seed(each.trials)]) for each in portraits if each.trials]
    trained = [each for each in portraits if not each.results.is_discovered]
    training = [(each.label, each.results.returns.mean(axis=1).tolist()) for each in trained]
    tables = [
        ("By the stored policy's return", beating_table("beats-in-evaluation", scores)),
        ("By the mean return in training", beating_table("beats-in-training", training)),
    ]
    return [(title, table) for title, table in tables if len(table.rows) > 1]


def _table_files(sections: list[Section], published: ReportTable | None, folder: Path) -> dict[Path, bytes]:
    named = [(published.name, published)] if published else []
    named += [(f"{slug(section.world)}-{table.name}", table) for section in sections for table in section.all_tables()]
    files = {}
    for name, table in named:
        files[folder / f"{name}.csv"] = table.csv().encode("utf-8-sig")  # Excel needs the mark.
        files[folder / f"{name}.tex"] = table.latex().encode()
    return files


def _figure_files(sections: list[Section], out: Path, file_format: str) -> dict[Path, bytes]:
    files = {}
    for section in sections:
        for plot in section.all_plots():
            buffer = io.BytesIO()
            plot.draw(False).savefig(buffer, format=file_format, dpi=160)
            files[out.with_name(f"{out.stem}-{slug(section.world)}-{plot.name}.{file_format}")] = buffer.getvalue()
    return files


def _save(out: Path, page: str, files: dict[Path, bytes]) -> None:
    """Write all or, if that would replace a file of the user's, nothing."""
    ledger = Ledger(out)
    # A page that the ledger does not know was moved here, or is older than ledgers. The files beside it came with it.
    if not (out.exists() and ledger.is_empty()):
        ledger.require_replaceable(files)
    write_output(out, page.encode(), _MARK)
    for path, data in files.items():
        ledger.write(path, data)


def _svg(plot: Plot, narrow: bool) -> bytes:
    buffer = io.BytesIO()
    plot.draw(narrow).savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def _base64(data: str | bytes) -> str:
    return b64encode(data.encode() if isinstance(data, str) else data).decode()


def _options(run: Run) -> list[tuple[str, object]]:
    given = options_of(run.settings) | {"env": run.world.short_name, "set": " ".join(assignments(run.world.parameters))}
    return [(option(name), value) for name, value in given.items() if value != ""]
