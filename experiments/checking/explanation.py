"""How an abstraction sees one state: the Python form of `asprl explain`."""

from pathlib import Path

from msgspec import field

from asprl.abstraction_service.completion import complete
from asprl.agent.observation import Observation
from asprl.environment.builtin import usual_world
from asprl.environment.identity import Identity
from asprl.environment.pictures import Picture, as_text
from asprl.experiments.checking.coverage import Cover, Inspector
from asprl.experiments.checking.scorecards import ActionScore, action_scores, leading_actions
from asprl.experiments.launch.programs import read_abstraction
from asprl.experiments.launch.resolving import named_world, require_same_abstraction, world_for
from asprl.experiments.launch.services import Services
from asprl.experiments.printing import Printable, some, table
from asprl.experiments.runs.folder import Run
from asprl.memory import without_memory
from asprl.records import Episode, Parameters, State, View
from asprl.states import read_state, tidy
from asprl.terms import read_atom, signature


class Explanation(Printable):
    """One state, with all that an abstraction derives for it."""

    state: State
    picture: Picture
    covers: list[Cover]
    view: View
    probabilities: dict[str, float] | None = None
    """What the run's first seed does here."""
    values: dict[str, float] | None = None
    """What it learnt for this row, if it ever met it."""
    scores: list[ActionScore] = field(default_factory=list)
    """The points that a scorecard gives the actions."""

    def __str__(self) -> str:
        view = self.view
        values = self.values or {}
        taken = self.probabilities or {}
        covers = [(_star(c.label == view.label), c.label, c.priority, some(c.bindings, "; ")) for c in self.covers]
        actions = [("", "Action", "Taken" if taken else "", "Value" if values else "", "Covers")]
        for abstract, group in view.actions.items():
            chance = f"{taken[abstract]:.0%}" if abstract in taken else ""
            value = f"{values[abstract]:.4g}" if abstract in values else ""
            actions.append((_star(abstract in taken), abstract, chance, value, some(group)))
        lines = [
            as_text(self.picture) or some(self.state.all_facts(), most=200),
            "\nAbstract states that cover it. The lowest priority wins:",
            table([("", "State", "Priority", "Bindings"), *covers]),
        ]
        if view.tied:
            lines.append("The program leaves several views of this state. The least is used.")
        lines += [f"\nAbstract actions of {view.label}:", table(actions)]
        if left := sorted(set(self.state.actions).difference(*view.actions.values())):
            lines.append(f"Never taken, because nothing covers them: {some(left)}")
        if taken and self.values is None:
            lines.append("The run never met this abstract state with these actions.")
        if self.scores:
            lines += ["\nThe leading actions, by their points:", leading_actions(self.scores)]
        if view.remember is not None:
            held = [fact for fact in self.state.facts if fact.startswith(("remembered(", "did("))]
            memory = [("Holds", held), ("Adds", view.remember), ("Forgets", view.forget)]
            lines += ["\nMemory:", table((name, some(terms) or "nothing") for name, terms in memory)]
        return "\n".join(lines)


def explain(
    abstraction: str | Path,
    state: State | str | Path,
    env: object = None,
    run: str | Path | None = None,
    *,
    set: Parameters | None = None,
) -> Explanation:
    """`state` may be a file. It is drawn by `env`, by the run's world, or by a built-in that it is a state of."""
    source = read_abstraction(abstraction)
    text = source.required()
    saved = Run(run) if run else None
    state = tidy(state) if isinstance(state, State) else read_state(str(state))
    world = world_for(saved, env, set) if saved else None if env is None else named_world(env, set)
    with Services() as services:
        inspector = Inspector(text, services.solver())
        [view] = inspector.abstractor.abstract([state])
        explanation = Explanation(state, [], inspector.covers(state, view.label), view)
        explanation.scores = action_scores(text, state, services.solver())
        episode = Episode(0, 1)
        if saved:
            require_same_abstraction(saved, source)
            learnt = saved.policy()
            episode = Episode(learnt.seed, learnt.episodes)
            if state.actions:
                seen = Observation(view, (view.label, tuple(view.actions)), state)
                guard = learnt.guard(services.constraints(saved.task()))
                offered = (guard.restrict(seen) if guard else seen).view.actions
                decision = learnt.policy.rows.get(seen.row)
                explanation.probabilities = learnt.policy.probabilities(seen.row, offered)
                explanation.values = decision.values if decision else None
        drawn = state if view.remember is None else without_memory(state)
        if world:
            explanation.picture = _drawn(drawn, world, episode, services)
        elif usual := usual_world(source.name, complete(text).inputs()):
            explanation.picture = _drawn(drawn, usual, episode, services, guessed=True)
    return explanation


def _drawn(state: State, identity: Identity, episode: Episode, services: Services, guessed: bool = False) -> Picture:
    world = services.catalog.open(identity)
    predicates = {signature(read_atom(atom)) for atom in (*state.all_facts(), *state.actions)}
    if guessed and not predicates <= set(world.predicates):
        return []
    world.reset(episode)
    return world.picture(state)


def _star(marked: bool) -> str:
    return "*" if marked else ""
