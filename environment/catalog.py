"""Opening the world that an identity stands for."""

from collections.abc import Callable
from copy import copy
from hashlib import sha256
from pkgutil import resolve_name

from asprl.cache import Cache
from asprl.environment.identity import ASP_WORLDS, FORMATS, Identity
from asprl.environment.world import World
from asprl.parameters import require_known
from asprl.programs import fingerprint, read_program
from asprl.protocols import Solver
from asprl.records import Parameters


class Catalog:
    """Each kind of world is imported when first asked for, since some are slow to import."""

    def __init__(self, solver: Callable[[], Solver]) -> None:
        self._solver = solver
        self._from_files: Cache[str, World] = Cache(64)
        self._fingerprints: dict[str, str] = {}

    def open(self, identity: Identity, max_steps: int | None = None) -> World:
        """Return a copy of the world that nobody else is playing."""
        world = self._open(identity)
        if identity.built_in:  # Named by its name alone, so that runs on it outlast an upgrade.
            world.fingerprint = sha256(identity.source.encode()).hexdigest()[:16]
        if max_steps is not None:
            world.limit(max_steps)
        return world

    def _open(self, identity: Identity) -> World:
        if identity.kind in ("blocks", "grid"):
            require_known(identity.parameters, (), identity.short_name)
        if identity.kind == "blocks":
            from asprl.environment.builtin.blocks import open_blocks

            return open_blocks(identity.source)
        if identity.kind == "gymnasium":
            from asprl.environment.builtin.registered import open_registered

            return open_registered(identity.source, identity.parameters)
        if identity.kind in ("python", "object"):
            return self._from_code(identity)
        # A file is read once, so that editing it cannot change a run under way.
        key = repr((identity.name, identity.parameters))
        return copy(self._from_files.get(key) or self._from_files.keep(key, self._from_file(identity)))

    def _from_code(self, identity: Identity) -> World:
        from asprl.environment import python_world

        world = python_world.open_class(identity) if identity.kind == "python" else python_world.open_object(identity)
        if identity.source not in self._fingerprints:  # Python reads a module once, too.
            self._fingerprints[identity.source] = python_world.fingerprint_of(identity)
        world.fingerprint = self._fingerprints[identity.source]
        return world

    def _from_file(self, identity: Identity) -> World:
        if identity.kind == "asp":
            from asprl.environment.asp_world import open_asp

            return open_asp(str(identity.path or ASP_WORLDS[identity.source]), identity.parameters, self._solver())
        if identity.is_problem_set:
            language = FORMATS[identity.kind]
            opener: Callable[[str, Parameters], World] = resolve_name(language.opener)
            return opener(str(identity.path or language.shipped / identity.source), identity.parameters)
        from asprl.environment.builtin.grid import open_grid

        return open_grid(identity)

    def file_fingerprint(self, identity: Identity) -> str:
        """Return the fingerprint of a world's file, without solving anything. Empty if this machine has none."""
        if identity.path is None or not identity.path.exists():
            return ""
        return fingerprint(read_program(identity.path)) if identity.kind == "asp" else self.open(identity).fingerprint
