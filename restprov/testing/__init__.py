"""Run a mapping under a real CLI from pytest."""
