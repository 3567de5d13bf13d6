"""The worker loop, the router, metrics and alerts."""
