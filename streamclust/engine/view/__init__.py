"""Describing: counts, ranks, headlines and macro-clusters, drawn from the facts alone."""
