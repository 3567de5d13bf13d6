"""Kafka, files and platform formats, each giving messages."""
