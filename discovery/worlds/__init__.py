"""Makes any world look as PDDL does: with goals, constants, and actions that name the places they concern."""
