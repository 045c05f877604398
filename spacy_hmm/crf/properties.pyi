PROPERTIES: tuple[str, ...]

def property_values(words: list[str], kind: int, length: int) -> list[str]:
    """Each word's `PROPERTIES[kind]`. `length` is that of a prefix or suffix."""
