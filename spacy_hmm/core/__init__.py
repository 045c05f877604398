"""What every layer may use: the model file, setting checks and label states."""
