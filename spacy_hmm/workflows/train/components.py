"""Add a component to a pipeline and train it on a corpus, with no config file."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import dot_to_dict
from spacy.vocab import Vocab
from thinc.api import Config

from ...docio.examples import gold_example
from ...formats import LAYERS, Sentence, read_layers
from ...formats.typos import without_lemmas_of_typos
from ...pipeline.component import Component
from ...pipeline.corrections import Corrections
from ...pipeline.models.boundaries import STARTS_PARAGRAPH
from ...pipeline.models.model import AUTO
from ...pipeline.neural_component import NeuralComponent
from ...pipeline.traits import Traits, traits_of
from ..user_work import ComponentWork, checksums_of_0_2
from ..written_text import all_as_written, in_both_ways

# Settings that are not in a component's config: those of a network's `fit`, and of `learn_raw`.
FIT_OPTIONS = ("max_steps", "learn_rate", "dropout", "seed")
RAW_OPTIONS = ("iterations", "hard", "weight")

# A model that is trained anew meets each correction this often, and more while some are wrong.
REPEATS = (3, 20)

Settings = Mapping[str, Any]
WrongWord = tuple[int, int, str, str]  # its Doc, its place, and its given and predicted labels


def _setting_names(factory: str) -> Collection[str]:
    return Language.get_factory_meta(factory).default_config or ()


def among(settings: Settings, names: Collection[str]) -> dict[str, Any]:
    """Those of the settings that have one of these names, or reach into it with dots."""
    return {key: value for key, value in settings.items() if key.split(".")[0] in names}


def traits_with(factory: str, settings: Settings, has_raw: bool = False) -> Traits:
    """The traits that a new component would have. A wrong setting is a ValueError."""
    nlp = Language()  # which registers the factories
    known = {*_setting_names(factory)}
    known.update(FIT_OPTIONS if factory == "neural_tagger" else (), RAW_OPTIONS if has_raw else ())
    if unknown := settings.keys() - among(settings, known).keys():
        choices = ", ".join(sorted(known))
        raise ValueError(f"{factory} has no setting '{min(unknown)}'. It has: {choices}.")
    component: Any = nlp.create_pipe(factory, config=_config(factory, settings))
    return component.traits


def name_for(nlp: Language, factory: str, job: str | None) -> str:
    """A new component is named after its factory, unless one with another job has that name.

    It succeeds one of ours that is named as spaCy's are, such as "ner" for `crf_ner`.
    """
    kind = factory.partition("_")[2]
    if isinstance(own := dict(nlp.components).get(kind), Component) and own.traits.job == job:
        return kind
    if factory in nlp.component_names and traits_of(nlp, factory).job != job:
        return f"{factory}_tags" if job == "tag" else f"{factory}_entities"
    return factory


def add_component(
    nlp: Language,
    factory: str,
    given: Settings,
    chosen: Settings,
    earlier: Sequence[ComponentWork] = (),
    name: str | None = None,
) -> Any:
    """Add an untrained component, in place of any of the same name, and return it.

    Its settings are those `chosen` to suit the corpus, which the meta records. The user's own for
    the `earlier` components outweigh those, and the ones `given` now outweigh both.
    """
    traits = traits_with(factory, among(given, _setting_names(factory)))
    name, config = name or name_for(nlp, factory, traits.job), Config()
    for settings in (chosen, *(each.settings for each in earlier), given):
        config = config.merge(_config(factory, settings))
    records = nlp.meta.setdefault("spacy_hmm", {}).setdefault("training", {})
    records[name] = {"chosen": _config(factory, chosen)}
    checksums_of_0_2(nlp).pop(name, None)
    if name not in nlp.component_names:
        return nlp.add_pipe(factory, name, config=config, **_place(nlp, traits))
    nlp.enable_pipe(name)
    return nlp.replace_pipe(name, factory, config=config)


def _config(factory: str, settings: Settings) -> dict[str, Any]:
    return dot_to_dict(among(settings, _setting_names(factory)))


def _place(nlp: Language, traits: Traits) -> dict[str, Any]:
    """A tagger goes before what reads tags, but after any other tagger so that its own stand.

    What maps that tagger's tags to UPOS, as en_core_web_sm's attribute ruler does, counts as part
    of it: the mapping would overwrite the UPOS that the new tagger has learnt.
    """
    if traits.job not in ("tag", "lemma"):
        return {}
    others = {name: traits_of(nlp, name) for name in nlp.component_names}
    if traits.job == "tag" and any(other.job == "tag" for other in others.values()):
        names = [name for name, other in others.items() if other.job == "tag" or other.maps_tags]
        return {"after": names[-1]}
    readers = [name for name, other in others.items() if other.reads & traits.writes]
    return {"before": readers[0]} if readers else {}


def docs_for(job: str | None, sentences: Sequence[Sentence], vocab: Vocab) -> list[Doc]:
    """The Docs from which a component with this job learns the sentences."""
    if job == "chunk":  # in a tokenizer's tokens, and in the corpus's words where those differ
        pairs = zip(sentences, all_as_written(sentences), strict=True)
        both = (each for a, b in pairs for each in ([a] if a is b else [a, b]))
        return [sentence.to_doc(vocab, ("tag", "pos", "chunk")) for sentence in both]
    if job == "lemma":
        sentences = list(map(without_lemmas_of_typos, sentences))
    shown = in_both_ways(sentences) if job in ("tag", "lemma") else sentences
    layers = ("tag", "pos", "morph", "lemma" if job == "lemma" else "ent")
    docs = []
    for sentence in shown:
        docs.append(sentence.to_doc(vocab, layers))
        if sentence.starts_paragraph:
            docs[-1].user_data[STARTS_PARAGRAPH] = True
    return docs


def fit(
    nlp: Language,
    component: Any,
    sentences: Sequence[Sentence],
    dev: Sequence[Sentence] = (),
    corrections: Corrections | None = None,
    **options: Any,
) -> None:
    """Train a component from nothing, on a corpus and on corrections that must outweigh it.

    By default those are its own. Only a network takes `dev` and the `options`.
    """
    job, corrections = component.traits.job, corrections or component.corrections
    # A pipeline saves every string that its Vocab has met, and needs none of the corpus's lemmas.
    vocab = Vocab() if job == "lemma" else nlp.vocab
    by_weight = corrections.by_weight(vocab)
    # Where the corpus has a corrected sentence too, its old annotation must go.
    corrected = {tuple(token.text for token in doc) for docs in by_weight.values() for doc in docs}
    corpus = docs_for(job, [s for s in sentences if tuple(s.words) not in corrected], vocab)
    for repeats in REPEATS:
        docs = corpus + repeated(by_weight, repeats)
        if isinstance(component, NeuralComponent):
            held_out = map(gold_example, docs_for(None, dev, vocab))
            component.fit(map(gold_example, docs), nlp=nlp, dev=held_out, **options)
        else:
            component.train(iter(docs), nlp)
        if not any(wrong_words(nlp, component.name, by_weight.get(AUTO, []))):
            break
    component.corrections = corrections


def repeated(by_weight: Mapping[Any, list[Doc]], automatic: int) -> list[Doc]:
    """Each Doc as often as its weight says, or `automatic` times where the weight is "auto"."""
    times = {w: automatic if w == AUTO else max(round(w), 1) for w in by_weight}
    return [doc for weight, docs in by_weight.items() for doc in docs * times[weight]]


def labelled_afresh(nlp: Language, name: str, docs: Sequence[Doc]) -> Iterator[Doc]:
    """The Docs' words as the pipeline labels them, up to and including one component."""
    later = nlp.pipe_names[nlp.pipe_names.index(name) + 1 :]
    bare = (
        gold_example(doc).predicted.from_array(["SENT_START"], doc.to_array("SENT_START"))
        for doc in docs
    )
    return nlp.pipe(bare, disable=later)


def wrong_words(nlp: Language, name: str, docs: Sequence[Doc]) -> Iterator[WrongWord]:
    """The words of annotated Docs that a component labels otherwise."""
    layers = [layer for layer in LAYERS if layer in traits_of(nlp, name).writes]
    for number, (doc, guess) in enumerate(zip(docs, labelled_afresh(nlp, name, docs), strict=True)):
        given, found = read_layers(doc, layers), read_layers(guess, layers)
        for i in range(len(doc)):
            pairs = [(given[layer][i], found[layer][i]) for layer in given if layer in found]
            if wrong := [(ours, theirs) for ours, theirs in pairs if ours and ours != theirs]:
                labels, predictions = zip(*wrong, strict=True)
                yield number, i, "/".join(labels), "/".join(predictions)
