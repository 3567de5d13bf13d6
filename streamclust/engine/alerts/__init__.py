"""Alerting: which bursts of posts are worth telling somebody, judged by the stream's own time."""
