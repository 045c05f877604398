"""The components that set tags."""
