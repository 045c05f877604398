"""Scores in; best paths, marginals and n-best lists out. Knows no words."""
