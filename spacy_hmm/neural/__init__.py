"""Thinc networks that supply the scores of a first-order lattice."""
