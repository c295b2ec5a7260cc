"""policy.json: each seed's policy, as plain data."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from asprl.agent.constraints import Constraints, Guard, Sighted
from asprl.agent.policy import Decision, Policy


class SeedPolicy(NamedTuple):
    seed: int
    episodes: int
    """How many it was trained for. A changing world is evaluated as it was in the last."""
    policy: Policy
    sighted: Sighted

    def guard(self, constraints: Constraints | None) -> Guard | None:
        """Return what filters the policy's actions, as it did when training ended."""
        return Guard(constraints, self.sighted, frozen=True) if constraints else None

    def control(self) -> "SeedPolicy":
        """Return the policy that takes random abstract actions, in the same episodes."""
        return self._replace(policy=Policy({}))


class StoredPolicy(msgspec.Struct):
    seed: int
    episodes: int
    rows: list[tuple[str, tuple[str, ...], Decision]]
    sighted: Sighted = {}

    def opened(self) -> SeedPolicy:
        for label, actions, decision in self.rows:
            chances = decision.probabilities
            if (
                not chances.keys() <= set(actions)
                or abs(sum(chances.values()) - 1) > 1e-6
                or min(chances.values()) <= 0
            ):
                raise ValueError(f"in {label}, the probabilities of the actions on offer do not add up to 1")
        rows = {(label, actions): decision for label, actions, decision in self.rows}
        return SeedPolicy(self.seed, self.episodes, Policy(rows), self.sighted)


def encoded(policies: Iterable[SeedPolicy]) -> bytes:
    """Return the file's content, with a line for each seed."""
    stored = (
        StoredPolicy(seed, episodes, [(*row, decision) for row, decision in policy.rows.items()], sighted)
        for seed, episodes, policy, sighted in policies
    )
    return b"[\n%s\n]\n" % b",\n".join(map(msgspec.json.encode, stored))
