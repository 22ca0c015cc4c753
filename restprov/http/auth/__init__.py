"""Signers, which put credentials on requests."""
