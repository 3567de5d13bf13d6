"""Keeping: what is known of a subscription, and how it is stored."""
