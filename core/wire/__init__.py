"""msgpack over ZeroMQ, as docs/protocol.md specifies it."""
