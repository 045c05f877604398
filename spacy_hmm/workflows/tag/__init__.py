"""Annotating files as a stream."""
