"""The HMM as the lattice sees it: each word's candidate states, and the score of each arc."""
