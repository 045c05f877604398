from typing import Any

from .patterns import Method, Pattern

class FilteredRegex:
    def __init__(self, method: Method | Pattern, backward: bool = False) -> None: ...
    def __call__(self, string: str) -> Any: ...
