"""What a pipeline predicted, as CoNLL-U or JSON."""
