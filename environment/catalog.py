"""From names to worlds."""

from collections.abc import Callable, Iterable
from copy import copy

from asprl.environment import names
from asprl.environment.world import World
from asprl.errors import AsprlError, nearest, shortened
from asprl.protocols import Solver


class Catalog:
    """Opens built-ins and registered ids for anyone, but only the files and classes in `offered`.

    Each kind of world is imported when first asked for, since some are slow to import.
    """

    def __init__(self, offered: Iterable[str], solver: Callable[[], Solver]) -> None:
        self._offered = {names.short(name): name for name in offered}
        self._solver = solver
        self._from_files: dict[str, World] = {}

    def open(self, name: str, max_steps: int | None = None) -> World:
        world = self._open(name)
        if max_steps is not None:
            world.limit(max_steps)
        return world

    def _open(self, name: str) -> World:
        if blocks := names.BLOCKS.fullmatch(name):
            from asprl.environment.builtin.blocks import Blocks

            return Blocks(int(blocks[2]), any_goal=bool(blocks[1]))
        if grid := names.GRID.fullmatch(name):
            from asprl.environment.builtin.grid import Grid
            from asprl.environment.builtin.grid_plans import paper_plan

            return Grid(paper_plan(grid[1], int(grid[2] or 10)))
        if name in names.ASP_WORLDS:
            return self._from_file(str(names.ASP_WORLDS[name]))
        if names.file_of(name) or names.is_class(name):
            if (offered := self._offered.get(names.short(name))) is None:
                raise AsprlError(
                    f"This server does not offer {shortened(name)}. Files and classes open only "
                    "when `asprl serve environment` names them.",
                    "unknown_environment",
                )
            if names.file_of(offered):
                return self._from_file(offered)
            from asprl.environment.python_world import open_class

            return open_class(offered)
        if ".py" in name:
            module = shortened(name.partition(".py")[0])
            raise AsprlError(f"Name a world in Python by its module and class: {module}:Class.", "unknown_environment")
        from asprl.environment.builtin.registered import ids, open_registered

        if name not in (known := ids(name)):
            raise AsprlError(
                f"There is no environment {shortened(name)!r}.{nearest(name, known + names.EXAMPLES)}\n"
                f"Name one like {', '.join(names.EXAMPLES)}, a Minigrid or Gymnasium id, FILE.lp or module:Class.",
                "unknown_environment",
            )
        return open_registered(name)

    def _from_file(self, name: str) -> World:
        """Read a file once, so that editing it cannot change a run under way."""
        if name not in self._from_files:
            if names.is_asp(name):
                from asprl.environment.asp_world import AspWorld, Rules

                self._from_files[name] = AspWorld(Rules(name, self._solver()))
            else:
                from asprl.environment.builtin.grid import Grid
                from asprl.environment.builtin.grid_plans import read_plan

                self._from_files[name] = Grid(read_plan(name.removeprefix("grid:")))
        return copy(self._from_files[name])
