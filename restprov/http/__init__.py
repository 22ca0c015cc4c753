"""What knows only HTTP: the client, the transport, messages, encodings and auth."""
