"""Hidden Markov models: counts in, lattice scores out."""
