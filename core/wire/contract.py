"""What any server must do, whoever wrote it. This speaks plain msgpack, and shares no code with our servers."""

from collections.abc import Callable, Iterator
from hashlib import sha256
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

import msgpack
import zmq

from asprl.wire.connection import Connection
from asprl.wire.sockets import Socket, connected

Message = dict[str, Any]
_LIGHT = """
cState(dark,1). cStateCovers(dark,L) :- lamp(L), not lit(L).
cActionCovers(light,switch(L)) :- cStateChoice(dark), cStateCovers(dark,L).
cActionRest(other).
"""
_LAMPS = {"state": ["lamp(1)", "lamp(2)", "lit(1)"], "actions": ["wait", "switch(2)", "switch(1)"]}
_DARK = {"light": ["switch(2)"], "other": ["switch(1)", "wait"]}


class _Broken(Exception):
    pass


def run_contract(endpoint: str, key: Path | None = None, env: str = "blocks:3") -> Iterator[tuple[str, str | None]]:
    """Yield each rule, with what went wrong if the server breaks it."""
    with Connection(endpoint, key, 3) as connection:
        suite = _ShortCuts if connection.ping().service == "environment" else _Abstraction
    for name in (name for kind in reversed(suite.__mro__) for name in vars(kind) if name.startswith("test_")):
        with connected(endpoint, key) as socket:
            socket.rcvtimeo = socket.sndtimeo = 20_000
            test: Callable[[], None] = getattr(suite(socket, env), name)
            try:
                test()
                failure = None
            except zmq.Again:
                failure = "no reply"
            except (_Broken, LookupError, TypeError, ValueError) as error:
                failure = str(error) if isinstance(error, _Broken) else f"malformed reply ({error!r})"
        yield name.removeprefix("test_").replace("_", " "), failure


def _expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise _Broken(f"expected {wanted!r:.300}, got {found!r:.300}")


def _code(reply: Message) -> str | None:
    return str(reply["error"]["code"]) if reply.get("error") else None


class _Any:
    def __init__(self, socket: Socket, env: str) -> None:
        self.socket, self.env = socket, env

    def raw(self, data: bytes) -> Message:
        self.socket.send(data)
        return dict(msgpack.unpackb(self.socket.recv()))

    def ask(self, kind: str, **fields: Any) -> Message:
        return self.raw(msgpack.packb({"v": 1, "id": 7, "type": kind, **fields}))

    def test_a_reply_carries_the_version_and_the_id_of_its_request(self) -> None:
        reply = self.ask("ping", id=2**40)
        _expect((reply["v"], reply["id"], reply["pending"]), (1, 2**40, False))

    def test_unknown_fields_are_ignored(self) -> None:
        _expect(_code(self.ask("ping", invented=[1])), None)

    def test_an_unknown_type_is_refused(self) -> None:
        _expect(_code(self.ask("invented")), "unknown_type")

    def test_another_version_is_refused(self) -> None:
        _expect(_code(self.ask("ping", v=99)), "bad_version")

    def test_bytes_that_are_not_msgpack_are_refused_and_the_server_goes_on(self) -> None:
        _expect(_code(self.raw(b"\xc1\xff")), "bad_message")
        _expect(_code(self.ask("ping")), None)

    def test_frames_before_the_message_come_back(self) -> None:
        self.socket.send_multipart([b"", msgpack.packb({"v": 1, "type": "ping"})])
        _expect(self.socket.recv_multipart()[:-1], [b""])


class _Environment(_Any):
    def play(self, kind: str, **fields: Any) -> Message:
        return dict(self.ask("play", moves=[{"type": kind, **fields}])["results"][0])

    def reset(self, **fields: Any) -> Message:
        return self.play("reset", **{"env": self.env, "seed": 5, "episode": 3, **fields})

    def finish(self, **fields: Any) -> tuple[str, list[str], list[Message]]:
        results = [self.reset(**fields)]
        session, actions = results[0].pop("session"), list[str]()
        while not results[-1]["terminated"] and not results[-1]["truncated"]:
            actions.append(results[-1]["actions"][len(actions) % len(results[-1]["actions"])])
            results.append(self.play("step", session=session, step=len(actions), action=actions[-1]))
            _expect(_code(results[-1]), None)
        return session, actions, results

    def test_an_episode_depends_only_on_its_name_and_the_actions(self) -> None:
        _expect(self.finish(max_steps=8)[1:], self.finish(max_steps=8)[1:])

    def test_an_episode_ends_within_its_step_limit(self) -> None:
        _expect(self.ask("describe", env=self.env, max_steps=2)["description"]["max_steps"], 2)
        _expect(len(self.finish(max_steps=2)[1]) <= 2, True)

    def test_a_step_after_the_end_is_refused(self) -> None:
        session, actions, _ = self.finish(max_steps=2)
        _expect(
            _code(self.play("step", session=session, step=len(actions) + 1, action=actions[0])),
            "episode_over",
        )

    def test_a_repeated_step_is_answered_again_and_not_taken_twice(self) -> None:
        first = self.reset()
        step = {"session": first["session"], "step": 1, "action": first["actions"][0]}
        _expect(self.play("step", **step), self.play("step", **step))
        _expect(_code(self.play("step", **step | {"step": 3})), "out_of_order")

    def test_replay_restores_an_episode(self) -> None:
        _, actions, results = self.finish(max_steps=8)
        restored = self.reset(max_steps=8, replay=actions)
        del restored["session"]
        _expect(restored, results[-1])

    def test_skipped_steps_are_taken_first_and_only_once(self) -> None:
        _, actions, results = self.finish(max_steps=8)
        last = {"step": len(actions), "action": actions[-1], "skipped": actions[:-1]}
        session = self.reset(max_steps=8)["session"]
        for _ in range(2):
            _expect(self.play("step", session=session, **last), results[-1])

    def test_an_illegal_action_is_refused_and_changes_nothing(self) -> None:
        first = self.reset()
        _expect(_code(self.play("step", session=first["session"], step=1, action="no_such")), "illegal_action")
        _expect(_code(self.play("step", session=first["session"], step=1, action=first["actions"][0])), None)

    def test_split_facts_add_up_to_the_whole_state(self) -> None:
        split = self.reset(split=True)
        _expect(sorted(split["state"] + split["fixed"]), sorted(self.reset()["state"]))

    def test_a_closed_session_is_unknown(self) -> None:
        first = self.reset()
        self.ask("close", sessions=[first["session"]])
        _expect(_code(self.play("step", session=first["session"], step=1, action="any")), "unknown_session")

    def test_one_bad_move_leaves_the_rest_of_a_batch_alone(self) -> None:
        moves = [{"type": "reset", "env": name} for name in ("no-such-world", self.env)]
        _expect(list(map(_code, self.ask("play", moves=moves)["results"])), ["unknown_environment", None])

    def test_a_fingerprint_holds_a_client_to_its_world(self) -> None:
        own = self.ask("describe", env=self.env)["description"]["fingerprint"]
        _expect(_code(self.ask("describe", env=self.env, fingerprint=own)), None)
        _expect(_code(self.ask("describe", env=self.env, fingerprint=own + "0")), "different_world")
        session = self.reset(fingerprint=own)["session"]
        _expect(_code(self.reset(session=session, fingerprint=own + "0")), "different_world")

    def test_an_unknown_parameter_is_refused(self) -> None:
        parameters = {"no_such_parameter": 1}
        _expect(_code(self.ask("describe", env=self.env, parameters=parameters)), "unknown_parameter")
        session = self.reset(parameters={})["session"]
        _expect(_code(self.reset(session=session, parameters=parameters)), "unknown_parameter")

    def test_a_parameter_is_a_plain_value(self) -> None:
        _expect(_code(self.reset(parameters={"size": {"a": 1}})), "bad_message")

    def test_too_many_moves_are_refused(self) -> None:
        step = {"type": "step", "session": "", "step": 1, "action": "any"}
        _expect(_code(self.ask("play", moves=[step] * 4097)), "too_large")

    def test_wrong_types_are_refused(self) -> None:
        _expect(_code(self.ask("play", moves=[{"type": "reset", "env": 5}])), "bad_message")

    def test_a_name_cannot_import_a_module_or_read_a_file(self) -> None:
        for name in ("json:JSONDecoder", "json:Any-v0", "unlisted.lp"):
            _expect(_code(self.reset(env=name)), "unknown_environment")


class _ShortCuts(_Environment):
    """A server need offer none. Each is tried on a world where ours does, if the server has that world."""

    def offered(self, *others: str) -> list[str]:
        return [name for name in (self.env, *others) if not _code(self.ask("describe", env=name))]

    def walk(self, **fields: Any) -> tuple[list[str], list[Message]]:
        """Play an episode, with one habit for each state. Return its actions and its results."""
        results = [self.reset(**fields)]
        session = results[0]["session"]
        actions: list[str] = []
        while not results[-1]["terminated"] and not results[-1]["truncated"]:
            actions.append(Random(str(results[-1]["state"])).choice(results[-1]["actions"]))
            results.append(self.play("step", session=session, step=len(actions), action=actions[-1]))
        self.ask("close", sessions=[session])
        return actions, results

    def test_deterministic_steps_follow_from_the_state_the_action_and_the_luck(self) -> None:
        known: dict[str, list[Any]] = {}
        for env, episode in product(self.offered("FrozenLake-v1"), range(1, 20)):
            actions, results = self.walk(env=env, episode=episode, split=True, max_steps=20)
            luck: dict[int, int] = {}
            fixed = None
            for steps, action in enumerate(actions[: results[0].get("deterministic", 0)]):
                before, after = results[steps : steps + 2]
                luck.update(enumerate(before.get("luck", ()), steps))
                fixed = before.get("fixed", fixed)
                if not after.get("exception") and not after["truncated"]:
                    cause = str((env, fixed, before["state"], action, luck[steps] if luck else None))
                    effect = [after[field] for field in ("state", "actions", "reward", "terminated", "success")]
                    _expect(effect, known.setdefault(cause, effect))

    def test_steps_that_are_played_ahead_are_those_that_follow(self) -> None:
        for env, episode in product(self.offered("MountainCar-v0"), range(1, 4)):
            fields = {"env": env, "episode": episode, "split": True, "max_steps": 12}
            actions, results = self.walk(ahead=True, **fields)
            for steps, result in enumerate(results):
                replay = actions[:steps]
                for action, state, reward in result.get("ahead", ()):
                    replay.append(action)
                    real = self.reset(replay=replay, **fields)
                    self.ask("close", sessions=[real["session"]])
                    _expect((state, reward), (real["state"], real["reward"]))


class _Abstraction(_Any):
    def view(self, text: str, state: Message) -> Message:
        return dict(self.ask("abstract", text=text, states=[state])["results"][0])

    def test_a_view_has_a_label_and_sorted_groups_of_admissible_actions(self) -> None:
        view = self.view(_LIGHT, _LAMPS)
        _expect((view["state"], view["actions"]), ("dark", _DARK))

    def test_unlisted_actions_give_an_outline_or_count_as_one_action(self) -> None:
        view = self.view(_LIGHT, _LAMPS | {"actions": ["_unlisted"]})
        _expect(view["actions"].pop("other"), ["_unlisted"])
        _expect(view["actions"] or {"light": ["switch(2)"]}, {"light": ["switch(2)"]})

    def test_an_uncovered_state_falls_to_the_gutter(self) -> None:
        view = self.view(_LIGHT, {"state": [], "actions": ["b", "a"]})
        _expect((view["state"], view["actions"]), ("gutter", {"any": ["a", "b"]}))

    def test_of_several_views_the_least_is_given_and_marked(self) -> None:
        view = self.view("cState((b;a(1)),1). cStateCovers((b;a(1)),()). cActionRest(r).", _LAMPS)
        _expect((view["state"], view["tied"]), ("a(1)", True))

    def test_a_view_says_how_the_memory_changes_only_if_the_program_has_one(self) -> None:
        text = _LIGHT + "cRemember(L) :- lit(L)."
        view = self.view(text, _LAMPS | {"state": [*_LAMPS["state"], "remembered(2)"]})
        _expect((view["remember"], view["forget"]), (["1"], ["2"]))
        view = self.view(text, _LAMPS | {"state": [*_LAMPS["state"], "remembered(1)"]})
        _expect((view["remember"], view.get("forget", [])), ([], []))
        _expect("remember" in self.view(_LIGHT, _LAMPS), False)

    def test_a_long_batch_comes_back_whole_and_in_order(self) -> None:
        states = [{"state": [f"p({number})"]} for number in range(300)]
        results = self.ask("solve", text="q(X) :- p(X).", show=["q/1"], states=states)["results"]
        _expect([result["answers"] for result in results], [[[["q", str(number)]]] for number in range(300)])

    def test_solve_sees_the_actions_as_facts(self) -> None:
        reply = self.ask("solve", text="p :- wait, admissible(wait).", show=["p/0"], states=[_LAMPS])
        _expect(reply["results"][0]["answers"], [[["p"]]])

    def test_content_can_be_named_by_its_hash(self) -> None:
        name = sha256(b"lamp(1)\nlamp(2)").hexdigest()[:32]
        state = _LAMPS | {"state": ["lit(1)"], "fixed": name}
        program = sha256(_LIGHT.encode()).hexdigest()[:32]
        reply = self.ask("abstract", text=_LIGHT, program=program, fixed=[["lamp(1)", "lamp(2)"]], states=[state])
        _expect(reply["results"][0]["actions"], _DARK)
        again = self.ask("abstract", program=program, states=[state])
        if _code(again) != "unknown_name":  # A server may forget at any time.
            _expect(again["results"][0]["actions"], _DARK)

    def test_an_unknown_name_is_asked_for(self) -> None:
        _expect(_code(self.ask("abstract", program="0" * 32, states=[_LAMPS])), "unknown_name")
        _expect(_code(self.ask("abstract", text=_LIGHT, states=[_LAMPS | {"fixed": "0" * 32}])), "unknown_name")

    def test_solve_lists_the_distinct_optimal_answers(self) -> None:
        text = "1 { p(1..3) } 1. { hidden }. :~ p(X), high(X). [1]"
        reply = self.ask("solve", text=text, show=["p/1"], states=[{"state": ["high(3)"]}])
        _expect(reply["results"][0]["answers"], [[["p", "1"]], [["p", "2"]]])

    def test_one_bad_state_leaves_the_rest_of_a_batch_alone(self) -> None:
        atoms = ["p(1\\0)", "a(2147483648)", "p. q :- p", '#include "x"', "p(X)", "f(" * 5000 + ")" * 5000]
        states = [{"state": [atom], "actions": ["wait"]} for atom in atoms]
        results = self.ask("abstract", text=_LIGHT, states=[*states, _LAMPS])["results"]
        _expect(list(map(_code, results)), ["bad_atom"] * len(atoms) + [None])

    def test_a_state_without_an_answer_set_or_an_action_is_an_error(self) -> None:
        _expect(_code(self.view(_LIGHT + ":- lamp(1).", _LAMPS)), "no_answer_set")
        _expect(_code(self.view("cState(s,1). cStateCovers(s,()).", _LAMPS)), "no_action")

    def test_a_program_cannot_run_code_or_read_a_file(self) -> None:
        for text in ('#include "x.lp".', "#script (python)\n#end.", "p :- q"):
            _expect(_code(self.ask("abstract", text=_LIGHT + text, states=[_LAMPS])), "bad_program")

    def test_wrong_types_are_refused(self) -> None:
        _expect(_code(self.ask("abstract", text=_LIGHT, states=[{"state": [1]}])), "bad_message")
