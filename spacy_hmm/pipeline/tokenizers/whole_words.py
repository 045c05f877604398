"""Making a pipeline's tokenizer keep a word in one piece."""

from typing import Any

from spacy.language import Language

from .segmenter import Segmenter
from .special_cases import Case


def kept_whole(nlp: Language) -> dict[str, Case | None]:
    """The words that are whole only for the sake of rules, each with its earlier special case."""
    return nlp.meta.get("spacy_hmm", {}).get("whole_words", {})


def keep_whole(nlp: Language, word: str) -> None:
    """Teach the tokenizer a word that it would cut, such as "e-mail".

    Raises:
        ValueError: It is a tokenizer that cannot be taught this.
    """
    tokenizer: Any = nlp.tokenizer
    if len(tokenizer(word)) == 1:
        return
    if isinstance(tokenizer, Segmenter):
        tokenizer.add_word(word)
    elif word == word.strip() and hasattr(tokenizer, "add_special_case"):
        tokenizer.add_special_case(word, [{"ORTH": word}])
    if len(pieces := tokenizer(word)) > 1:
        raise ValueError(
            f"The tokenizer cuts {word!r} into {[piece.text for piece in pieces]}, so a rule for "
            "that word would never apply. Give those tokens to `add_pattern`."
        )
