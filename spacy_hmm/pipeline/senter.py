"""`hmm_senter`: the bundled tagger's sentences, for a pipeline in which no tagger has run."""

from spacy.attrs import SENT_START
from spacy.language import Language
from spacy.tokens import Doc

from .bundled_models import find_bundled
from .taggers.hmm_tagger import HMMTagger


@Language.factory("hmm_senter", assigns=["token.is_sent_start", "doc.sents"])
def make_hmm_senter(nlp: Language, name: str) -> "Senter":
    """Make an `hmm_senter`. Raises a ValueError in a language that has no bundled tagger."""
    if not find_bundled(nlp.lang, "hmm_tagger", morph=True):
        raise ValueError(
            f"'{name}' has no model for the language '{nlp.lang}'. A tagger that you train finds "
            "sentences, with the setting `sentences = true`."
        )
    return Senter(HMMTagger(nlp.vocab, name, morph=True, sentences=True))


class Senter:
    """Sets the sentence boundaries that a Doc leaves open, and nothing else.

    After a tagger that sets them all, it does nothing and never opens its model.
    """

    def __init__(self, tagger: HMMTagger) -> None:
        self._tagger = tagger

    def __call__(self, doc: Doc) -> Doc:
        """Mark the Doc's sentences in place, and return it."""
        if not doc.has_annotation(SENT_START, require_complete=True):
            prediction = self._tagger.predict([doc])
            assert prediction.starts is not None
            prediction.batch.mark_sentences(prediction.starts)
        return doc
