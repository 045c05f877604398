"""What the spelling of a rare or unknown word says about its state."""
