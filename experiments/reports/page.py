"""Runs as one HTML page that needs no network: the Python form of `asprl report`."""

import logging
import sys
import warnings
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

import matplotlib
from jinja2 import Environment

from asprl.environment.identity import identify
from asprl.environment.world import Baseline
from asprl.errors import AsprlError
from asprl.experiments.evaluation import Evaluation
from asprl.experiments.evaluation.animation import as_gif
from asprl.experiments.evaluation.scores import by_seed
from asprl.experiments.evaluation.stored import PlayedProgram, stored_with_programs
from asprl.experiments.reports.ablation import Limit
from asprl.experiments.reports.comparison import beating_table, training_table
from asprl.experiments.reports.drawing import STYLE, Painter, Plot
from asprl.experiments.reports.evaluations import Exhibit, exhibits
from asprl.experiments.reports.figures import highlights, training_plots
from asprl.experiments.reports.measures import Results, labelled, numbered, options_of
from asprl.experiments.reports.portraits import (
    Allowance,
    Portrait,
    discoveries_table,
    portrait_of,
    portrait_of_program,
    scores_plot,
    scores_table,
)
from asprl.experiments.reports.tables import ReportTable
from asprl.experiments.runs.folder import Run, slug
from asprl.experiments.runs.manifest import read_manifest
from asprl.experiments.settings import option
from asprl.files import Ledger, read_text, require_replaceable, write_output
from asprl.parameters import assignments

log = logging.getLogger("asprl")

_MARK = b"""style-src 'unsafe-inline'">\n<link rel="icon" href="data:,">\n<title>"""
"""Every page that asprl has written has these lines."""
_SCORING_STEPS = 100_000
"""For all runs together."""
_LEAST_STEPS = 1000
_MOST_STEPS = 20_000
"""For one run."""
_ANIMATED = 6
"""The best runs, whose episodes are animated and longer."""
_ABLATION_STEPS = 10_000
"""For each rule or line."""
_ABLATION_SECONDS = 4.0
"""For all runs together."""
_LEAST_ABLATION_SECONDS = 1.0
"""For one run."""
FORMATS = ("pdf", "png", "svg")

Loose = tuple[Evaluation, PlayedProgram | None]
"""An evaluation that belongs to no run."""


@dataclass
class Section:
    """What the page says of one world. Evaluations whose policy is not at hand have one with no portraits."""

    world: str
    exhibits: list[Exhibit]
    portraits: list[Portrait] = field(default_factory=list)
    best: str = ""
    """The label of the best run."""
    baseline: Baseline | None = None
    scores: ReportTable | None = None
    score_plot: Plot | None = None
    training: ReportTable | None = None
    plots: list[Plot] = field(default_factory=list)
    beating: list[tuple[str, ReportTable]] = field(default_factory=list)

    def all_tables(self) -> list[ReportTable]:
        tables = [self.scores, self.training, *(exhibit.table for exhibit in self.exhibits)]
        tables += [table for _, table in self.beating]
        tables += [each.clauses._replace(name=self._own("rules", each)) for each in self.portraits if each.clauses]
        return [table for table in tables if table]

    def all_plots(self) -> list[Plot]:
        plots = [self.score_plot, *self.plots, *(exhibit.plot for exhibit in self.exhibits)]
        plots += [plot._replace(name=self._own(plot.name, each)) for each in self.portraits for plot in each.plots]
        return [plot for plot in plots if plot]

    def _own(self, name: str, portrait: Portrait) -> str:
        """Return the name of a run's own file. Where there are several runs, it ends in the run's place on the page."""
        labels = [each.label for each in self.portraits]
        return f"{name}-{labels.index(portrait.label) + 1}" if len(labels) > 1 else name


class WrittenReport(NamedTuple):
    path: Path
    discoveries: ReportTable | None


def report(
    folders: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    figures: str | None = None,
    *,
    seconds: float | None = None,
) -> Path:
    """Each folder is a run, a sweep, the `out` of evaluations, or holds runs.

    `figures` names file formats to save the plots in as well, as in `pdf,png`. `seconds` is each run's time for
    measuring what is lost without each rule or line.
    """
    if seconds is not None and not seconds >= 0:
        raise AsprlError(f"--seconds must be at least 0, not {seconds}.")
    paths = [Path(folders)] if isinstance(folders, str | Path) else list(map(Path, folders))
    titles = []
    runs: list[Run] = []
    evaluations: list[Loose] = []
    for folder in paths:
        if manifest := read_manifest(folder):
            titles.append(manifest.title)
            places = [folder / name for name in manifest.runs]
        else:
            places = [folder, *sorted(folder.glob("[!.]*"))]
        found = [run for run in map(Run, places) if run.exists()]
        loose = [each for place in places if not Run(place).exists() for each in stored_with_programs(place)]
        if not found and not loose:
            raise AsprlError(f"{folder} holds no run.")
        runs += found
        evaluations += loose
    worlds = dict.fromkeys([str(run.world) for run in runs] or [each.title for each, _ in evaluations])
    title = titles[0] if len(titles) == len(paths) == 1 else ", ".join(worlds)
    page = Path(out or paths[0] / "report.html")
    return write_report(title, list(map(Results, runs)), page, figures, evaluations=evaluations, seconds=seconds).path


def write_report(
    title: str,
    results: Sequence[Results],
    out: Path,
    figures: str | None = None,
    published: ReportTable | None = None,
    evaluations: Sequence[Loose] = (),
    seconds: float | None = None,
) -> WrittenReport:
    formats = _formats(figures) if figures else []
    require_replaceable(out, _MARK)
    sections = _sections(results, evaluations, seconds)
    painter = Painter()
    templates = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {"base64": _base64, "svg": painter.drawn, "gif": as_gif, "options": _options}
    versions = results[0].run.record.versions if results else {}
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The tables of the page still show such letters.
        template = templates.from_string(read_text(Path(__file__).with_name("report.html")))
        page = template.render(title=title, published=published, sections=sections, versions=versions)
        files = _table_files(sections, published, out.with_name(f"{out.stem}-tables"))
        files |= _figure_files(sections, out, formats, painter)
    _save(out, page, files)
    return WrittenReport(out, discoveries_table([each for section in sections for each in section.portraits]))


def _formats(figures: str) -> list[str]:
    formats = [name.strip().lower() for name in figures.split(",")]
    if not set(formats) <= set(FORMATS):
        raise AsprlError(f"--figures takes {', '.join(FORMATS)} or several, as in pdf,png, and not {figures!r}.")
    return formats


def _sections(results: Sequence[Results], evaluations: Sequence[Loose], seconds: float | None) -> list[Section]:
    programs: list[PlayedProgram] = []
    for _, program in evaluations:
        if program and program not in programs:
            programs.append(program)
    allowance = _allowance(len(results) + len(programs), seconds)
    written: dict[str, list[Portrait]] = {}
    for program in programs:
        world = identify(program.env, program.set)
        own = [evaluation for evaluation, played in evaluations if played == program]
        written.setdefault(str(world), []).append(portrait_of_program(program, world, own, allowance))
    runs: dict[str, list[Results]] = {}
    for result in results:
        runs.setdefault(str(result.run.world), []).append(result)
    featured = max(1, _ANIMATED // max(1, len(runs)))
    sections = [
        _section(name, runs.get(name, []), written.get(name, []), allowance, featured) for name in runs | written
    ]
    if others := [(evaluation.name, evaluation) for evaluation, program in evaluations if not program]:
        sections.append(Section("Further evaluations", exhibits(others)))
    return sections


def _allowance(policies: int, seconds: float | None) -> Allowance:
    policies = max(1, policies)
    steps = min(_MOST_STEPS, max(_LEAST_STEPS, _SCORING_STEPS // policies))
    if seconds is not None:
        return Allowance(steps, Limit(sys.maxsize, seconds))
    return Allowance(steps, Limit(_ABLATION_STEPS, max(_LEAST_ABLATION_SECONDS, _ABLATION_SECONDS / policies)))


def _section(world: str, group: list[Results], written: list[Portrait], allowance: Allowance, featured: int) -> Section:
    runs = labelled(group)
    best = sorted(runs, key=lambda run: -(run[1].figure("ncr") or 0))[:featured]
    portraits = [portrait_of(*run, allowance, is_featured=run in best) for run in runs]
    highlighted = [each for each in portraits if (each.label, each.results) in highlights(runs)]
    trained = [(label, result) for label, result in runs if not result.is_discovered]
    portraits += written
    for portrait, label in zip(portraits, numbered([each.label for each in portraits]), strict=True):
        portrait.label = label
        if not portrait.score:
            log.warning("The report has no score for %s on %s. %s", label, world, portrait.obstacle)
    return Section(
        world=world,
        exhibits=exhibits([(portrait.label, each) for portrait in portraits for each in portrait.evaluations]),
        portraits=portraits,
        best=best[0][0] if best else written[0].label,
        baseline=group[0].baseline if group else None,
        scores=scores_table(portraits),
        score_plot=scores_plot(highlighted + written),
        training=training_table(trained) if trained else None,
        plots=list(training_plots(trained)) if trained else [],
        beating=_beating(highlighted),
    )


def _beating(portraits: list[Portrait]) -> list[tuple[str, ReportTable]]:
    scores = [(each.label, [seed.mean_return for seed in by_seed(each.trials)]) for each in portraits if each.trials]
    training = [
        (each.label, each.results.returns.mean(axis=1).tolist())
        for each in portraits
        if each.results and not each.results.is_discovered
    ]
    tables = [
        ("By the stored policy's return", beating_table("beats-in-evaluation", scores)),
        ("By the mean return in training", beating_table("beats-in-training", training)),
    ]
    return [(title, table) for title, table in tables if len(table.rows) > 1]


def _stems(sections: list[Section]) -> list[str]:
    """Return what stands for each world in the names of files. It has the parameters only if those tell it apart."""
    short = [slug(section.world.partition(" (")[0]) for section in sections]
    stems = [name if short.count(name) == 1 else slug(each.world) for name, each in zip(short, sections, strict=True)]
    return [stem if stems.count(stem) == 1 else f"{stem}-{place}" for place, stem in enumerate(stems, 1)]


def _table_files(sections: list[Section], published: ReportTable | None, folder: Path) -> dict[Path, bytes]:
    named = [(published.name, published)] if published else []
    for stem, section in zip(_stems(sections), sections, strict=True):
        named += [(f"{stem}-{table.name}", table) for table in section.all_tables()]
    files = {}
    for name, table in named:
        files[folder / f"{name}.csv"] = table.csv().encode("utf-8-sig")  # Excel needs the mark.
        files[folder / f"{name}.tex"] = table.latex().encode()
    return files


def _figure_files(sections: list[Section], out: Path, formats: list[str], painter: Painter) -> dict[Path, bytes]:
    """Each plot is saved for one column of a paper, and for its whole width."""
    files = {}
    for stem, section in zip(_stems(sections), sections, strict=True):
        for plot, narrow, file_format in product(section.all_plots(), (True, False), formats):
            name = f"{out.stem}-{stem}-{plot.name}{'' if narrow else '-wide'}.{file_format}"
            files[out.with_name(name)] = painter.drawn(plot, narrow, file_format)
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


def _base64(data: str | bytes) -> str:
    return b64encode(data.encode() if isinstance(data, str) else data).decode()


def _options(run: Run) -> list[tuple[str, object]]:
    given = options_of(run.settings) | {"env": run.world.short_name, "set": " ".join(assignments(run.world.parameters))}
    return [(option(name), value) for name, value in given.items() if value != ""]
