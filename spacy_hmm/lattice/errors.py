"""The error of a search that finds no path."""


class NoPathError(ValueError):
    """No label sequence is possible: every one has zero probability, or a rule forbids it.

    Attributes:
        position: The index of the first word that no path reaches, counted over the whole batch
            and without whitespace tokens.
    """

    def __init__(self, position: int) -> None:
        super().__init__(position)
        self.position = position

    def __str__(self) -> str:
        return f"No label sequence is possible at position {self.position}."
