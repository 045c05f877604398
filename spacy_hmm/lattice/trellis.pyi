class Scores:
    """A model's log scores for one batch of tokens. trellis.pxd lists what a subclass gives."""

    n_tokens: int
    n_labels: int
    order: int
