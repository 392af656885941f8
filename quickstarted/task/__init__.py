"""The task file: models, loading and lint."""
