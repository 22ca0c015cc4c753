"""Help for writing mappings: generate, verify and docs."""
