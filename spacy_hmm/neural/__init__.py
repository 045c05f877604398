"""Thinc networks that supply the scores of a first-order lattice.

`pytorch` and `transformer` need optional packages, so they are imported only where they are used.
"""
