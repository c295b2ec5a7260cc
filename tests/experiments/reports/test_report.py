from pathlib import Path

import numpy as np
import pytest
from support import asprl, learn, needed, world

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


def test_a_report_opens_offline_and_users_text_stays_text():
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
    asprl("report", "runs", "--out", "out/page.html", "--figures", "pdf")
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
        browser.close()
    assert len(widths) >= 8
    assert all(widths)
    assert problems == []


@pytest.mark.parametrize("env", ["grid:walls:100", "blocks:120"])
def test_a_long_episode_of_a_large_world_is_drawn_only_in_part(env, monkeypatch):
    learn("run", env, episodes=1, max_steps=400, learner="q-learning")
    kind, drawn = type(world(env)), []
    picture = kind.picture
    monkeypatch.setattr(kind, "picture", lambda self, state: drawn.append(state) or picture(self, state))
    assert "data:image/gif" in report("run").read_text("utf-8")
    assert 6 <= len(drawn) <= 155
