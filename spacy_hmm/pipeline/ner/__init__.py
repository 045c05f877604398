"""The components that find entities and noun chunks."""
