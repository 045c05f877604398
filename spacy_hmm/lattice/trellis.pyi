class NoPathError(ValueError):
    position: int
    def __init__(self, position: int) -> None: ...

class Scores:
    n_tokens: int
    n_labels: int
    order: int
