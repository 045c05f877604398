"""From a corpus to counts, and from counts to smoothed tables of probabilities."""
