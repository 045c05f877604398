def form_key(form: str) -> int:
    """The number that stands for a unit's folded text, in this process."""
