"""Notice text that is plainly in another script than a pipeline was made for."""

from collections import Counter
from collections.abc import Sequence

from spacy.language import Language

from ...core.scripts import count_letters, main_scripts
from ...core.spelling_table import AS_WRITTEN
from ...pipeline.lattice_component import LatticeComponent
from ...pipeline.traits import KnowsWords, components_of

_SAMPLE_SIZE = 5000  # of a pipeline's letters or strings
_SAMPLE_WORDS = 100  # of a text
_LEAST_LETTERS = 5
_FOREIGN_SHARE = 0.8  # of a text's letters
_KNOWN_SHARE = 0.4  # of a text's words, above which the pipeline has evidently met the script


class ScriptCheck:
    """Compares texts with the scripts of the words that a pipeline's models were trained on.

    Only an HMM keeps its words. For any other pipeline, its language and its Vocab are the guide.
    """

    def __init__(self, nlp: Language) -> None:
        self._with_vocabulary = components_of(nlp, KnowsWords)
        models = (each.trained for each in components_of(nlp, LatticeComponent))
        if model := next((each for each in models if getattr(each, "hmm", None)), None):
            letters, self._spelling = model.hmm.letters, model.spelling
            self.scripts = main_scripts([letters[:: len(letters) // _SAMPLE_SIZE + 1]])
            return
        strings, self._spelling = list(nlp.vocab.strings), AS_WRITTEN
        # Any vocabulary has labels and emoticons in Latin letters, so those prove nothing.
        learnt = main_scripts(strings[:: len(strings) // _SAMPLE_SIZE + 1]) - {"Latin"}
        self.scripts = main_scripts(nlp.Defaults.stop_words) | learnt or {"Latin"}

    def foreign_script(self, words: Sequence[str]) -> str | None:
        """The script of these words, if nearly all are in one that the pipeline does not know."""
        sample = [word[:50] for word in words[:: len(words) // _SAMPLE_WORDS + 1]]
        letters = count_letters(map(self._spelling, sample))
        foreign = Counter({name: n for name, n in letters.items() if name not in self.scripts})
        if foreign.total() < max(_LEAST_LETTERS, _FOREIGN_SHARE * letters.total()):
            return None
        sample = [word for word in sample if word[:1].isalpha()]
        for component in self._with_vocabulary:
            if sum(map(component.knows, sample)) > _KNOWN_SHARE * len(sample):
                return None
        return foreign.most_common(1)[0][0]
