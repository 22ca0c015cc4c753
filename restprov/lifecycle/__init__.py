"""What the state becomes: plan, apply, refresh, import and upgrade."""
