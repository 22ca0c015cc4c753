"""Launchers and self-contained providers."""
