"""What a check found."""

from math import hypot
from textwrap import indent

from msgspec import field

from asprl.errors import counted
from asprl.experiments.checking.losses import Contrast, Loss
from asprl.experiments.checking.properties import Counterexample
from asprl.experiments.diagnosis.judge import Answer, Search, tolerance
from asprl.experiments.launch.lint import Finding
from asprl.experiments.printing import Printable, cut, some, table, with_margin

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
    """What a check found. The fields from `verdict` on need one, and those from `states` on need `--exact`."""

    env: str | None
    findings: list[Finding]
    sampled: int = 0
    replayed: int = 0
    """The episodes that were played again, to test that the world repeats them."""
    verdict: Answer | None = None
    reason: str = ""
    """What shows the verdict, or else what would decide it."""
    method: str = ""
    optimal_return: float | None = None
    """Unless `search` is complete or estimated, only the return of the best plans found."""
    best_return: float | None = None
    """Of the best policy that was found over the abstraction."""
    learnt_return: float | None = None
    learnt_episodes: int = 0
    search: Search = "complete"
    margins: tuple[float, float] = (0.0, 0.0)
    """Of those two policies' losses: half the width of a 95% interval."""
    return_margins: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Of the three returns."""
    losses: list[Loss] = field(default_factory=list)
    commonest_label: tuple[str, float] = ("", 0.0)
    """With its share of the states that were met."""
    contrast: Contrast | None = None
    states: int = 0
    pairs: int = 0
    abstract_states: int = 0
    abstract_pairs: int = 0
    gamma: float = 0.0
    starts_from: int = 0
    """Where episodes have starts of their own, how many episodes gave them."""
    properties: dict[str, bool | None] = field(default_factory=dict)
    counterexamples: dict[str, Counterexample] = field(default_factory=dict)

    def has_faults(self) -> bool:
        return any(finding.level == "fault" for finding in self.findings)

    def shows_losses(self) -> bool:
        """Return whether the best actions are known well enough to say where return is lost."""
        return self.search not in ("lucky", "no goal")

    def __str__(self) -> str:
        faults = sum(finding.level == "fault" for finding in self.findings)
        tried = f", on {counted(self.sampled, 'state')} of {self.env}" if self.sampled else ""
        advice = ". Give --env to check it against a world" if self.env is None and not faults else ""
        lines = [str(finding) for finding in self.findings]
        if self.replayed:
            lines.append(
                f"The world repeats its episodes: {self.replayed:,} were played again on other copies, with the same "
                "actions, and came out alike."
            )
        lines.append(f"{counted(faults, 'fault')} and {counted(len(self.findings) - faults, 'note')}{tried}{advice}.")
        paragraphs = [self._verdict(), *self._places()] if self.verdict else []
        paragraphs.append("\n".join(lines))
        return "\n\n".join(paragraphs) + ("\n" + "\n".join(self._exact_lines()) if self.states else "")

    def _returns(self) -> tuple[float, float, float]:
        return self.optimal_return or 0.0, self.best_return or 0.0, self.learnt_return or 0.0

    def _verdict(self) -> str:
        optimum, best, learnt = self._returns()
        is_known = self.search in ("complete", "estimated")
        returns = list(map(with_margin, self._returns(), self.return_margins))
        rows = [
            ("", "Return", "Lost" if is_known else "Behind"),
            ("Optimum" if is_known else "Best plans that a search found", returns[0], ""),
            ("Best policy found over the abstraction", returns[1], _loss(optimum - best, self.margins[0])),
            (
                f"Learnt in {counted(self.learnt_episodes, 'episode')}",
                returns[2],
                _loss(optimum - learnt, self.margins[1]),
            ),
        ]
        lines = [self._headline(), table(rows), f"These are {self.method}."]
        if self.reason and self.verdict != "undecided":
            lines.append(self.reason)
        label, share = self.commonest_label
        if share >= _NEARLY_ALL and self.sampled >= 10:
            lines.append(f"Nearly all states, {share:.0%}, share the one label {cut(label, 60)}.")
        return "\n".join(lines)

    def _headline(self) -> str:
        optimum, best, learnt = self._returns()
        if self.verdict == "undecided":
            return f"Undecided. {self.reason}"
        if self.verdict == "too_coarse":
            loss = _loss(optimum - best, self.margins[0])
            headline = f"The abstraction is too coarse: the best policy found over it loses {loss}."
        else:
            headline = "The abstraction is good enough: it holds a policy within 1% of the optimum."
        margin = hypot(*self.margins)
        if best - learnt > tolerance(optimum) + margin:
            headline += f" The learner loses {_loss(best - learnt, margin)} more."
        return headline

    def _places(self) -> list[str]:
        optimum, _, learnt = self._returns()
        noise = self.margins[1] if self.search == "estimated" else 0.0
        if not self.losses or optimum - learnt <= tolerance(optimum) + noise:
            return []
        digits = 3 if self.search == "complete" else 2
        worst = [loss for loss in self.losses if max(loss.lost, loss.lost_at_best) > 0][:_LOSSES_SHOWN]
        rows = [
            (cut(each.label, 70), *(_rounded(n, digits) for n in (each.lost, each.lost_at_best, each.visits)))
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
        if self.starts_from:
            lines.append(
                f"The starts are those of {self.starts_from:,} episodes. Others may have more, so a property can only "
                "be refuted."
            )
        for name, example in self.counterexamples.items():
            sharing = [other for other, its in self.counterexamples.items() if its is example]
            if name == sharing[0]:
                lines.append(f"\nAgainst {' and '.join(sharing)}: {example.reason}.")
                for witness in example.witnesses:
                    details = ", ".join(filter(None, (witness.action, witness.detail)))
                    lines.append(f"  {' '.join(witness.state)}\n      {details}")
        return lines


def _loss(loss: float, margin: float) -> str:
    return with_margin(loss, margin) if margin else _rounded(loss, 3)


def _rounded(number: float, digits: int) -> str:
    return f"{float(f'{round(number, 6):.{digits}g}') + 0:g}"  # Adding 0 turns -0 into 0.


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
