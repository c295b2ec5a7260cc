"""The abstraction service as processes: a broker, and the workers that solve for it."""
