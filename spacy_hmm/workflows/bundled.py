"""`spacy_hmm.load`: the whole pipelines that come with the package."""

from importlib.metadata import version
from pathlib import Path

from spacy.language import Language
from spacy.util import get_lang_class

from ..pipeline.tokenizers.rule_based import NAME as RULES
from ..pipeline.tokenizers.rule_based import Tokenizer
from .save.overwriting import mark_exceptions_as_learnt

BUNDLED_TOKENIZER = Path(__file__).parents[1] / "data" / "en_ewt.tokenizer"

# spaCy's limit of a million characters is for the memory that its parser and recogniser need.
MAX_LENGTH = 10_000_000

# With spaCy's 1,000, Docs live long enough to set off full garbage collections, which are slow.
BATCH_SIZE = 256


def load(lang: str) -> Language:
    """Return a bundled pipeline, which finds tokens, sentences, tags, features and lemmas.

    It is an ordinary `Language`: add to it, save it with `to_disk`, and open that with
    `spacy.load`. Nothing is downloaded, and each call gives a new one.

    Args:
        lang: The language's code. "en" is bundled.

    Raises:
        ValueError: No pipeline is bundled for that language.
    """
    if not isinstance(lang, str) or lang.lower() != "en":
        raise ValueError(
            f"No pipeline is bundled for {lang!r}, only for 'en'. Train one with `spacy-hmm "
            "train CORPUS --output DIR`, and open that, or any saved pipeline, with `spacy.load`."
        )
    # `spacy.blank` would first compile the language's own rules, only for these to replace them.
    nlp = get_lang_class("en")(
        max_length=MAX_LENGTH,
        batch_size=BATCH_SIZE,
        create_tokenizer=lambda nlp: Tokenizer(nlp.vocab).from_disk(BUNDLED_TOKENIZER),
        meta={
            "name": "hmm_ewt",
            "version": version("spacy_hmm"),
            "description": "Tokens, sentences, tags, features and lemmas, from spacy_hmm.",
            "license": "CC BY-SA 4.0",
            "sources": [
                {
                    "name": "UD English EWT 2.16",
                    "url": "https://github.com/UniversalDependencies/UD_English-EWT",
                    "license": "CC BY-SA 4.0",
                }
            ],
        },
    )
    nlp.config["nlp"]["tokenizer"] = {"@tokenizers": RULES}
    nlp.config["nlp"]["batch_size"] = BATCH_SIZE
    mark_exceptions_as_learnt(nlp)
    nlp.add_pipe("hmm_tagger", config={"morph": True, "sentences": True})
    nlp.add_pipe("hmm_lemmatizer")
    return nlp
