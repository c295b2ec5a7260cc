"""Small RDDL worlds, written to the current folder."""

from pathlib import Path

from support import world

from asprl.environment.identity import FORMATS

SHIPPED = FORMATS["rddl"].shipped


def small_world(fluents, cpfs, reward="0", sections="", instance="", types="", objects="o1, o2, o3", header=""):
    """Return a world with the types `thing` and `hue`, the non-fluent `SIZE(thing)` and the action `poke(thing)`."""
    Path("domain.rddl").write_text(f"""domain small {{
        types {{ thing : object; hue : {{ @red, @green, @blue }}; {types} }};
        pvariables {{
            SIZE(thing) : {{ non-fluent, real, default = 0.5 }};
            poke(thing) : {{ action-fluent, bool, default = false }};
            {fluents}
        }};
        cpfs {{ {cpfs} }};
        reward = {reward};
        {sections}
    }}
    """)
    Path("instance.rddl").write_text(f"""
    non-fluents fixed {{
        domain = small;
        objects {{ thing : {{ {objects} }}; }};
        non-fluents {{ SIZE(o1) = 1.25; {header} }};
    }}
    instance one {{ domain = small; non-fluents = fixed; horizon = 6; discount = 1.0; {instance} }}
    """)
    return world("instance.rddl")


def state(name, kind, default):
    return f"{name} : {{ state-fluent, {kind}, default = {default} }};"


def copy_of_bikes(name="stations-3"):
    """Return a domain and an instance that may be edited."""
    domain, instance = Path("domain.rddl"), Path("instance.rddl")
    domain.write_text((SHIPPED / "bikes" / "domain.rddl").read_text())
    instance.write_text((SHIPPED / "bikes" / "training" / f"{name}.rddl").read_text())
    return domain, instance
