"""Examples in, an abstraction out. It knows no domain and no socket."""
