"""The workbench: class models, evaluation, batch clustering and topic models."""
