"""`spacy_hmm.load`, which is also what `spacy.load("spacy_hmm")` calls."""

from typing import Any

import spacy
from spacy.language import Language
from spacy.util import dict_to_dot, load_config
from spacy.vocab import Vocab
from thinc.api import Config

from ...core.checks import check_flag
from ...pipeline.bundled_models import find_bundled
from ...pipeline.traits import traits_of
from ..download.cache import cached_path, load_cached, opening_cached
from ..download.catalogue import check_language
from .bundled import BATCH_SIZE, BY_LANGUAGE, BY_NAME
from .sm_names import Names, listed, selection

# spaCy's limit of a million characters is for the memory that its parser and recogniser need.
MAX_LENGTH = 10_000_000


def load(
    lang: str | None = None,
    *,
    entities: bool | None = None,
    vocab: Vocab | bool = True,
    disable: Names = (),
    enable: Names = (),
    exclude: Names = (),
    config: dict[str, Any] | None = None,
) -> Language:
    """Return a language's pipeline: tokens, sentences, tags, and any features and lemmas.

    It is an ordinary `Language`: add to it, save it with `to_disk`, and open that with
    `spacy.load`. The network is never used, and each call gives a new one.

    Args:
        lang: The language's code. "en" and "zh" are bundled, and others need `download` first.
            With none, it is the English pipeline that stands in for `en_core_web_sm`, which has
            entities and noun chunks too.
        entities: Whether to have `crf_ner`, for which English and Chinese have a model. By
            default, only the stand-in has it, unless `enable` names "ner".
        vocab: A vocabulary to share, or True for a new one.
        disable: Components that are loaded but do not run. Here and below, the names of spaCy's
            own, such as "tagger" and "ner", also mean ours that do their work.
        enable: The only components that run.
        exclude: Components that are not loaded.
        config: Overrides, as `spacy.load` takes them.

    Raises:
        ValueError: The code is unknown. The message lists the known ones. Or the language has no
            model of entities, or an override is not valid.
        OSError: The language is not downloaded, or its pipeline is damaged.
    """
    lang = None if lang is None else check_language(lang)
    if entities is None:
        entities = lang is None or (lang in BY_LANGUAGE and "ner" in listed(enable))
    check_flag("entities", entities)
    if bundle := BY_NAME if lang is None else BY_LANGUAGE.get(lang):
        settings = bundle.config(config or {})
        exclude = listed(exclude) if entities else [*listed(exclude), "ner"]
        disable = [*listed(disable), *settings["nlp"].get("disabled", ())]
        chosen = selection(_factories(settings), disable, enable, exclude)
        nlp = bundle.build(settings, vocab, **chosen)
    else:
        nlp = _load_downloaded(str(lang), vocab, config or {}, disable, enable, exclude)
        if entities:
            add_entities(nlp)
    nlp.max_length = MAX_LENGTH
    return nlp


def _load_downloaded(
    lang: str, vocab: Vocab | bool, overrides: dict[str, Any], *names: Names
) -> Language:
    path = cached_path(lang)
    with opening_cached(lang):
        factories = _factories(load_config(path / "config.cfg"))
    chosen = selection(factories, *names)
    overrides = {"nlp.batch_size": BATCH_SIZE} | dict_to_dot(overrides, for_overrides=True)
    try:
        return spacy.load(path, vocab=vocab, config=overrides, **chosen)
    except Exception:
        load_cached(lang)  # which says what to do if it is the files that are at fault
        raise


def _factories(config: Config) -> dict[str, str]:
    return {name: config["components"][name]["factory"] for name in config["nlp"]["pipeline"]}


def add_entities(nlp: Language) -> None:
    """Add the bundled recogniser, unless the pipeline has one. Raises a ValueError if none is."""
    if any("ent" in traits_of(nlp, name).writes for name in nlp.pipe_names):
        return
    if not find_bundled(nlp.lang, "crf_ner"):
        raise ValueError(
            "Only English and Chinese come with a model of entities, and this pipeline is for "
            f"'{nlp.lang}'. Train one with `spacy-hmm train CORPUS --component crf_ner "
            "--output DIR`."
        )
    nlp.add_pipe("crf_ner")
