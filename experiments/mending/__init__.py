"""Mending an abstraction that is too coarse, for `asprl discover --from`."""
