"""The whole pipelines that come with the package."""

from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import srsly
from spacy.language import Language
from spacy.util import dict_to_dot, load_config_from_str, load_model_from_config
from spacy.vocab import Vocab
from thinc.api import Config

from ...pipeline.bundled_models import DATA, bundled_path
from ...pipeline.tokenizers import rule_based, segmenter
from ...pipeline.tokenizers.edits import mark_as_learnt
from . import sm_names

BUNDLED_TOKENIZER = bundled_path("en", "tokenizer")

# With spaCy's 1,000, Docs live long enough to set off full garbage collections, which are slow.
BATCH_SIZE = 256


class Bundle(NamedTuple):
    """A pipeline whose components all use their bundled models.

    Attributes:
        settings: Its config's `[nlp]` section.
        components: The section of each component, in order.
    """

    meta_file: Path
    settings: dict[str, Any]
    components: dict[str, dict[str, Any]]

    def config(self, overrides: dict[str, Any]) -> Config:
        """Its config, with overrides as `spacy.load` takes them."""
        settings = self.settings | {"pipeline": list(self.components), "batch_size": BATCH_SIZE}
        config = Config({"nlp": settings, "components": self.components})
        return load_config_from_str(config.to_str(), dict_to_dot(overrides, for_overrides=True))

    def build(self, config: Config, vocab: Vocab | bool, **selection: Any) -> Language:
        """Make the pipeline from that config, ready to run."""
        meta = srsly.read_json(self.meta_file) | {"version": version("spacy_hmm")}
        nlp = load_model_from_config(config, meta=meta, vocab=vocab, auto_fill=True, **selection)
        nlp.config["initialize"]["tokenizer"] = {}  # spaCy's Chinese has settings for its own
        if nlp.lang == "en" and isinstance(nlp.tokenizer, rule_based.Tokenizer):
            nlp.tokenizer.from_disk(BUNDLED_TOKENIZER)
        nlp("")  # which opens the models, so that the first text need not wait for them
        mark_as_learnt(nlp)
        return nlp


_ENGLISH = {"lang": "en", "tokenizer": {"@tokenizers": rule_based.NAME}}

BY_LANGUAGE = {
    "en": Bundle(
        DATA / "en.meta.json",
        _ENGLISH,
        {
            "hmm_tagger": {"factory": "hmm_tagger", "morph": True, "sentences": True},
            "hmm_lemmatizer": {"factory": "hmm_lemmatizer"},
            "crf_ner": {"factory": "crf_ner"},
        },
    ),
    "zh": Bundle(
        DATA / "zh.meta.json",
        {"lang": "zh", "tokenizer": {"@tokenizers": segmenter.NAME}},
        {
            "hmm_tagger": {"factory": "hmm_tagger", "sentences": True},
            "hmm_lemmatizer": {"factory": "hmm_lemmatizer"},
            "crf_ner": {"factory": "crf_ner"},
        },
    ),
}

# What `spacy.load("spacy_hmm")` gives. Its meta lies where spaCy looks for a package's.
BY_NAME = Bundle(
    DATA.parent / "meta.json",
    _ENGLISH | {"after_creation": {"@callbacks": sm_names.CALLBACK}},
    {
        "tagger": {"factory": "crf_tagger", "morph": True, "sentences": True},
        "sentences": {"factory": "hmm_senter"},
        "chunker": {"factory": "crf_chunker"},
        "lemmatizer": {"factory": "hmm_lemmatizer", "overwrite": False, "conventions": "spacy"},
        "ner": {"factory": "crf_ner"},
    },
)
