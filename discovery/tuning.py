"""The numbers that steer the search, each with its reason. What a kind of condition costs stands in its own file."""

from dataclasses import dataclass
from typing import NamedTuple


class Preferences(NamedTuple):
    """What a rule's score loses for each unit of its conditions' cost, and for each step that it wastes."""

    simplicity: float
    thrift: float
    aim: float = 0.0
    """What it loses if none of its conditions says that it serves the goal."""


class Lesson(NamedTuple):
    """Whether coaching uses only the plainest conditions, and the share of its best list that it starts from."""

    is_lean: bool
    kept_share: float


AIMED = Preferences(simplicity=5.0, thrift=0.2, aim=10.0)
"""For the first rounds: the rules that serve a goal most directly come first, however seldom they match."""


@dataclass(frozen=True)
class Tuning:
    """One setting serves every world, since users have nothing to tune. Most limits bound time or memory."""

    # Looking at the world
    walk_steps: int = 1200
    """Random steps that show what actions do: enough to meet the actions that need a few others first."""
    walked_problems: int = 25
    """About so many problems share those steps, so that no accident of one passes for a precondition."""
    least_seen_steps: int = 24
    """An action that they meet less often gets so many more from the listed problems."""
    inspected_states: int = 60
    """About so many of the states are searched for facts that follow from others. An exception shows early."""
    surveyed_problems: int = 10
    surveyed_states: int = 8000
    """A survey lists problems until it has either, since further ones seldom show a new kind of step."""
    least_surveyed_states: int = 200
    """Tiny problems differ in all that matters, and cost nothing, so more of them are listed."""
    derived_states: int = 12
    """States that show whether what follows from the fixed facts alone holds throughout."""
    derived_problems: int = 6
    derived_steps: int = 20
    """Without a survey, those states come from walks of this length in about so many problems."""
    surveyed_steps: int = 12
    """Of each problem, the steps kept for each action and way in which it turns out, so that rare ones count."""
    few_actions: int = 12
    """With no more ground actions than this, each may be a kind of action by itself."""
    max_constants: int = 12
    """An argument with more different names holds objects, which a rule should not single out."""
    max_numbers: int = 60
    """Thresholds and comparisons are facts in every listed state, so only so many numbers get them."""
    max_look_back: int = 7
    """A search for paths takes a move that needs more steps to undo for one that cannot be undone."""
    dense_facts: int = 5
    """A predicate with more facts for each object grows faster than a problem does."""

    # Small problems
    cut_limits: tuple[int, ...] = (100, 300, 1000, 3000)
    """A cut has at most one of these numbers of states. Small ones are quick, and large ones show rare situations."""
    last_resorts: tuple[int, ...] = (12_000, 50_000)
    """Limits for when nothing smaller can be had."""
    last_resort_tries: int = 2
    """Problems that a survey fails to list within such a limit before it gives up, since each failure is slow."""
    least_examples: int = 3
    """With fewer, rules would fit one problem's accidents, so the last resorts are tried."""
    real_examples: int = 40
    """Real problems that are listed. The smallest of a set are much alike."""
    too_large_problems: int = 5
    """Problems come smallest first, so after this many failures no later one is likely to be listed."""
    cuts: int = 100
    """Cuts bring the variety of large problems, which the smallest real ones lack."""
    cut_share: float = 2 / 3
    least_cut_problems: int = 10
    """Cuts are made from this share of the problems, or from so many, since cutting the largest is slow."""
    unsolvable_cuts: int = 12
    """Once so many cuts along one order have no plan, an object that every plan needs is probably gone."""
    bank_states: int = 120_000
    """Each change to a list is judged on all the bank's states, so this bounds the time of refining."""
    uncut_bank_states: int = 6000
    """Problems that cannot be cut are large and alike. Beyond this many states, only those that fail are added."""

    # Regions, where problems are too large to list
    position_steps: int = 100
    """Random steps that show whether most steps only move the agent."""
    searched_steps: int = 100_000
    """The search for a plan gives up after so many steps, which take some seconds, and no region has more."""
    searched_planning_steps: int = 20_000
    """Fewer where problems declare their goals. They vary more, so the next one is a better bet than searching on."""
    repair_steps: int = 10_000
    """The same for a way on from where a list failed, which is often a dead end."""
    setting_states: int = 3000
    """Of one setting, a search looks at no more positions, since a counter could pass for a position."""
    region_steps: int = 4000
    """Settings beside a plan are added up to this size. Several problems teach more than one large region."""
    first_regions: int = 4
    """Problems whose regions are listed at first. The others get one when a list fails them."""
    unneeded_weight: float = 0.06
    """Of a state that no list is likely to come to. It still shows which conditions hold beyond the few on a plan."""
    region_solutions: int = 2
    """Rounds on regions end once this many lists solve every problem, since each round lists more."""
    failed_regions: int = 2
    """After a round, regions are listed around so many of its failures."""

    # What steps cost
    least_cost: float = 1 / 32
    """What a free step costs, where a usual one costs 1: enough that no loop is free, and too little to save."""
    least_lucky_cost: float = 0.125
    most_lucky_cost: float = 200.0
    """The bounds on a step's cost once bad luck is added to it, which rest on a value iteration that is cut short."""
    kept_chance: float = 0.999
    kept_sampled_chance: float = 0.8
    """An action is fatal unless it keeps this share of the chance of the goal. Sampled chances are rough."""
    discount: float = 0.97
    """For the regrets in a world without a goal, whose returns may otherwise have no bound."""
    usual_regret_cost: float = 2.0
    most_regret_cost: float = 20.0
    """There a usual mistake costs as much as a step in the wrong direction, and none is as dear as a dead end."""

    # Rounds
    preferences: tuple[Preferences, ...] = (
        Preferences(simplicity=0.4, thrift=1.5),
        Preferences(simplicity=0.25, thrift=4.0),
        Preferences(simplicity=0.6, thrift=0.5),
        Preferences(simplicity=0.4, thrift=0.2),
    )
    """Rounds take turns with these, since no one setting suits every domain."""
    aimed_rounds: int = 4
    """Enough for counterexamples to bring in each kind of goal. If no aimed list works by then, none will."""
    max_rounds: int = 40
    patience: int = 12
    """Rounds that solve no more problems, before the search gives up. Each setting above then had three turns."""
    solutions: int = 4
    """Rounds end once this many lists solve every problem, since the first is often not the best."""
    finalists: int = 2
    """Lists that are refined. Refining is dear, but the best list before it is not always the best after it."""
    rounds_share: float = 0.7
    """Of the time, so that some is left for refining."""
    refining_share: float = 0.85
    """After this share, no further list is refined, so that the best can be tidied."""
    preferred_states: int = 120
    """The first round takes examples of about this size: large enough to matter, and small enough to have several."""
    first_examples: int = 10
    first_states: int = 1500
    """The first round stops taking examples at either, since counterexamples teach more than random ones."""
    counterexamples: int = 3
    """Added after a round. A list's failures tend to have one cause."""
    cut_attempts: int = 20
    """Cuts tried for a real failure, most of which lose what made it fail."""
    cut_failures: int = 12
    """They are made from so many of the smallest problems that fail, which need least cutting."""
    counterexample_states: int = 6000
    """Larger than other cuts, since the bank's smaller ones did not show the failure."""
    learnt_states: int = 40_000
    """Each candidate rule is solved for on all of a round's states, so the largest examples go beyond this."""
    sample_pairs: int = 9000
    """Conditions are told apart on about so many state-action pairs, which bounds the pool's time."""
    least_sampled_states: int = 20
    """Of each example, so that none is drowned."""

    # Conditions. A plain fact costs 1.
    negated_part_cost: float = 0.5
    """A negation inside a helper is harder to read, and holds of more by accident."""
    negated_condition_cost: float = 0.05
    """Of a condition and its opposite, the positive one wins."""
    projection_cost: float = 0.25
    """For ignoring some of a fact's arguments."""
    dense_cost: float = 1.0
    """For a predicate that is slow to join in large problems."""
    unplaced_cost: float = 0.5
    """For asking whether a relation holds of anything, which says nothing of the action's arguments."""
    dearest_unplaced_concept: float = 4.0
    dearest_unplaced_role: float = 2.0
    """Only cheaper relations are asked about in that way. Dear ones tell small problems apart by accident."""
    concept_levels: int = 4
    role_levels: int = 3
    """Relations up to this cost are built on. The pool is full before longer ones would come."""
    max_concepts: int = 900
    max_roles: int = 350
    """Each relation is evaluated on the whole sample, and roles have far more rows."""
    max_chained: int = 5000
    """Rows that a chain may join for each object in its middle."""
    max_compared: int = 16
    """The cheapest relations with numbers, each pair of which is compared."""
    regression_depth: int = 4
    """Actions to work back from a goal, as in: send a picture, take it, calibrate, go to a target."""
    max_wanted: int = 400
    """Each action further back multiplies what is wanted."""
    searched_links: int = 60_000
    """Links times targets that no goal asks for, since each target takes a search."""
    least_targets: int = 16
    max_targets: int = 250
    """The bounds on those targets, however many or few links there are."""
    max_passable: int = 12
    """Kinds of place that a path may keep to. Each takes another search for each wanted target."""
    max_conditions: int = 1500
    """For each action: the height of the matrix that the beam multiplies."""

    # Induction
    max_rules: int = 24
    """A longer list is a table of the examples."""
    max_trials: int = 120
    """Candidates that are solved for, before the search for the next rule gives up."""
    beam_depth: int = 3
    beam_width: int = 4
    """Conditions carry most of a rule's meaning, so a short and narrow beam finds the rest."""
    beam_scan: int = 40
    """The best extensions that are looked at to fill the beam, since many match the same pairs."""
    strictness: tuple[int, ...] = (1, 8, 100)
    """Weights of harm against gain. A lenient rule covers much, and a strict one is likelier to be safe."""
    repairs_per_rule: int = 3
    repairs: int = 25
    """A refused rule gets one more condition, so often for one rule and so often in all."""
    repair_width: int = 2
    blame: float = 3.0
    """In a repair, the harm of a pair that lost a state, where an optimal one gains 1."""
    fatal_regret: float = 30.0
    most_regret: float = 20.0
    """The regret of an action that leads to a dead end, and the most of any other. Dear roads make dear detours."""
    counted_waste: float = 3.0
    """Wasted steps that count against a rule in one state, so that rare long detours do not decide."""

    # Coaching
    coached_failures: int = 16
    """Once a list loses no more games, the rounds and refining are likelier than coaching to finish it."""
    coached_lost_share: float = 2 / 3
    """A coached list that loses more of the games has only learnt some of its examples by heart, and is not kept."""
    help_price: float = 6.0
    """In steps. A detour of the list's own is better than help, unless it is a long one."""
    coached_word_price: float = 0.25
    """In steps, for each literal."""
    coached_simplicities: tuple[float, ...] = (0.3, 0.5, 0.8)
    """Each lesson draws one, so that lessons on the same examples find different lists."""
    lessons: tuple[Lesson, ...] = (
        Lesson(is_lean=True, kept_share=0),
        Lesson(is_lean=False, kept_share=0),
        Lesson(is_lean=False, kept_share=1),
        Lesson(is_lean=True, kept_share=0.7),
        Lesson(is_lean=False, kept_share=0.7),
        Lesson(is_lean=False, kept_share=0.5),
    )
    """They take turns. Learning some of a list's rules again can change several that only work together."""
    coached_places: int = 3
    """Places in a list at which edits are proposed."""
    coached_batch: int = 4
    coached_batches: int = 5
    """Edits are scored exactly in batches, since their promise is only an estimate."""
    coached_states: int = 300
    helped_weight: float = 10.0
    unsampled_share: float = 0.1
    """So many states join the sample once it lacks this share of the visits. Those with help count for more."""
    coached_cuts: tuple[int, ...] = (6000, 20_000) * 2
    """The limits of the cuts that are tried after a lesson. The larger has room for a routine to repeat."""
    coached_pairs: int = 280_000
    """Each edit is solved for on all of a lesson's pairs, so the largest examples go beyond this."""
    coached_patience: int = 6
    """Lessons in a row that solve no more problems, before the rounds get another turn."""

    # Playing
    games: int = 100
    """A list is judged on about so many episodes, which shows a failure in a few percent of them."""
    variations: int = 33
    """Made-up problems, on which a list that works by luck fails: so many of each of three kinds."""
    fragility_price: float = 2.0
    """Losing a share of the variations counts as much as plans that are longer by this many times that share."""
    word_price: float = 0.001
    """Each literal of a program has to shorten the plans by this share."""
    preview_failures: int = 8
    """Failing rollouts are long, so a round gives up on its list after this many."""
    preview_batch: int = 6
    """Games between two counts of those failures, so that several workers have something to do."""
    stages: tuple[tuple[int, float], ...] = ((12, 0.03), (4, 0.01))
    """A change is first tried on every nth game, and dropped if it falls short by more than the share beside n."""
    refuting_games: int = 4
    """Games that refuted the last changes are played first, since they tend to refute the next."""
    idle_steps: int = 50
    idle_steps_per_object: int = 5
    """A rollout fails if it meets no new goal for so long. Serving one goal may take a tour of all places."""
    circling_visits: int = 3
    circling_steps: int = 12
    """A rollout is stuck if it comes to one state more often, after more steps in a row that met nothing new."""
    horizon: int = 300
    """Where no goal facts show progress, a rollout may take this many steps, if its world allows."""

    # Refining
    noise: float = 0.005
    """A saving of less than this share of the plans' cost is taken for chance."""
    real_tolerance: float = 0.002
    cut_tolerance: float = 0.01
    """The share by which a simpler list may lengthen the plans of small problems. Those of cuts matter less."""
    varied_tolerance: float = 0.03
    """The same for the variations, where a few conditions more can be what keeps a plan short."""
    climb_steps: int = 400_000
    """Steps that may be played to try one kind of change. Unlike seconds, they are the same in every run."""
    max_additions: int = 4
    suggestions: int = 10
    """So many times, so many of the most promising additions are played. Later ones seldom pay."""
    advised_conditions: int = 120
    """The cheapest conditions of each action, each of which is tried in every rule on all the bank's states."""
    opening_conditions: int = 20
    """The cheapest, with their opposites, each of which is played as a rule for an action that a list never takes."""
    advice_price: float = 3.0
    """An addition must promise this many times its price, since small problems overrate it."""
    many_problems: int = 20
    """With fewer, a rule that none of them needs may well be needed by the next."""
    max_choices: int = 4
    tried_choices: int = 20
    """Each second choice that is tried takes a play of all games, and each that is kept is more to read."""
    least_choice_share: float = 0.05
    """Of the states in which a rule decides, the share in which a second choice must offer something new."""

    # Repairing
    repaired_games: int = 6
    fruitless_games: int = 2
    """A list is repaired at so many failures, or until so many had no cure."""
    cures: int = 3
    """Of the edits that lead from one failure to the goal, so many of the plainest are played on all games."""
    repair_trial_steps: int = 60_000
    """Steps that may be played to find them."""

    # What the user is told
    optimal_gap: float = 0.01
    """A list counts as optimal if its plans on the listed problems are dearer by no more than this share."""
    plain_difference: float = 3.0
    """Two steps are not confused if a condition of at most this cost tells them apart, since the search finds those."""

    # The one rule that `check` suggests
    suggestion_states: int = 400
    suggestion_facts: int = 150_000
    """It is learnt from no more states, nor facts in all of them, so that it takes about a second."""
    suggestion_regret: float = 5.0
    """In usual regrets. A larger one counts no more, so that a few states do not decide."""
    suggestion_harm: float = 3.0
    """A wrong action costs this many times what a right one gains, which favours rules that hold beyond the sample."""
    suggestion_plain_gain: float = 0.05
    """What a rule gains in a state in which the policy is already right, so that general rules win."""
    suggestion_simplicity: float = 0.06
    """The share of its gain that a rule loses for each unit of its conditions' cost."""


TUNING = Tuning()
