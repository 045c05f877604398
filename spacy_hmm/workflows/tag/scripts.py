"""Notice text that is plainly in another script than a pipeline was made for."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from spacy.language import Language

from ...pipeline.traits import KnowsWords, components_of

_SAMPLE_WORDS = 100
_LEAST_LETTERS = 5
_FOREIGN_SHARE = 0.8  # of a text's letters
_OWN_SHARE = 0.1  # of the letters in a pipeline's words
_KNOWN_SHARE = 0.4  # of a text's words, above which the pipeline has evidently met the script
_CJK = ("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC")  # Japanese mixes these


class ScriptCheck:
    """Compares texts with the scripts of a pipeline's language and of its vocabulary."""

    def __init__(self, nlp: Language) -> None:
        self._with_vocabulary = components_of(nlp, KnowsWords)
        strings = list(nlp.vocab.strings)
        # Any vocabulary has labels and emoticons in Latin letters, so those prove nothing.
        learnt = _main_scripts(strings[:: len(strings) // 5000 + 1]) - {"Latin"}
        self.scripts = _main_scripts(nlp.Defaults.stop_words) | learnt or {"Latin"}

    def foreign_script(self, words: Sequence[str]) -> str | None:
        """The script of these words, if nearly all are in one that the pipeline does not know."""
        sample = [word[:50] for word in words[:: len(words) // _SAMPLE_WORDS + 1]]
        letters = _count_letters(sample)
        foreign = Counter({name: n for name, n in letters.items() if name not in self.scripts})
        if foreign.total() < max(_LEAST_LETTERS, _FOREIGN_SHARE * letters.total()):
            return None
        sample = [word for word in sample if word[:1].isalpha()]
        for component in self._with_vocabulary:
            if sum(map(component.knows, sample)) > _KNOWN_SHARE * len(sample):
                return None
        return foreign.most_common(1)[0][0]


def _main_scripts(words: Iterable[str]) -> set[str]:
    letters = _count_letters(words)
    return {script for script, n in letters.items() if n >= _OWN_SHARE * letters.total()}


def _count_letters(words: Iterable[str]) -> Counter[str]:
    """How many letters each script has."""
    scripts: Counter[str] = Counter()
    for character, count in Counter("".join(words)).items():
        if character.isalpha():
            scripts[_script_of(character)] += count
    return scripts


@cache
def _script_of(letter: str) -> str:
    """Unicode's name for a letter starts with its script, once a styled form is made plain."""
    name = unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "unknown")
    prefix = name.replace("-", " ").split()[0]
    return "CJK" if prefix in _CJK else prefix.title()
