"""Raw text that none of the models learnt from, out of NLTK's data."""

import re
from functools import cache

from nltk.corpus import abc, europarl_raw, reuters

EUROPARL = {"en": "english", "pt": "portuguese", "el": "greek"}


@cache
def paragraphs(lang: str) -> list[str]:
    """Europarl, and in English also Reuters and ABC. Most paragraphs are one sentence."""
    # Europarl comes cut into words. Its punctuation is put back, for the tokenizers to cut off.
    text = re.sub(r" (?=[,.;:?!)])|(?<=\() ", "", getattr(europarl_raw, EUROPARL[lang]).raw())
    lines = text.splitlines()
    if lang == "en":
        # Reuters is hard-wrapped, and indents each paragraph further than its other lines.
        lines = [*re.split(r"\n {4,}|\n\s*\n", reuters.raw()), *abc.raw().splitlines(), *lines]
    return [" ".join(line.split()) for line in lines if line.strip()]


def sentences(lang: str) -> list[str]:
    """The paragraphs that are one sentence."""
    return [text for text in paragraphs(lang) if not re.search(r"[.?!]\W* \W*[A-Z]", text)]
