"""What a check found."""

from msgspec import field

from asprl.errors import counted
from asprl.experiments.checking.properties import Counterexample
from asprl.experiments.launch.lint import Finding
from asprl.experiments.printing import Printable, table

_MEANINGS = {
    "P1": "the same rewards and abstract successors",
    "P2": "the same values under every policy",
    "P3": "the same optimal values",
    "P4": "one optimal action, of the same value",
    "P5": "one optimal action: an optimal policy is representable",
    "homomorphism": "P1, and each action in exactly one abstract action",
}


class Checked(Printable, omit_defaults=True):
    """The fields from `states` on are those of an exact check."""

    env: str | None
    findings: list[Finding]
    sampled: int = 0
    states: int = 0
    pairs: int = 0
    abstract_states: int = 0
    abstract_pairs: int = 0
    gamma: float = 0.0
    properties: dict[str, bool | None] = field(default_factory=dict)
    counterexamples: dict[str, Counterexample] = field(default_factory=dict)
    optimal_return: float | None = None
    learnt_return: float | None = None

    def has_faults(self) -> bool:
        return any(finding.level == "fault" for finding in self.findings)

    def __str__(self) -> str:
        faults = sum(finding.level == "fault" for finding in self.findings)
        tried = f", on {self.sampled:,} states of {self.env}" if self.sampled else ""
        advice = ". Give --env to check it against a world" if self.env is None and not faults else ""
        total = f"{counted(faults, 'fault')} and {counted(len(self.findings) - faults, 'note')}{tried}{advice}."
        return "\n".join([*map(str, self.findings), total, *(self._exact_lines() if self.states else ())])

    def _exact_lines(self) -> list[str]:
        best, learnt = self.optimal_return or 0.0, self.learnt_return or 0.0
        loss = round(best - learnt, 6) + 0  # Adding 0 turns -0 into 0.
        words = {True: "holds", False: "fails", None: "undecided"}
        lines = [
            f"\n{self.states:,} states and {self.pairs:,} pairs become {self.abstract_states:,} abstract states "
            f"and {self.abstract_pairs:,} pairs: {self.pairs / self.abstract_pairs:.3g} times fewer pairs.",
            f"The optimal return is {best:.4g}. The learnt policy gets {learnt:.4g}, and loses {loss:.3g}.",
            f"\nWithin each abstract state, with a discount of {self.gamma:g}:",
            table((name, words[verdict], _MEANINGS[name]) for name, verdict in self.properties.items()),
        ]
        for name, example in self.counterexamples.items():
            sharing = [other for other, its in self.counterexamples.items() if its is example]
            if name == sharing[0]:
                lines.append(f"\nAgainst {' and '.join(sharing)}: {example.reason}.")
                for witness in example.witnesses:
                    details = ", ".join(filter(None, (witness.action, witness.detail)))
                    lines.append(f"  {' '.join(witness.state)}\n      {details}")
        return lines
