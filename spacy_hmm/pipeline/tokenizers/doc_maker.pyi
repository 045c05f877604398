from typing import final

from spacy.tokens import Doc
from spacy.vocab import Vocab

@final
class DocMaker:
    vocab: Vocab
    def __init__(self, vocab: Vocab) -> None: ...
    def __call__(self, text: str, words: list[str], spaces: list[bool]) -> Doc: ...
