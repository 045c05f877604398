from spacy.tokens import Doc
from spacy.vocab import Vocab

from .affixes import AffixRules

class Cutter:
    def __init__(
        self,
        vocab: Vocab,
        rules: AffixRules,
        special_cases: dict[str, list[tuple[str, str]]],
        faster_heuristics: bool,
        max_cached_tokens: int,
    ) -> None: ...
    def add_special_case(self, string: str, tokens: list[tuple[str, str]]) -> None: ...
    def __call__(self, text: str) -> Doc: ...
    @property
    def cached_tokens(self) -> int: ...
