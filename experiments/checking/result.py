"""What a check found."""

from textwrap import indent
from typing import Literal

from msgspec import field

from asprl.errors import counted
from asprl.experiments.checking.properties import Counterexample
from asprl.experiments.diagnosis.verdict import Contrast, Loss
from asprl.experiments.launch.lint import Finding
from asprl.experiments.printing import Printable, cut, some, table

_GOOD_ENOUGH = 0.01
"""Of the optimal return, the share that may be lost."""
_NEARLY_ALL = 0.9
_LOSSES_SHOWN = 6
_MEANINGS = {
    "P1": "the same rewards and abstract successors",
    "P2": "the same values under every policy",
    "P3": "the same optimal values",
    "P4": "one optimal action, of the same value",
    "P5": "one optimal action: an optimal policy is representable",
    "homomorphism": "P1, and each action in exactly one abstract action",
}


class Checked(Printable, omit_defaults=True):
    """The fields from `method` on are the verdict, and those from `states` on are of an exact check alone."""

    env: str | None
    findings: list[Finding]
    sampled: int = 0
    method: str = ""
    optimal_return: float | None = None
    best_return: float | None = None
    """Of the best policy that was found over the abstraction."""
    learnt_return: float | None = None
    learnt_episodes: int = 0
    search: Literal["complete", "partial", "no goal"] = "complete"
    """Unless it is complete, the true optimum may be higher."""
    margins: tuple[float, float] = (0.0, 0.0)
    """Of those two policies' losses: half the width of a 95% interval."""
    losses: list[Loss] = field(default_factory=list)
    commonest_label: tuple[str, float] = ("", 0.0)
    """With its share of the states that were met."""
    contrast: Contrast | None = None
    states: int = 0
    pairs: int = 0
    abstract_states: int = 0
    abstract_pairs: int = 0
    gamma: float = 0.0
    properties: dict[str, bool | None] = field(default_factory=dict)
    counterexamples: dict[str, Counterexample] = field(default_factory=dict)

    def has_faults(self) -> bool:
        return any(finding.level == "fault" for finding in self.findings)

    def abstraction_loses(self) -> bool:
        return self._is_a_loss(self.optimal_return, self.best_return)

    def __str__(self) -> str:
        faults = sum(finding.level == "fault" for finding in self.findings)
        tried = f", on {counted(self.sampled, 'state')} of {self.env}" if self.sampled else ""
        advice = ". Give --env to check it against a world" if self.env is None and not faults else ""
        total = f"{counted(faults, 'fault')} and {counted(len(self.findings) - faults, 'note')}{tried}{advice}."
        paragraphs = [*self._verdict(), *self._places()] if self.method else []
        paragraphs.append("\n".join([*map(str, self.findings), total]))
        return "\n\n".join(paragraphs) + ("\n" + "\n".join(self._exact_lines()) if self.states else "")

    def _is_a_loss(self, more: float | None, less: float | None) -> bool:
        return (more or 0) - (less or 0) > max(_GOOD_ENOUGH * abs(self.optimal_return or 0), 1e-6)

    def _verdict(self) -> list[str]:
        optimum, best, learnt = self.optimal_return or 0.0, self.best_return or 0.0, self.learnt_return or 0.0
        if self.abstraction_loses():
            surely = "is" if optimum - best > self.margins[0] else "may be"
            headline = f"The abstraction {surely} too coarse: the best policy found over it loses {optimum - best:.3g}."
        elif self.search == "no goal":
            headline = "Neither a policy nor a search reached a goal, so there is no verdict. Try a smaller world."
        elif self.search == "partial":
            headline = "No better policy was found than one that the abstraction holds."
        else:
            headline = "The abstraction is good enough: it holds a policy within 1% of the optimum."
        if self._is_a_loss(best, learnt):
            headline += f" The learner loses {best - learnt:.3g} more."
        rows = [
            ("", "Return", "Lost"),
            ("Optimum", f"{optimum:.4g}", ""),
            ("Best policy found over the abstraction", f"{best:.4g}", _loss(optimum - best, self.margins[0])),
            (
                f"Learnt in {counted(self.learnt_episodes, 'episode')}",
                f"{learnt:.4g}",
                _loss(optimum - learnt, self.margins[1]),
            ),
        ]
        lines = [headline, table(rows), f"These are {self.method}."]
        label, share = self.commonest_label
        if share >= _NEARLY_ALL and self.sampled >= 10:
            lines.append(f"Nearly all states, {share:.0%}, share the one label {cut(label, 60)}.")
        return ["\n".join(lines)]

    def _places(self) -> list[str]:
        if not self._is_a_loss(self.optimal_return, self.learnt_return):
            return []
        worst = [loss for loss in self.losses if max(loss.lost, loss.lost_at_best) > 0][:_LOSSES_SHOWN]
        rows = [
            (cut(each.label, 70), f"{each.lost:.3g}", f"{each.lost_at_best:.3g}", f"{each.visits:.3g}")
            for each in worst
        ]
        heading = ("Abstract state", "Learnt policy", "Best policy", "Visits")
        paragraphs = [f"Where return is lost, in an episode:\n{table([heading, *rows])}"]
        if self.contrast:
            paragraphs.append(_worded(self.contrast))
        return paragraphs

    def _exact_lines(self) -> list[str]:
        words = {True: "holds", False: "fails", None: "undecided"}
        lines = [
            f"\n{self.states:,} states and {self.pairs:,} pairs become "
            f"{counted(self.abstract_states, 'abstract state')} and {counted(self.abstract_pairs, 'pair')}: "
            f"{self.pairs / self.abstract_pairs:.3g} times fewer pairs.",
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


def _loss(loss: float, margin: float) -> str:
    return f"{round(loss, 6) + 0:.3g}" + (f" ± {margin:.2g}" if margin else "")  # Adding 0 turns -0 into 0.


def _worded(contrast: Contrast) -> str:
    two = len(contrast.states) > 1
    title = "These look alike, and need different actions" if two else "Here no abstract action takes just the best"
    lines = [f"{title}, in {cut(contrast.label, 70)}:"]
    shared = set.intersection(*(set(state.facts) for state in contrast.states)) if two else set()
    for state in contrast.states:
        facts = some([fact for fact in state.facts if fact not in shared], most=20)
        lines += [f"\n{indent(state.picture, '  ')}"] if state.picture else []
        lines.append(f"  {facts}\n      best: {some(state.best, most=4)}")
    if shared and not contrast.states[0].picture:
        lines.append(f"  Both have {some(sorted(shared), most=20)}")
    if contrast.rule:
        effect = "tells them apart, and offers the first its action" if two else "offers it"
        lines.append(
            f"This line {effect}. Paste it, or let `asprl discover ENV --from A` add such lines:\n  {contrast.rule}"
        )
    return "\n".join(lines)
