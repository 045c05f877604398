from typing import Any

from .patterns import Method

class AffixRules:
    def __init__(
        self,
        prefix_search: Method,
        suffix_search: Method,
        infix_finditer: Method,
        token_match: Method,
        url_match: Method,
        cut_clitics: Method = None,
    ) -> None: ...
    def split(self, chunk: str, special_cases: dict[str, Any]) -> list[Any]: ...
    def finds_affix(self, string: str) -> bool: ...
