"""Docs to flat arrays and back."""
