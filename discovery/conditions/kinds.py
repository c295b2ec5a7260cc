"""Every kind of condition. To add one, write a subclass of `Kind` in a file of its own, and list it here."""

from asprl.discovery.conditions.comparisons import Less
from asprl.discovery.conditions.compositions import Concepts, PlainFacts, Roles
from asprl.discovery.conditions.goals import Met, Next, Unmet
from asprl.discovery.conditions.paths import Nearest
from asprl.discovery.conditions.pool import Kind
from asprl.discovery.conditions.recursion import Reach
from asprl.discovery.conditions.regression import Needed

KINDS: list[type[Kind]] = [Unmet, PlainFacts, Met, Roles, Next, Less, Reach, Concepts, Nearest, Needed]
"""A kind builds on what those before it have proposed. Of relations that agree on the sample, the first stays."""
LEAN_KINDS = [kind for kind in KINDS if kind not in (Roles, Concepts)]
"""Those that compose nothing blindly. They give few conditions, and hardly one that is right by accident."""
