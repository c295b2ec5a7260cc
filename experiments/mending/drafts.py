"""A user's program with what mending has added to it."""

from dataclasses import dataclass, replace

from asprl.abstraction_service.completion import complete
from asprl.discovery.writing.additions import AddedRules

_HEADING = "% Added by `asprl discover --from`, to tell apart what loses return."


@dataclass(frozen=True)
class MendedProgram:
    original: str
    completions: tuple[str, ...] = ()
    """Rules that give every state a label of its own and some action, so that other rules can build on them."""
    advice: AddedRules | None = None
    """What the search for a decision list found."""
    lines: tuple[str, ...] = ()
    """Single rules, such as `check` suggests."""

    @property
    def text(self) -> str:
        parts = ["\n".join(self.completions), self.advice.text if self.advice else "", "\n".join(self.lines)]
        if any(parts):
            parts = ["#program base." if "#program" in self.original else "", _HEADING, *parts]
        return "\n\n".join([self.original.rstrip(), *filter(None, parts)]) + "\n"

    @property
    def rules(self) -> list[str]:
        """The added rules, without their helpers."""
        return [*self.completions, *(self.advice.clauses if self.advice else ()), *self.lines]

    def first(self, count: int) -> "MendedProgram":
        """Return it with only the first of its `rules`. All the completions stay."""
        count = max(0, count - len(self.completions))
        advised = min(count, len(self.advice.rules)) if self.advice else 0
        advice = self.advice.only(list(range(advised))) if self.advice and advised else None
        return replace(self, advice=advice, lines=self.lines[: count - advised])

    def with_some_action(self) -> "MendedProgram":
        names = complete(self.original).names
        return self._completed(f"{names.rest}(any) :- #count {{ A : {names.covers}(_,A), admissible(A) }} = 0.")

    def without_gutter(self) -> "MendedProgram":
        """No rule can add to the gutter's one action, so its states get another label."""
        names = complete(self.original).names
        return self._completed(f"{names.state}(uncovered,last(0)). {names.applies}(uncovered,()).")

    def _completed(self, rule: str) -> "MendedProgram":
        return self if rule in self.completions else replace(self, completions=(*self.completions, rule))
