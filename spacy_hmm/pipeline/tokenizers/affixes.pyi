from typing import Any

from ...core.spelling_table import Spelling
from .patterns import Method, Pattern

class AffixRules:
    def __init__(
        self,
        prefix_search: Method | Pattern,
        suffix_search: Method | Pattern,
        infix_finditer: Method | Pattern,
        token_match: Method | Pattern,
        url_match: Method | Pattern,
        break_finditer: Method | Pattern = None,
        cut_clitics: Method = None,
        spelling: Spelling | None = None,
    ) -> None: ...
    def split(self, chunk: str, special_cases: dict[str, Any]) -> list[Any]: ...
    def finds_affix(self, string: str) -> bool: ...
    def hides(self, string: str) -> bool: ...
