"""Ways to take a world's steps without a request for each. docs/protocol.md has their fields.

Each is one module with two halves, as `halves.py` describes them, and one entry in each list below.
"""

from asprl.wire.shortcuts import foresight, known_steps
from asprl.wire.shortcuts.halves import ClientHalf, ServerHalf

CLIENT_HALVES: list[type[ClientHalf]] = [known_steps.KnownStepsClient, foresight.ForesightClient]
SERVER_HALVES: list[type[ServerHalf]] = [known_steps.KnownStepsServer, foresight.ForesightServer]
