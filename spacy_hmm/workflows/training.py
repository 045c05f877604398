"""Build and train a whole pipeline from a corpus, with no config file."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import dot_to_dict, get_lang_class
from spacy.vocab import Vocab
from thinc.api import Config

from ..formats import Sentence
from ..pipeline.tokenizers.segmenter import NAME as SEGMENTER
from ..pipeline.tokenizers.segmenter import use_segmenter
from .corpus import gold_example
from .evaluation import evaluate
from .tokenizer_fitting import (
    as_written,
    contraction_lessons,
    find_spacing,
    learn_exceptions,
    with_text,
)

Say = Callable[[str], None]

RULES = "spacy.Tokenizer.v1"

_HELD_OUT_EVERY = 10
_TAG_USERS = ("attribute_ruler", "lemmatizer")


def with_tokenizer(lang: str, tokenizer: str) -> Language:
    return spacy.blank(lang, config={"nlp": {"tokenizer": {"@tokenizers": tokenizer}}})


def known_language(lang: str, say: Say) -> str:
    try:
        return get_lang_class(lang).lang or lang
    except ImportError:
        say(f"spaCy has no language '{lang}', so the pipeline is of its general one, 'xx'.")
        return "xx"


def _examples(sentences: Sequence[Sentence], vocab: Vocab) -> list[Example]:
    """Without lemmas and syntax, whose strings would be saved with the pipeline to no purpose."""
    layers = ("tag", "pos", "morph", "ent")
    return [gold_example(sentence.to_doc(vocab, layers)) for sentence in sentences]


def new_pipeline(
    lang: str, train: Sequence[Sentence], dev: Sequence[Sentence], say: Say
) -> Language:
    """A pipeline of no components, whose tokenizer finds the corpus's words in raw text."""
    if find_spacing(train) == "words":
        nlp = _with_rules(lang, say)
        if changes := learn_exceptions(nlp.tokenizer, train):
            say(f"Tokenizer: spaCy's for '{lang}', with {changes:,} exceptions from the corpus.")
        else:
            say(f"Tokenizer: spaCy's for '{lang}'.")
        return nlp
    if lang != "zh":
        say("Tokenizer: a segmenter trained on the corpus, since spaces do not part its words.")
        return train_segmenter(with_tokenizer(lang, SEGMENTER), train)
    return _better_segmenter(with_tokenizer(lang, SEGMENTER), train, dev, say)


def _with_rules(lang: str, say: Say) -> Language:
    try:
        nlp = spacy.blank(lang)
        if isinstance(nlp.tokenizer, Tokenizer):
            return nlp
    except ImportError:
        say(f"spaCy's own tokenizer for '{lang}' needs another package, so its rules are used.")
    return with_tokenizer(lang, RULES)


def train_segmenter(nlp: Language, train: Sequence[Sentence]) -> Language:
    use_segmenter(nlp)
    segmenter: Any = nlp.tokenizer
    segmenter.train(as_written(sentence).words for sentence in train)
    return nlp


def _better_segmenter(
    bundled: Language, train: Sequence[Sentence], dev: Sequence[Sentence], say: Say
) -> Language:
    def trained_on(sentences: Sequence[Sentence]) -> Language:
        return train_segmenter(with_tokenizer(bundled.lang or "", SEGMENTER), sentences)

    held_out, rest = with_text(dev), train
    if not held_out:
        distinct = list({tuple(sentence.words): sentence for sentence in train}.values())
        held_out = with_text(distinct[::_HELD_OUT_EVERY])
        rest = [sentence for i, sentence in enumerate(distinct) if i % _HELD_OUT_EVERY]
    if not (held_out and rest):
        say("Tokenizer: the bundled segmenter, since the corpus is too small to test another.")
        return bundled
    trained = trained_on(rest)
    bundled_f, trained_f = (evaluate(n, held_out).scores["token_f"] for n in (bundled, trained))
    kept = "a segmenter trained on the corpus" if trained_f > bundled_f else "the bundled segmenter"
    say(
        f"Tokenizer: {kept}. Word F1 on {len(held_out):,} held-out sentences: "
        f"bundled {100 * bundled_f:.2f}, trained {100 * trained_f:.2f}."
    )
    if trained_f <= bundled_f:
        return bundled
    return trained if rest is train else trained_on(train)


def train_component(
    nlp: Language,
    factory: str,
    train: Sequence[Sentence],
    dev: Sequence[Sentence],
    settings: dict[str, Any],
    raw: Sequence[Doc] = (),
) -> None:
    """Add the component, or replace the one of that name, and train it alone.

    Each of `settings` goes to its config or to a method that trains it, whichever has that name.
    """
    meta = nlp.get_factory_meta(factory)
    in_config = set(meta.default_config or ())
    is_tagger = "token.tag" in meta.assigns and not settings.get("entities")
    component = _add(nlp, factory, _among(settings, in_config), is_tagger)
    fit = getattr(component, "fit", None)
    in_fit = _options(fit or component.initialize)
    in_raw = _options(component.learn_raw) if raw else set()
    known = in_config | in_fit | in_raw
    if unknown := settings.keys() - _among(settings, known).keys():
        choices = ", ".join(sorted(known))
        raise ValueError(f"{factory} has no setting '{min(unknown)}'. It has: {choices}.")

    examples = _examples([*train, *(contraction_lessons(train) if is_tagger else ())], nlp.vocab)
    held_out = _examples(dev, nlp.vocab) if fit or raw else []
    if fit:
        fit(examples, nlp=nlp, dev=held_out or None, **_among(settings, in_fit))
    else:
        component.initialize(lambda: examples, nlp=nlp, **_among(settings, in_fit))
    if raw:
        references = [example.reference for example in held_out]
        component.learn_raw(raw, dev=references, **_among(settings, in_raw))


def _add(nlp: Language, factory: str, settings: dict[str, Any], is_tagger: bool) -> Any:
    """A component that does the same job is replaced, and hands on its settings and rules."""
    name, entities = factory, settings.get("entities", False)
    if name in nlp.component_names and nlp.get_pipe_config(name).get("entities", False) != entities:
        name += "_entities" if entities else "_tags"
    if name not in nlp.component_names:
        place = _place_of_tagger(nlp) if is_tagger else {}
        return nlp.add_pipe(factory, name, config=dot_to_dict(settings), **place)
    config = Config(nlp.get_pipe_config(name)).merge(dot_to_dict(settings))
    del config["factory"]
    nlp.enable_pipe(name)
    rules = getattr(nlp.get_pipe(name), "rules", None)
    component: Any = nlp.replace_pipe(name, factory, config=config)
    if rules:
        component.rules = rules
    return component


def _place_of_tagger(nlp: Language) -> dict[str, Any]:
    """After any other tagger, so that its tags stand, and before what reads tags."""
    names = nlp.component_names
    taggers = [name for name in names if "token.tag" in nlp.get_pipe_meta(name).assigns]
    users = [name for name in names if nlp.get_pipe_meta(name).factory in _TAG_USERS]
    return {"after": taggers[-1]} if taggers else {"before": users[0]} if users else {}


def _options(function: Callable) -> set[str]:
    parameters = inspect.signature(function).parameters.values()
    named = {p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    return named - {"nlp", "get_examples", "examples", "docs", "dev"}


def _among(settings: dict[str, Any], names: set[str]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key.split(".")[0] in names}
