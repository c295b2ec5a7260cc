"""Malformed messages and atoms."""

import json

import msgpack
import pytest
from clients import code_for
from fuzzing import fuzz_atoms, fuzz_messages

from asprl.errors import AsprlError
from asprl.records import View
from asprl.wire import messages as m


def test_fuzzed_atoms_are_refused_or_read_as_clingo_reads_them():
    assert 1000 < fuzz_atoms(20_000) < 19_000


def test_fuzzed_messages_get_a_reply_and_no_internal_error():
    codes = fuzz_messages(4000)
    assert {None, "bad_message", "bad_atom", "unknown_environment"} <= codes.keys()


@pytest.mark.parametrize("value", [{"a": 1}, b"bytes", [[[{}]]], json.loads("[" * 40 + "]" * 40)])
def test_parameters_are_plain_values(value, environment):
    describe = {"type": "describe", "env": "blocks:3", "parameters": {"size": value}}
    assert code_for(environment.endpoint, describe) == "bad_message"


def test_an_error_keeps_its_fields_on_the_wire():
    error = AsprlError("a.lp:2: no good, in this state", "bad_program", "p.", "a.lp:2", "no good")
    reply = m.decode(m.refusal(msgpack.packb({"id": 4}), error), m.Reply)
    assert (reply.id, str(reply.error.error()), vars(reply.error.error())) == (4, str(error), vars(error))


@pytest.mark.parametrize("more", [{}, {"remember": ()}, {"remember": ("a",), "forget": ("b",), "wraps": ("a.lp:3",)}])
def test_a_view_keeps_its_fields_on_the_wire(more):
    view = View("here", {"go": ("left",)}, **more)
    data = m.encode(m.Viewed.of(view))
    assert msgpack.unpackb(data).keys() == {"state", "actions", "tied", *more}
    assert m.decode(data, m.Viewed).view() == view
