"""What every layer may use: the model file, checks, label states, spelling and reporting."""
