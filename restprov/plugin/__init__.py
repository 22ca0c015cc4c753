"""The plugin protocol: handshake, TLS, and RPCs to and from lifecycle calls."""
