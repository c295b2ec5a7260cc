from pathlib import Path

from support import ROOT, learn

from asprl.experiments.checking import check
from asprl.experiments.evaluation import evaluate
from asprl.experiments.mending import mend

POST, COARSE = (ROOT / "tests" / "stored" / "worlds" / name for name in ("post.lp", "post-coarse.lp"))


def test_a_coarse_abstraction_is_mended_keeps_its_labels_and_carries_over():
    mended = mend(POST, COARSE, "run")
    assert COARSE.read_text() in Path("run/abstraction.lp").read_text()
    checked = check("run/abstraction.lp", run="run", exact=True)
    assert mended.return_before < 0.8 * checked.optimal_return
    assert checked.learnt_return > 0.99 * checked.optimal_return
    assert {loss.label for loss in checked.losses} == {"full", "empty"}
    assert evaluate("run", set={"letters": 12, "towns": 6}, episodes=5).success_rate == 1
    learn("next", str(POST), init_from="run", episodes=2)


def test_states_without_a_label_or_an_action_get_them():
    partial = "cState(here,1). cStateCovers(here,()) :- at(R), dirty(R). cActionCovers(suck,suck) :- at(1)."
    mended = mend("vacuum", partial, "run", set={"rooms": 3})
    assert mended.return_after > 0.98 * mended.optimal_return
    assert not check("run/abstraction.lp", run="run").has_faults()
