import csv
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from support import IN_PROCESS, learn, needed, world

from asprl.cli import report as cli
from asprl.cli.arguments import parser
from asprl.environment.exact import enumerate_world
from asprl.errors import AsprlError
from asprl.experiments.evaluation import evaluate
from asprl.experiments.evaluation.stored import stored
from asprl.experiments.reports.comparison import beating_table
from asprl.experiments.reports.drawing import by_step
from asprl.experiments.reports.measures import Results, interquartile_mean
from asprl.experiments.reports.page import report


def test_the_measures_on_known_episodes():
    run = learn("run", "blocks:5", episodes=1)
    returns = [[-16, 93, 91, 95], [-16, -16, 92, 94], [95, 90, 90, 92]]
    lines = [f"{s},{e + 1},{r},5,{int(r > 0)},0,0\n" for s, seed in enumerate(returns) for e, r in enumerate(seed)]
    Path("run/episodes.csv").write_text("header\n" + "".join(lines))
    figures = [Results(run).figure(name) for name in ("ncr", "successes", "first_positive", "for_good")]
    assert figures == [65.75, 2, 2, 3]
    mean, low, high = interquartile_mean(np.array([-100.0, 1, 2, 3, 4, 5, 6, 100]))
    assert low < mean == 3.5 < high


def test_a_report_opens_offline_and_users_text_stays_text(few_steps):
    from playwright.sync_api import sync_playwright

    label = '"</script><b>$x^$"'
    Path("<b>a.lp").write_text(
        f"cState({label},1). cStateCovers({label},()). cActionCovers({label},A) :- admissible(A)."
    )
    learn("runs/odd", "blocks:2", abstraction="<b>a.lp", episodes=20, seeds=3)
    learn("runs/plain", "blocks:2", abstraction="none", episodes=20, seeds=3)
    learn("runs/odd only", "blocks:3", abstraction="<b>a.lp", episodes=5)
    Path("g.toml").write_text("size = 4\n[[phase]]\nepisodes = 10\n[[phase]]\nepisodes = 10\nwalls = 0.2")
    learn("runs/grid", "grid:g.toml", seeds=2)
    arguments = parser().parse_args(["report", "runs", "--out", "out/page.html", "--figures", "pdf"])
    cli.report(arguments)
    assert [path.read_bytes()[:4] for path in Path("out").glob("*-changes.pdf")] == [b"%PDF"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=needed("chromium"))
        page, problems = browser.new_page(), []
        page.on(
            "request",
            lambda request: problems.append(request.url) if not request.url.startswith(("file:", "data:")) else None,
        )
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.goto(Path("out/page.html").absolute().as_uri())
        assert label in page.inner_text("body")
        assert page.locator("b, script").count() == 0
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 400
        browser.close()
    assert len(widths) >= 8
    assert all(widths)
    assert problems == []


@pytest.mark.parametrize("env", ["grid:walls:100", "blocks:120"])
def test_a_long_episode_of_a_large_world_is_drawn_only_in_part(env, monkeypatch, few_steps, blank_plots):
    learn("run", env, episodes=1, max_steps=400, learner="q-learning")
    kind, drawn = type(world(env)), []
    picture = kind.picture
    monkeypatch.setattr(kind, "picture", lambda self, state: drawn.append(state) or picture(self, state))
    assert "data:image/gif" in report("run").read_text("utf-8")
    assert 6 <= len(drawn) <= 155


def test_the_tables_hold_the_scores_and_users_text_stays_text(blank_plots):
    label = '"=1+1 & 50% \\\\ _x"'
    Path("=cmd_#.lp").write_text(f"cState({label},1). cStateCovers({label},()). cActionCovers(A,A) :- admissible(A).")
    learn("runs/odd", "blocks:3", abstraction="=cmd_#.lp", learner="q-learning", episodes=5, seeds=2)
    learn("runs/good", "blocks:3", episodes=100, seeds=3)
    page = report("runs").read_text("utf-8")
    with open("runs/report-tables/blocks-3-scores.csv", encoding="utf-8-sig") as file:
        good, odd = csv.DictReader(file)
    assert odd["Run"].startswith("'=cmd_#.lp")
    assert float(good["Mean return"]) == pytest.approx(evaluate("runs/good").mean_return)
    assert float(good["Optimal return"]) == pytest.approx(enumerate_world(world("blocks:3"), "").expected_return(10))
    assert float(odd["Random control: goal reached"]) < 1 == float(good["Worst seed: goal reached"])
    assert "\n=cmd\\_\\#.lp, " in Path("runs/report-tables/blocks-3-scores.tex").read_text("utf-8")
    assert "A failing episode" in page
    assert "Episodes reaching the baseline return" in page


def test_the_probability_of_beating_counts_pairs_of_seeds():
    table = beating_table("", [("a", [1, 2, 3]), ("b", [2, 0])])
    assert table.lines()[1:] == [["a", "", "75%"], ["b", "25%", ""]]


def test_a_curve_by_step_weighs_each_episode_by_its_length():
    x, curve = by_step(np.array([[0.0, 10.0]]), np.array([[3.0, 1.0]]), logarithmic=False)
    assert (x.tolist(), curve.tolist()) == ([1, 2, 3, 4], [[0, 0, 0, 10]])


def test_a_set_of_problems_is_shown_as_last_evaluated_until_the_policy_changes(few_steps):
    anything = "cState(s,1). cStateCovers(s,()). cActionRest(any)."
    learn("run", "cafe/training", abstraction=anything, episodes=2)
    problem = f"cafe/training/{world('cafe/training').by_size[0].name}.pddl"
    [attempt] = evaluate("run", problem, episodes=1, wiring=IN_PROCESS).problems
    assert "Against the size of a problem" in report("run").read_text("utf-8")
    assert [each.problems for each in stored(Path("run"))] == [[attempt]]
    learn("run", "cafe/training", resume=True, episodes=3)
    assert stored(Path("run")) == []


def test_a_report_replaces_none_of_the_users_files(few_steps, blank_plots):
    learn("run", "blocks:2", episodes=2)
    Path("mine.html").write_text("<!doctype html><title>Notes on asprl</title>")
    with pytest.raises(AsprlError, match="did not make it"):
        report("run", "mine.html")
    table = Path("run/report-tables/blocks-2-scores.tex")
    report("run")
    table.write_text("My edits")
    with pytest.raises(AsprlError, match="has been edited"):
        report("run")
    assert table.read_text() == "My edits"


def test_an_evaluation_that_format_2_stored_still_opens():
    learn("run", "blocks:2", episodes=2)
    digest = sha256(
        b"".join(Path("run", name).read_bytes() for name in ("abstraction.lp", "policy.json", "values.json"))
    )
    Path("run/evaluations").mkdir()
    Path("run/evaluations/cafe-testing.json").write_text(
        f'{{"title":"cafe/testing","policy":"{digest.hexdigest()[:16]}","problems":[{{"seed":0,"episode":1,'
        '"total":-131.0,"steps":131,"success":true,"unseen":0,"overridden":0,"name":"guests-30","ending":"solved",'
        '"seconds":0.86,"objects":52,"error":null}]}'
    )
    [evaluation] = stored(Path("run"))
    assert "Solved 1 of 1 (100.0%), with plans of 131.0 steps" in str(evaluation)
    assert "Left to chance" not in str(evaluation)
