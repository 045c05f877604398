"""The components that find entities."""
