"""Reading RDDL: files, names, facts and mistakes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from rddl_files import SHIPPED, copy_of_bikes, small_world, state
from support import world

from asprl.environment.identity import identify
from asprl.errors import AsprlError
from asprl.records import Episode


def first(opened):
    return opened.reset(Episode(0, 1))


def test_names_and_values_become_facts():
    fluents = f"""{state("hasSpare", "bool", "true")} {state("robot-at(thing)", "bool", "false")}
        {state("robot_at", "int", -3)} {state("face(thing)", "pips", "@4")} {state("type", "real", 0.0126)}
        {state("chosen", "hue", "@red")} {state("POKE", "bool", "true")} {state("not", "bool", "true")}
        GOAL(thing) : {{ non-fluent, bool, default = true }}; noop : {{ action-fluent, bool, default = false }};
        twice : {{ derived-fluent, int }};"""
    kept = ["robot-at'(?t) = poke(?t);", "face'(?t) = face(?t);", "hasSpare' = noop;", "twice = 2 * robot_at;"]
    kept += [f"{name}' = {name};" for name in ("robot_at", "type", "chosen", "POKE", "not")]
    options = {"types": "pips : { @4, @1st };", "objects": "o1, Red", "header": "~GOAL(Red);"}
    start = first(small_world(fluents, "".join(kept), instance="init-state { robot-at(Red); };", **options))
    assert set(start.facts) == {
        *("has_spare", "robot_at_(red_)", "robot_at(-3)", "face(o1,4)", "face(red_,4)"),
        *("type_(13)", "chosen_(red)", "poke_", "not_", "twice(-6)"),
    }
    assert start.fixed == {
        *("size(o1,1250)", "size(red_,500)", "goal(o1)", "type(o1,thing)", "type(red_,thing)"),
        *("type(red,hue)", "type(green,hue)", "type(blue,hue)", "type(4,pips)", "type(n1st,pips)"),
    }
    assert start.actions == ("poke(o1)", "poke(red_)", "noop_", "noop")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (0, "FARE * rented", "FAR * rented", "35: unknown fluent FAR. Did you mean FARE?"),
        (0, "FARE * rented(?s)", "FARE * rented", "35: rented takes 1 argument, not 0"),
        (0, "FARE * rented(?s)", "FARE * rented(?t)", "35: unknown variable ?t"),
        (0, "FARE * rented(?s)", "FARE * rented(@sun)", "35: rented takes an object of the type station"),
        (0, "sum_{?s : station}", "sum_{?s : stations}", "35: unknown type stations"),
        (0, "sum_{?s", "total_{?s", "35: unknown aggregation total"),
        (0, "DOCKS(station)", "DOCKS(dock)", "10: unknown type dock"),
        (0, "sky == @sun", "sky == @snow", "25: unknown value @snow"),
        (0, "min[", "least[", "27: unknown function least"),
        (0, "LOAD * deliver", "FARE * deliver", "27: parked' takes a whole number here, not a real number"),
        (0, "parked(?s) > 0 ^", "parked(?s) ^", "25: ^ takes a truth value here, not a whole number"),
        (0, "parked(?s) > 0 ^", "parked'(?s) > 0 ^", "these formulas read each other in a circle"),
        (0, "deliver(?s)];\n\n        sky", "deliver(?s);\n\n        sky", "27: unexpected ';'. A closing bracket ]"),
        (0, "(sky == @sun)", "sky == @sun)", "25: unexpected 'sky'. An opening bracket ( is missing"),
        (0, "        };\n    };\n", "        };\n", "34: unexpected 'reward'. A closing bracket } is missing"),
        (0, "default = 2.0 };", "default = 2.0 }", "14: unexpected 'DELIVERY-COST'. Is a semicolon missing"),
        (0, "parked(?s) - rented", "parked(?s) \N{EN DASH} rented", "27: RDDL has no '\N{EN DASH}' (en dash)"),
        (0, "sky' =", "sky =", "29: unknown next state, derived or intermediate fluent sky. Did you mean sky'?"),
        (0, "case @sun  : Discrete(weather, @sun : 0.9, @rain : 0.1),", "", "29: this switch has no case for @sun"),
        (0, "action-fluent, bool, default = false", "action-fluent, int, default = 0", "21: actions that are numbers"),
        (0, "interm-fluent, bool", "observ-fluent, bool", "19: worlds with partial observation are not supported"),
        (0, "=> parked(?s) <", "=> Poisson(1) <", "38: a precondition cannot depend on chance"),
        (0, "parked(?s) >= 0", "parked(?s) >= 1", "42: this invariant does not hold in the initial state"),
        (0, "reward =", "// reward =", "the domain lacks its section reward"),
        (0, "FARE * rented(?s)", "-" * 200 + "FARE", "35: this formula is nested more than 150 deep"),
        (1, "domain = bikes", "domain = boats", "2: this is an instance of the domain boats, not of bikes"),
        (1, "station :", "stop :", "4: unknown type stop"),
        (1, "{s1, s2, s3}", "{s1, s2, s2}", "4: the object s2 is declared twice"),
        (1, "DOCKS(s2)", "DOCK(s2)", "7: unknown non-fluent DOCK"),
        (1, "DOCKS(s2)", "DOCKS(s9)", "7: unknown object s9"),
        (1, "DOCKS(s2)", "DOCKS(s2, s1)", "7: DOCKS takes 1 argument, not 2"),
        (1, "DOCKS(s2) = 4", "DOCKS(s2) = 4.5", "7: DOCKS takes a whole number here, not a real number"),
        (1, "DOCKS(s2) = 4", "DOCKS(s2) = 2147483648", "DOCKS(s2) is 2147483648, which does not fit the 32 bits"),
        (1, "DOCKS(s2) = 4", "FARE = 3000000.0", "FARE is 3000000, which, in thousandths, does not fit"),
        (1, "parked(s3) = 2", "parked(s1) = 2", "11: this sets parked a second time"),
        (1, "horizon = 24", "horizon = pos-inf", "1: this instance needs a horizon"),
        (1, "discount = 1.0", "discount = 1", "15: unexpected '1'. Write a number with a decimal point"),
        (1, "1.0;\n}", "1.0;\n} instance two { }", "16: this is the file's second instance block"),
    ],
)
def test_a_mistake_is_refused_with_its_file_and_line(file, old, new, message):
    path = copy_of_bikes()[file]
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1), "utf-8")
    with pytest.raises(AsprlError) as caught:
        first(world("instance.rddl"))
    assert f"{path}:" in str(caught.value) and message in str(caught.value)


def test_a_number_that_outgrows_32_bits_is_refused_by_name():
    opened = small_world(state("n", "int", 50_000), "n' = n * n;")
    first(opened)
    with pytest.raises(AsprlError, match="n is 2500000000, which does not fit"):
        opened.step("noop")


@pytest.mark.parametrize(
    ("fluent", "cpf", "message"),
    [
        ("on(thing, thing)", "on'(?a, ?b) = true;", "it has 1,002,000 ground fluents"),
        ("on(thing)", "on'(?a) = exists_{?b : thing, ?c : thing} on(?b);", "have 1,000,000,000 terms"),
        ("on(thing)", "on'(?a) = on(?a) ^ exists_{?b : thing} [?a ~= ?b ^ on(?b)];", "a step has more than"),
    ],
)
def test_an_instance_past_the_limits_is_refused(fluent, cpf, message, monkeypatch):
    monkeypatch.setattr("asprl.environment.rddl.circuit.MAX_OPERANDS", 50_000)
    with pytest.raises(AsprlError, match=message):
        small_world(state(fluent, "bool", "false"), cpf, objects=", ".join(f"o{n}" for n in range(1000)))


def test_comments_line_ends_and_a_byte_order_mark_change_nothing():
    files = copy_of_bikes()
    clean = world("instance.rddl")
    for path in files:
        text = path.read_bytes().replace(b";\n", b"; // caf\xe9 ( instance x {\n\n").replace(b"\n", b"\r\n")
        path.write_bytes(b"\xef\xbb\xbf" + text + b"// no line end")
    saved = world("instance.rddl")
    assert (first(saved), saved.fingerprint) == (first(clean), clean.fingerprint)
    files[0].write_bytes(files[0].read_bytes().replace(b"2.5", b"2.6"))
    assert world("instance.rddl").fingerprint != clean.fingerprint


def test_the_domain_is_given_or_in_the_same_file_or_the_nearest_above():
    domain, instance = copy_of_bikes()
    expected = first(world("instance.rddl"))
    Path("set/deep").mkdir(parents=True)
    instance = instance.rename("set/deep/i.rddl")
    assert identify("set").kind == "rddl" and first(world("set")) == expected
    assert [member.name for member in world("set").members()] == ["deep/i"]
    with pytest.raises(AsprlError, match=r"is a domain\. Name one of its instances"):
        world("domain.rddl")
    domain = domain.rename("bikes.rddl")
    with pytest.raises(AsprlError, match="Found no domain"):
        world("set")
    assert first(world("set", domain="bikes.rddl")) == expected
    instance.write_text(domain.read_text() + instance.read_text())
    assert first(world("set")) == expected


def test_a_set_draws_all_its_instances_and_a_broken_one_spoils_no_other():
    opened = world("bikes/training")
    assert [member.name for member in opened.members()] == [f"stations-{n}" for n in (2, 3, 4, 6, 8)]
    limits = {len(opened.reset(Episode(0, number)).facts): opened.max_steps for number in range(1, 40)}
    assert limits == {3: 48, 4: 48, 5: 48, 7: 48, 9: 72}
    copy_of_bikes()
    Path("broken.rddl").write_text("instance")
    broken, whole = world(".").members()
    assert first(world(whole.world.source, **whole.world.parameters)).actions
    with pytest.raises(AsprlError, match=r"broken\.rddl:1: unexpected end of the file"):
        world(broken.world.source)


def test_parsing_is_quiet_and_light_and_writes_nothing():
    script = f"""
import sys
from asprl.cli.main import main
from asprl.environment.catalog import Catalog, Identity
Catalog(None).open(Identity("blocks", "blocks:3", True))
assert "ply" not in sys.modules
written = []
sys.addaudithook(lambda event, arguments: event == "open" and "w" in str(arguments[1]) and written.append(arguments))
Catalog(None).open(Identity("rddl", {str(SHIPPED / "bikes" / "training")!r}))
assert not written and not {{"pygame", "matplotlib", "plado", "pyRDDLGym"}} & set(sys.modules)
"""
    quiet = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=quiet)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
