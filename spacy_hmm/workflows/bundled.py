"""`spacy_hmm.load`: the whole pipelines that come with the package, and the downloaded ones."""

from collections.abc import Callable
from importlib.metadata import version

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import get_lang_class

from ..core.checks import check_flag
from ..pipeline.bundled_models import bundled_path, find_bundled
from ..pipeline.tokenizers import rule_based, segmenter
from ..pipeline.tokenizers.edits import mark_as_learnt
from ..pipeline.traits import traits_of
from .download.cache import load_cached
from .download.catalogue import check_language, treebanks

BUNDLED_TOKENIZER = bundled_path("en", "tokenizer")

# spaCy's limit of a million characters is for the memory that its parser and recogniser need.
MAX_LENGTH = 10_000_000

# With spaCy's 1,000, Docs live long enough to set off full garbage collections, which are slow.
BATCH_SIZE = 256


def load(lang: str, *, entities: bool = False) -> Language:
    """Return a language's pipeline: tokens, sentences, tags, and any features and lemmas.

    It is an ordinary `Language`: add to it, save it with `to_disk`, and open that with
    `spacy.load`. The network is never used, and each call gives a new one.

    Args:
        lang: The language's code. "en" and "zh" are bundled, and others need `download` first.
        entities: Whether to add `crf_ner`, for which only English has a model.

    Raises:
        ValueError: The code is unknown. The message lists the known ones. Or the language has no
            model of entities.
        OSError: The language is not downloaded, or its pipeline is damaged.
    """
    lang = check_language(lang)
    nlp = _english() if lang == "en" else _chinese() if lang == "zh" else load_cached(lang)
    if check_flag("entities", entities):
        add_entities(nlp)
    nlp.max_length = MAX_LENGTH
    nlp.batch_size = nlp.config["nlp"]["batch_size"] = BATCH_SIZE
    nlp("")  # which opens the bundled models, so that the first text need not wait for them
    return nlp


def add_entities(nlp: Language) -> None:
    """Add the bundled recogniser, unless the pipeline has one. Raises a ValueError if none is."""
    if any("ent" in traits_of(nlp, name).writes for name in nlp.pipe_names):
        return
    if not find_bundled(nlp.lang, "crf_ner"):
        raise ValueError(
            f"Only English comes with a model of entities, and this pipeline is for '{nlp.lang}'. "
            "Train one with `spacy-hmm train CORPUS --component crf_ner --output DIR`."
        )
    nlp.add_pipe("crf_ner")


def _english() -> Language:
    nlp = _blank(
        "en",
        rule_based.NAME,
        lambda nlp: rule_based.Tokenizer(nlp.vocab).from_disk(BUNDLED_TOKENIZER),
        "Tokens, sentences, tags, features and lemmas",
    )
    nlp.add_pipe("hmm_tagger", config={"morph": True, "sentences": True})
    nlp.add_pipe("hmm_lemmatizer")
    return nlp


def _chinese() -> Language:
    nlp = _blank("zh", segmenter.NAME, segmenter.make_segmenter(), "Words, sentences and tags")
    nlp.config["initialize"]["tokenizer"] = {}
    nlp.add_pipe("hmm_tagger", config={"sentences": True})
    return nlp


def _blank(
    lang: str, tokenizer: str, create: Callable[[Language], Callable[[str], Doc]], job: str
) -> Language:
    """`spacy.blank` would first compile the language's own rules, only to have them replaced."""
    meta = {"version": version("spacy_hmm"), "description": f"{job}, from spacy_hmm."}
    nlp = get_lang_class(lang)(create_tokenizer=create, meta=treebanks()[lang].meta() | meta)
    nlp.config["nlp"]["tokenizer"] = {"@tokenizers": tokenizer}
    mark_as_learnt(nlp)
    return nlp
