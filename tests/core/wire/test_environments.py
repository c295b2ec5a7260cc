"""A client holds to its world through the restarts of a server."""

from pathlib import Path

import pytest

from asprl.errors import AsprlError
from asprl.records import Episode
from asprl.wire.connection import Connection
from asprl.wire.environments import RemoteEnvironments

WORLD = """
#const far = 3.
start(at(0)). admissible(go).
next(at(X+1)) :- at(X).
success :- at(far).
"""


@pytest.mark.parametrize("edit", ["% A comment changes nothing.", "admissible(rest)."])
def test_an_episode_is_restored_with_its_parameters_and_only_in_the_same_world(edit, serve, abstraction):
    command = ("environment", "line.lp", "--abstraction-at", abstraction.endpoint)
    Path("line.lp").write_text(WORLD)
    server = serve(*command)
    with Connection(server.endpoint) as connection:
        remote = RemoteEnvironments(connection, "line.lp", parameters={"far": 2})
        remote.play({0: Episode(0, 1)})
        assert not remote.play({0: "go"})[0].success
        server.kill()
        Path("line.lp").write_text(WORLD + edit)
        serve(*command, endpoint=server.endpoint)
        if edit.startswith("%"):
            assert remote.play({0: "go"})[0].success
            return
        for move in ("go", Episode(0, 2)):
            with pytest.raises(AsprlError, match=r"line\.lp has changed") as refused:
                remote.play({0: move})
            assert refused.value.code == "different_world"
