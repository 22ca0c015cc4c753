"""Tries a mapping on its live API, and finds the key that fixes each mismatch."""
