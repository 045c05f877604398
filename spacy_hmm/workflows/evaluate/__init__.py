"""Scoring a pipeline against a corpus, and auditing the corpus itself."""
