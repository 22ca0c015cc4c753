"""When to stop waiting."""

CHECK_INTERVAL = 0.05  # How often something that waits looks for a reason to stop.
