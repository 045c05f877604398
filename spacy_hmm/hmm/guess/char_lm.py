"""P(spelling) of a word that was never seen: a Witten-Bell trigram model of its letters."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

ORDER = 3
END = ""


class CharLM:
    """A language model over characters, trained on each of `forms` once."""

    def __init__(self, forms: Iterable[str]) -> None:
        self._counts: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for (*context, letter), n in Counter(g for form in forms for g in _trigrams(form)).items():
            for start in range(ORDER):
                self._counts[tuple(context[start:])][letter] += n
        self._totals = {context: seen.total() for context, seen in self._counts.items()}

    def log_probability(self, form: str) -> float:
        """log P(a word is spelt so), its end included."""
        total = 0.0
        for *context, letter in _trigrams(form):
            probability = 1 / (sys.maxunicode + 2)
            for start in reversed(range(ORDER)):
                if seen := self._counts.get(key := tuple(context[start:])):
                    kinds = len(seen)
                    probability = (seen[letter] + kinds * probability) / (self._totals[key] + kinds)
            total += math.log(probability)
        return total


def _trigrams(form: str) -> Iterator[tuple[str, ...]]:
    padded = [END, END, *form, END]
    return zip(padded, padded[1:], padded[2:], strict=False)
