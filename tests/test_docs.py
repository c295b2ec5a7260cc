"""The docs' commands and examples, run as they stand."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from support import IN_PROCESS, ROOT, learn

from asprl.cli.arguments import parser
from asprl.environment.builtin.grid_plans import read_plan
from asprl.experiments.checking import check
from asprl.experiments.evaluation import evaluate
from asprl.experiments.sweeps.sweep_file import read_sweep

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def shell(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(command, shell=True, capture_output=True, text=True, env=os.environ | {"PATH": path})


def shape(line):
    """Return a line without its figures, which depend on the rules that discovery happens to find."""
    return re.sub(r"[-+]?\d[\d,.]*", "N", line).split()


def is_rule(line):
    """Other rules than those shown may be found, and do as well."""
    return ":-" in line or line.startswith("%")


def follow(page):
    """Save a page's files and run its commands, as a reader would. Each must print the lines that the page shows."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    commands = 0
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if named := re.match(r"(?:%|#|//) (\S+\.(?:lp|py|rddl))\n", block):
            file = Path(named[1])
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(block)
        elif language == "prolog":  # A corrected line of the last file.
            lines = file.read_text().splitlines(keepends=True)
            file.write_text("".join(block if line[:15] == block[:15] else line for line in lines))
        for command, *promised in map(str.splitlines, re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]):
            done = shell(command)
            commands += 1
            assert done.returncode == ("exits with 1" in command), done.stderr
            printed = done.stdout.splitlines()
            promised = [line for line in promised if line != "..." and not is_rule(line)]
            if re.search(r" discover |mended|found|cafe", command):
                printed = list(map(shape, printed))
                promised = list(map(shape, promised))
            assert [line for line in promised if line not in printed] == []
    assert commands


def test_the_tutorial_does_what_it_says(monkeypatch):
    Path("my café").mkdir()
    monkeypatch.chdir("my café")
    follow("tutorial.md")
    for run in "found", "mended":
        assert evaluate(run, episodes=30, wiring=IN_PROCESS, set={"length": 24}).success_rate == 1


@pytest.mark.parametrize("page", ["ideas.md", *[f"start/{page.name}" for page in PAGES if page.parent.name == "start"]])
def test_each_way_in_does_what_it_says(page):
    follow(page)


def test_the_readme_does_what_it_says():
    commands = [line for line in "".join(blocks("../README.md", "sh")).splitlines() if line.startswith("asprl ")]
    printed = [shell(command.replace("--out garden", "--out garden --seconds 4")) for command in commands]
    assert [done.returncode for done in printed] == [0] * len(commands) and len(commands) > 4
    assert "Solved 3 of 3" in printed[2].stdout


def test_the_lines_that_the_readme_shows_beat_random_actions():
    Path("excerpt.lp").write_text(blocks("../README.md", "prolog")[0])
    result = evaluate("excerpt.lp", "garden/training/beds-6.rddl", 30, wiring=IN_PROCESS)
    assert result.mean_return > result.control.mean_return + 2 * result.margin


def test_the_notebook_runs():
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    nbformat.validate(notebook)
    NotebookClient(notebook).execute()
    assert "100% of the corridors are cleaned" in notebook.cells[-2].outputs[-1].text


def test_the_rules_that_the_readme_shows_do_the_work():
    excerpt = blocks("../README.md", "prolog")[1]
    offer = "cActionCovers(Label,Action) :- cStateChoice(Label), cStateCovers(Label,Action).\n"
    Path("excerpt.lp").write_text(excerpt + offer)
    learn("run", "cafe/training", abstraction="excerpt.lp", episodes=20)
    [problem] = evaluate("run", "cafe/testing/guests-30.pddl", wiring=IN_PROCESS).problems
    assert problem.success and problem.steps < 5 * 30  # A guest takes four: walk, brew, walk, serve.


@pytest.mark.parametrize(
    "page",
    [
        "abstractions",
        "checking",
        "commands",
        "discovery",
        "environments",
        "learners",
        "minigrid",
        "rddl",
        "reports",
        "runs",
    ],
)
def test_the_shell_examples_run(page):
    """Those of pddl.md are run by test_problems.py."""
    page += ".md"
    for program in blocks(page, "prolog"):
        if program.startswith("% ") and program.split()[1].endswith(".lp"):
            Path(program.split()[1]).write_text(program)
    for command in "".join(blocks(page, "sh")).splitlines():
        done = shell(command)
        assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr


def test_the_python_examples_run(environment, abstraction):
    pages = ["python.md", "pddl.md", "rddl.md", "start/agent.md"]
    for code in [code for page in pages for code in blocks(page, "python")]:
        code = code.replace('"encodings/', f'"{ROOT}/encodings/')
        code = code.replace("tcp://127.0.0.1:5555", environment.endpoint)
        exec(code.replace("tcp://127.0.0.1:5556", abstraction.endpoint), {})
    assert Path("labels.json").exists()


def test_the_example_files_are_valid():
    examples = {"a.lp": "blocks:3", "a.carcass": "blocks:3", "sweeper.lp": "vacuum", "memory.lp": "vacuum"}
    for (name, env), program in zip(examples.items(), blocks("abstractions.md", "prolog"), strict=True):
        Path(name).write_text(program)
        assert check(name, env, states=300).findings == []
    Path("plan.toml").write_text(*blocks("environments.md", "toml"))
    assert len(read_plan("plan.toml").phase) == 2
    Path("sweep.toml").write_text(*blocks("sweeps.md", "toml"))
    assert len(read_sweep(Path("sweep.toml")).runs) == 10


def test_a_sweep_of_discoveries_runs():
    Path("found.toml").write_text(*blocks("discovery.md", "toml"))
    done = shell("asprl sweep found.toml --out found")
    assert (done.returncode, len(re.findall(r" (?:list|scorecard) +\d+ ", done.stdout))) == (0, 4)
    assert len(list(Path("found").glob("*/abstraction.lp"))) == 4


def test_every_command_is_documented():
    page = (ROOT / "docs" / "commands.md").read_text("utf-8")
    assert [
        name for name in re.findall(r"^    (\w+)", parser().format_help(), re.MULTILINE) if f"`{name}" not in page
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
