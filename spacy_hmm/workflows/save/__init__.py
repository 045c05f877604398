"""Saving a pipeline to a folder, with nothing lost."""
