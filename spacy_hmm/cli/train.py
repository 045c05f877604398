"""`spacy-hmm train`: make a pipeline from a corpus, with no config file."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.language import Language
from spacy.tokens import Doc

from ..core.checks import check_choice
from ..formats import Corpus, ReadingOptions, Sentence
from ..formats.text import TextLine, read_input
from ..pipeline.traits import Traits
from ..workflows.save.folder import save_pipeline
from ..workflows.save.overwriting import EarlierPipeline
from ..workflows.train import correcting, layers, tokenizer_choice, training
from ..workflows.train.corpus import tokenizer_for
from ..workflows.written_text import contractions_in
from . import report
from .common import Assignments, Code, import_code, load_pipeline, parse_setting, progress, say
from .evaluate import score
from .reading import read_corpus, with_reading_options

SEGMENTER = "segmenter"
DEFAULT_COMPONENT = "hmm_tagger"
TAGGERS = (DEFAULT_COMPONENT, "crf_tagger", "neural_tagger")
COMPONENTS = (*TAGGERS, layers.LEMMATIZER, "hmm_ner", "crf_ner", SEGMENTER)

_LEAST_SHARE = 0.1  # of a model's training words, for a corpus to replace its only copy


@with_reading_options
def train(
    corpus: Annotated[Path, typer.Argument(metavar="TRAIN", help="A corpus file or folder.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to save.")],
    dev: Annotated[Path | None, typer.Option(metavar="FILE", help="A corpus to score on.")] = None,
    lang: Annotated[
        str | None, typer.Option(metavar="CODE", help="The language. By default, the corpus's.")
    ] = None,
    component: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of {', '.join(COMPONENTS)}.")
    ] = DEFAULT_COMPONENT,
    base: Annotated[
        str | None, typer.Option(metavar="PIPELINE", help="Add to a copy of this pipeline.")
    ] = None,
    raw: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Untagged text to learn from as well.")
    ] = None,
    gazetteers: Annotated[
        list[Path] | None,
        typer.Option("--gazetteer", metavar="FILE", help="Names for a CRF to weigh. Repeatable."),
    ] = None,
    assignments: Assignments = None,
    without: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LAYER",
            help="Leave out features, lemmas, sentences or contractions. Repeatable.",
        ),
    ] = None,
    code: Code = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Train a pipeline that spacy.load opens, on every layer that the corpus has.

    \b
    Examples:
      spacy-hmm train cs-train.conllu --dev cs-dev.conllu --lang cs --output czech
      spacy-hmm train train.iob2 --component crf_ner --base czech --output czech-ner
      spacy-hmm train train.iob2 --component crf_ner --gazetteer names.tsv --output ner
      spacy-hmm train tagged.txt --set order=1 --raw untagged.txt --output model
    """
    import_code(code)
    settings = dict(map(parse_setting, assignments or ()))
    nlp, held_out = trained_pipeline(
        corpus, output, dev, lang, component, base, raw, gazetteers, settings, without, reading
    )
    save_pipeline(nlp, output)
    say(f"Saved the pipeline to {output}.")
    if dev:
        print(report.summary(score(nlp, held_out)))


def trained_pipeline(
    corpus: Path,
    output: Path,
    dev: Path | None = None,
    lang: str | None = None,
    component: str = DEFAULT_COMPONENT,
    base: str | None = None,
    raw: Path | None = None,
    gazetteers: list[Path] | None = None,
    settings: dict[str, Any] | None = None,
    without: list[str] | None = None,
    reading: ReadingOptions | None = None,
) -> tuple[Language, list[Sentence]]:
    """The pipeline that `train` saves to `output` given these options, and `dev`'s sentences."""
    settings, reading = dict(settings or {}), reading or {}
    traits = _check_choices(component, raw, settings)
    if gazetteers and not component.startswith("crf_"):
        raise ValueError(f"--gazetteer needs --component crf_ner or crf_tagger, not {component}.")
    unwanted = layers.parse_layers(without or ())
    settings |= layers.turned_off(component, unwanted) if traits.writes else {}
    layer = next((layer for layer in ("tag", "lemma", "ent") if layer in traits.writes), None)
    earlier = EarlierPipeline(output)
    nlp = _starting_point(base, earlier, component, traits, lang)
    if layer == "lemma" and not nlp:
        raise ValueError(f"{component} follows a tagger: give --base, or leave out --component.")
    learns_all = layer == "tag" and not nlp
    earlier.plan(nlp, traits.writes | {"lemma", "words"} if learns_all else traits.writes)

    tokenizer = nlp.tokenizer if nlp else tokenizer_for(lang)
    source = Corpus(corpus, untagged=layer is None, tokenizer=tokenizer, **reading)
    sentences = _read_labelled(source, layer)
    held_out = _read_labelled(source.held_out(dev), layer, like=source) if dev else []
    if not (with_contractions := "contractions" not in unwanted):
        for sentence in sentences:  # so the tokenizer cuts all that it can
            sentence.multiwords = contractions_in(sentence)

    start = time.perf_counter()
    lang = str(nlp.lang) if nlp else tokenizer_choice.choose_language(lang, sentences, say)
    if layer is None:
        nlp = nlp or tokenizer_choice.with_tokenizer(lang, tokenizer_choice.RULES)
        earlier.hand_on(tokenizer_choice.train_segmenter(nlp, sentences))
        learnt = component
    else:
        nlp = nlp or tokenizer_choice.new_pipeline(lang, sentences, held_out, say)
        raw_docs = _read_raw(nlp, raw, source) if raw else []
        earlier.hand_on(nlp, sentences)
        if learns_all:
            settings = layers.tagger_settings(component, settings, sentences, say)
        elif layer == "tag":
            settings = layers.settings_beside(nlp, component, settings, sentences, say)
        trained = [_add_in_place_of_earlier(nlp, component, settings, earlier, sentences, base)]
        if gazetteers:
            _add_gazetteers(trained[0], gazetteers, source.encoding)
        training.train_component(nlp, trained[0], sentences, held_out, settings, raw_docs)
        if learns_all:
            trained += layers.add_lemmatizer(nlp, earlier, sentences, "lemmas" not in unwanted, say)
            trained += layers.add_contractions(nlp, earlier, sentences, with_contractions)
        earlier.hand_on_recognisers(nlp)
        learnt = layers.describe(trained)
    say(f"Trained {learnt} in {time.perf_counter() - start:.1f} s.")
    return nlp, held_out


def _starting_point(
    base: str | None, earlier: EarlierPipeline, component: str, traits: Traits, lang: str | None
) -> Language | None:
    """The pipeline that the component joins: the base, or that in the output, or none."""
    if base:
        nlp = load_pipeline(base)
        if lang and lang != nlp.lang:
            raise ValueError(f"--lang is {lang}, but the language of {base} is {nlp.lang}.")
        return nlp
    joins = earlier.does_other_jobs(traits.writes) or (
        "ent" in traits.writes and earlier.has_among_others(component, traits.writes)
    )
    if not joins or lang not in (None, earlier.lang):
        return None
    say(f"{earlier.path} does other jobs, so the {component} joins it, as with --base.")
    return earlier.nlp


def _read_labelled(source: Corpus, layer: str | None, like: Corpus | None = None) -> list[Sentence]:
    """A corpus that must have `layer`, with the same kind of tags as the corpus `like`."""
    sentences = [_tagged_like(like, each) if like else each for each in read_corpus(source)]
    _check_labels(source, sentences, layer)
    return sentences


def _add_in_place_of_earlier(
    nlp: Language,
    factory: str,
    settings: dict[str, Any],
    earlier: EarlierPipeline,
    sentences: list[Sentence],
    base: str | None,
) -> Any:
    """Add the untrained component, with the rules of any that it replaces, and return it."""
    added, replaced = training.add_component(nlp, factory, settings)
    earlier.hand_on_to(added)
    rivals = (old for old in earlier.replaced if old.traits.writes & added.traits.writes)
    if replaced := replaced or next(rivals, None):
        _check_replacement(replaced, sentences, base, earlier.path)
    correcting.forget(nlp, added.name)
    return added


def _check_choices(component: str, raw: Path | None, settings: dict[str, Any]) -> Traits:
    """Check them before any work, and return the traits of the component that they describe."""
    is_segmenter = check_choice("--component", component, COMPONENTS) == SEGMENTER
    if settings and is_segmenter:
        raise ValueError("--set: the segmenter has no settings to train with.")
    traits = Traits() if is_segmenter else training.traits_with(component, settings)
    if raw and component != DEFAULT_COMPONENT:
        raise ValueError(f"--raw is for hmm_tagger: {component} cannot learn from untagged text.")
    if not is_segmenter:
        training.check_settings(component, settings, raw is not None)
    return traits


def _add_gazetteers(component: Any, paths: list[Path], encoding: str) -> None:
    """They take the place of earlier files, so that a name deleted from one is gone."""
    for number, path in enumerate(paths):
        component.add_gazetteer(path, encoding, replace=not number)
    lists = component.list_names().items()
    counts = ", ".join(f"{len(names):,} {label or 'with no type'}" for label, names in lists)
    say(f"The gazetteer has these names: {counts}.")


def _check_replacement(
    replaced: Any, sentences: list[Sentence], base: str | None, output: Path
) -> None:
    """Training starts from nothing, which someone who has a few corrections may not expect."""
    n_new, n_old = sum(len(sentence.words) for sentence in sentences), correcting.size(replaced)
    learnt = f", which learnt from {n_old:,} words," * bool(n_old)
    message = (
        f"'{replaced.name}' of {base or output}{learnt} with one trained on these {n_new:,} words "
        "alone. To add them to what it knows, use `spacy-hmm learn`."
    )
    is_small = n_new < _LEAST_SHARE * n_old
    if is_small and base and output.resolve() == Path(base).resolve():
        raise ValueError(f"This would replace {message} Or choose another --output.")
    if is_small or base:
        say(f"Replacing {message}")


def _check_labels(source: Corpus, sentences: list[Sentence], layer: str | None) -> None:
    has_entities = any(label[2:] for sentence in sentences for label in sentence.layer("ent"))
    if layer == "ent" and not has_entities:
        raise ValueError(f"{source.name} holds no entities.")
    if layer == "lemma" and not any(sentence.has("lemma") for sentence in sentences):
        raise ValueError(f"{source.name} holds no lemmas.")
    if layer == "tag" and not any(sentence.has("tag") for sentence in sentences):
        where = f" in its {source.column.upper()} column" if source.column else ""
        advice = " For its entities, add --component hmm_ner or crf_ner." if has_entities else ""
        raise ValueError(f"{source.name} holds no tagged words{where}.{advice}")


def _tagged_like(corpus: Corpus, sentence: Sentence) -> Sentence:
    """A sentence of another file, with UPOS for its tags if the training corpus has that."""
    if sentence.has("pos") and corpus.tagset == "upos":
        sentence.layers["tag"] = sentence.layers["pos"]
    return sentence


def _read_raw(nlp: Language, path: Path, corpus: Corpus) -> list[Doc]:
    """CoNLL-U and DocBin keep their words, and whichever tags they have."""
    docs = []
    for item in progress(read_input(Corpus(path, encoding=corpus.encoding)), "Reading", "lines"):
        if isinstance(item, TextLine):
            if item.text.strip():
                docs.append(nlp.tokenizer(item.text))
        elif item.words:
            docs.append(_tagged_like(corpus, item).to_doc(nlp.vocab, ("tag", "pos")))
    if all(doc.has_annotation("TAG", require_complete=True) for doc in docs):
        raise ValueError(f"{path} holds no untagged words, which is what --raw is for.")
    say(f"Read {path}: {sum(map(len, docs)):,} words to learn from.")
    return docs
