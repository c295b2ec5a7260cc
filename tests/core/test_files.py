"""Files as people save them, and the messages for those that cannot be read."""

import json
from pathlib import Path

import pytest
from support import asprl, refusal

from asprl.abstraction_service import library
from asprl.environment.builtin.grid_plans import read_map, read_plan
from asprl.errors import AsprlError
from asprl.experiments.queries import batch_views, views
from asprl.experiments.settings import Wiring
from asprl.experiments.sweeps.sweep_file import read_sweep
from asprl.records import State
from asprl.states import read_state

LAMP = State(("lamp(1)",), ("flip(1)", "wait"))
PROGRAM = '% Éclairé\ncState("é",1).\ncStateCovers("é",L) :- lamp(L).\ncActionRest(any).\n'
FILES = {
    "a.lp": (PROGRAM, lambda path: views(path, [LAMP])),
    "a.carcass": ("% é\nstate on: lamp(L).\n  action flip(L).\n", lambda path: views(path, [LAMP])),
    "state.lp": ('% é\nlamp("é").\nadmissible(wait).\n', read_state),
    "b.jsonl": (
        '{"state": ["p"], "actions": ["a"]}\n' * 2,
        lambda p: list(batch_views("none", p, Wiring(in_process=True))),
    ),
    "map.txt": ("..G\nS#.\n", lambda path: read_map(read_plan(path).phase[0].map)),
    "grid.toml": ("size = 4\n[[phase]]\nwalls = 0.1\n", read_plan),
    "sweep.toml": ('title = "é"\nenv = "blocks:3"\nseeds = [1, 2]\n', lambda path: read_sweep(Path(path))),
}
FORMS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", " \t\n\n"),
    "no last newline": str.rstrip,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", FILES)
def test_how_a_file_was_saved_does_not_matter(name, form):
    text, read = FILES[name]
    Path(name).write_bytes(text.encode())
    clean = read(name)
    Path(name).write_bytes(FORMS[form](text).encode())
    assert read(name) == clean


@pytest.mark.parametrize("name", FILES)
def test_another_encoding_is_named(name):
    text, read = FILES[name]
    Path(name).write_bytes(text.encode("utf-16"))
    with pytest.raises(AsprlError, match="Save the file as UTF-8"):
        read(name)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("p :-\u00a0q.", r"a.lp:5:5: unexpected U\+00A0 \(NO-BREAK SPACE\)"),
        ("p(\u201cx\u201d).", r"a.lp:5:3: unexpected U\+201C \(LEFT DOUBLE QUOTATION MARK\)"),
        ("p(2147483648).", "a.lp:5:3: 2147483648 does not fit"),
        ("p(X) :- q.", "a.lp:5:1: unsafe variable X"),
        ("p :- q r.", "a.lp:5:8: syntax error"),
        ("p :- q", "a.lp:5:.* lacks its full stop"),
        ("%* open", "a.lp:5:1: this %\\* comment is never closed"),
        ('p("open).', "a.lp:5:3: this string is not closed"),
        ("#script (python)\n#end.", "a.lp:5:1: #script is not allowed"),
        ('#include "missing.lp".', "Cannot read missing.lp"),
    ],
)
def test_a_fault_in_a_program_has_its_line_and_cause(line, message):
    Path("a.lp").write_text(f"{PROGRAM}{line}\n", "utf-8")
    with pytest.raises(AsprlError, match=message):
        views("a.lp", [LAMP])


def test_lines_are_counted_in_each_included_file():
    Path("parts").mkdir()
    Path("parts/b.lp").write_text('#include "../a.lp".\nfine.\n')
    Path("a.lp").write_text(f'#include "parts/b.lp". % #include "no.lp".\n{PROGRAM}', "utf-8")
    assert views("a.lp", [LAMP])[0].label == '"é"'
    for name, line in (("a.lp", 6), ("parts/b.lp", 3)):
        with open(name, "a") as file:
            file.write("oops oops.\n")
        with pytest.raises(AsprlError, match=f"{name}:{line}:"):
            views("a.lp", [LAMP])


@pytest.mark.parametrize("text", ["p.\nq :- p.", "p.\nq(1..2).", "p.\nq", "p.\nadmissible(3)."])
def test_a_state_holds_only_ground_facts(text):
    Path("s.lp").write_text(text)
    with pytest.raises(AsprlError, match=r"s\.lp:2:1"):
        read_state("s.lp")


def test_an_empty_state_is_refused():
    assert "the state is empty" in refusal("query", "blocks", input="% nothing\n")


def test_the_case_of_an_extension_does_not_matter():
    Path("A.CARCASS").write_text(FILES["a.carcass"][0], "utf-8")
    assert views("A.CARCASS", [LAMP])[0].label == "on"


def test_query_reads_what_state_prints():
    state = asprl("state", "blocks:2").stdout
    view = json.loads(asprl("query", "blocks", "--json", input=state).stdout)
    assert view == {"state": "r0", "actions": {"move(next,top)": ["move(b0,table)"]}}


def test_a_batch_names_its_bad_line_and_keeps_the_answers_before_it():
    lines = [
        '{"state": ["on(a,table)"], "actions": ["wait"], "other": 1}',
        "",
        '{"state": ["p(X)"], "actions": []}',
    ]
    done = asprl("query", "blocks", "--batch", "-", input="\n".join(lines), status=2)
    assert json.loads(done.stdout) == {"state": "gutter", "actions": {"any": ["wait"]}}
    assert "-:3:" in done.stderr


def test_a_missing_file_is_named():
    assert "Cannot read nowhere.lp" in refusal("query", "blocks", "nowhere.lp")
    with pytest.raises(AsprlError, match="Did you mean blocks"):
        library.load("blocsk")
