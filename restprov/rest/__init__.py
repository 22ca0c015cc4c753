"""From a request to its reply: auth, retries, limits, pages and waits."""
