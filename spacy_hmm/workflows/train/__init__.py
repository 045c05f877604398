"""Training a pipeline and its tokenizer on a corpus, and correcting it."""
