"""Generated from protos/ by scripts/stubs."""
