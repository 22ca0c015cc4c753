"""Keeps secrets out of all that is shown."""
