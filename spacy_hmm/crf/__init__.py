"""Linear-chain conditional random fields: features, training and weights."""
