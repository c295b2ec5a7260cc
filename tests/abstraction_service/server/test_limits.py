"""Bad input and limits at the servers."""

import subprocess
import sys
from pathlib import Path

from clients import code_for
from support import episodes_in, learn, rows, start, until

from asprl import limits
from asprl.wire.messages import name_of

BASE = "cState(s,1). cStateCovers(s,()). cActionRest(r). "
RUNAWAY = BASE + "p(0). p(X+1) :- p(X). cActionCovers(X,a) :- p(X)."
ATOMS = ["p(1\\0)", "a(2147483648)", "f(" * 200_000 + ")" * 200_000, "p. q :- p", 'p. #include "x.lp"']


def hostile_requests():
    fine = {"state": [], "actions": ["a"]}
    for kind in ("abstract", "solve"):
        ask = {"type": kind, "show": ["cActionCovers/2"], "text": BASE, "states": [fine]}
        yield ask | {"text": RUNAWAY}, "time_limit"
        yield ask | {"text": BASE + "{ cActionCovers(1..30,a) }."}, "too_many_answers"
        yield ask | {"states": [{"state": ["p"] * (limits.FACTS + 1)}]}, "too_large"
        yield ask | {"states": "no"}, "bad_message"
        for atom in ATOMS:
            yield ask | {"states": [fine | {"state": [atom]}]}, "bad_atom"
            yield ask | {"states": [fine | {"actions": [atom]}]}, "bad_atom"
            yield ask | {"fixed": [[atom]], "states": [fine | {"fixed": name_of([atom])}]}, "bad_atom"
        for atom in (*ATOMS[1:3], ATOMS[4]):
            yield ask | {"text": f"{BASE}{atom}."}, "bad_program"
        yield ask | {"text": None, "program": "x.lp"}, "unknown_name"
    yield {"type": "solve", "text": "", "show": ['p/0. #include "x.lp"'], "states": [fine]}, "bad_message"


def test_each_bad_request_gets_its_error_while_another_run_finishes_unharmed(serve):
    Path("x.lp").write_text("p.")
    environment = serve("environment")
    abstraction = serve("abstraction", "--solve-seconds", 2)
    at = ("--environment-at", environment.endpoint, "--abstraction-at", abstraction.endpoint)
    agent = start("train", "blocks-any:6", "--episodes", 1000, "--out", "run", *at)
    until(lambda: episodes_in("run") > 0)
    for request, code in hostile_requests():
        found = code_for(abstraction.endpoint, request)
        if found == "time_limit" and code != found:  # On a busy machine, slow work can pass that short limit first.
            found = code_for(serve("abstraction", "--workers", 1, "--solve-seconds", 30).endpoint, request)
        assert found == code, str(request)[:200]
    for server in (environment, abstraction):
        assert code_for(server.endpoint, b"\xc1 not msgpack") == "bad_message"
        assert code_for(server.endpoint, b"\x81\xa1x" * 100_000) == "bad_message"
        assert code_for(server.endpoint, {"type": 5}) == "bad_message"
        assert code_for(server.endpoint, {"type": "ping", "x": "x" * limits.MESSAGE_BYTES}) == "too_large"
    for atom in ATOMS:
        reset = {"type": "reset", "env": "blocks:3", "replay": [atom]}
        assert code_for(environment.endpoint, {"type": "play", "moves": [reset]}) == "illegal_action"
    agent.communicate()
    learn("calm", "blocks-any:6", episodes=1000)
    assert rows("run") == rows("calm")


def test_a_solve_that_takes_too_much_memory_is_stopped(serve):
    service = serve("abstraction", "--workers", 1, "--solve-megabytes", 50, "--solve-seconds", 25)
    ask = {"type": "abstract", "states": [{"state": [], "actions": ["a"]}]}
    assert code_for(service.endpoint, ask | {"text": RUNAWAY}) == "memory_limit"
    assert code_for(service.endpoint, ask | {"text": BASE}) is None


def test_a_local_query_is_held_to_the_same_limits():
    Path("runaway.lp").write_text(RUNAWAY)
    shortened = "from asprl import limits; limits.SOLVE_SECONDS = 1; from asprl.cli.main import main; main()"
    command = [sys.executable, "-c", shortened, "query", "runaway.lp"]
    done = subprocess.run(command, input="admissible(a).", capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("asprl: ") and "passed the limit of 1 s" in done.stderr
