"""Whole jobs on pipelines: train, evaluate, audit and save."""
