"""Grouping the stories of one affair into a macro-cluster."""
