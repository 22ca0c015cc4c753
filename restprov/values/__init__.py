"""Types, unknowns, paths, equality, codecs and diagnostics."""
