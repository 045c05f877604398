"""`spacy_hmm.train`: make a whole pipeline from a corpus, in stages."""

import copy
import os
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ...core.checks import check_choice
from ...core.options import option
from ...core.reporting import logger, progress
from ...formats import Corpus, CorpusSource, Sentence, TextLine, read_input
from ...formats.gold_chunks import no_chunks_error, with_chunks
from ...lexicon import Lexicon
from ...pipeline.contractions import NAME as CONTRACTIONS
from ...pipeline.lexicon_component import LexiconComponent
from ...pipeline.lexicons import LexiconSource
from ...pipeline.tokenizers.edits import mark_as_learnt
from ..evaluate.report import performance
from ..evaluate.scoring import score
from ..lemma_marks import without_lemma_marks
from ..reading import PipelineSource, open_pipeline, read_corpus
from ..user_work import SCORES_IN_META, UserWork, check_work, component_work, training_record
from ..written_text import all_as_written, contractions_in
from . import components, layers, tokenizer_choice
from .carry_over import carry_over, check_fits, give_before_training, keep_lexicon
from .components import FIT_OPTIONS, RAW_OPTIONS, Settings, add_component, among
from .corpus import tokenizer_for
from .lexicon_choice import Lexicons, choose_lexicons

SEGMENTER, LEMMATIZER, CHUNKER = "segmenter", "hmm_lemmatizer", "crf_chunker"
TAGGERS = ("hmm_tagger", "crf_tagger", "neural_tagger")
COMPONENTS = (*TAGGERS, LEMMATIZER, "hmm_ner", "crf_ner", CHUNKER, SEGMENTER)
WEIGHING_LEXICON = ("hmm_tagger", "crf_tagger", LEMMATIZER, SEGMENTER)

SMALL_SHARE = 0.1  # a corpus this much smaller than the last is probably meant as corrections


@dataclass
class Training:
    """What the stages of one training share. `trained` gathers the components that they train."""

    nlp: Language
    corpus: Corpus
    sentences: list[Sentence]
    held_out: list[Sentence]
    factory: str
    job: str | None
    settings: Settings
    without: set[str]
    raw: CorpusSource | None
    gazetteers: list[Any]
    lexicons: Lexicons
    work: UserWork
    has_base: bool
    fresh: bool
    lemma_settings: Settings
    component: Any = None
    trained: list[Any] = field(default_factory=list)


def train(
    corpus: CorpusSource,
    dev: CorpusSource | None = None,
    lang: str | None = None,
    component: str = "hmm_tagger",
    base: PipelineSource | None = None,
    *,
    config: Settings | None = None,
    without: Collection[str] = (),
    raw: CorpusSource | None = None,
    gazetteer: str | os.PathLike | Iterable[str | os.PathLike] = (),
    lexicon: LexiconSource | None = None,
    keep: UserWork | None = None,
    fresh: bool = False,
    lemma_marks: bool = False,
    **reading: Any,
) -> Language:
    """Train a pipeline on every layer that a corpus has, and fit its tokenizer. Nothing is written.

    Args:
        corpus: A file or a folder, several of those, or annotated Docs.
        dev: A corpus on which to score the result, for its `meta["performance"]`. It also chooses
            between tokenizers, stops a network early, and undoes `raw` if that does harm.
        lang: The language's code. By default, the corpus's.
        component: `hmm_tagger`, `crf_tagger`, `neural_tagger`, `hmm_ner`, `crf_ner`, `segmenter`,
            `crf_chunker`, or with a `base`, `hmm_lemmatizer`. With no `base`, a chunker is added to
            the pipeline that `hmm_tagger` would give, if the corpus has tags.
        base: A pipeline, or its name or folder. Only the one component is trained, in a copy of it.
        config: Settings of the component, as `--set` gives them, such as `{"order": 1}`.
        without: Any of "features", "lemmas", "sentences", "contractions" and "lexicon", to leave
            out.
        raw: Untagged text for `hmm_tagger` to learn from as well, as files or Docs.
        gazetteer: One or more files of names, for `crf_ner` or `crf_tagger`.
        lexicon: For the tagger, the lemmatizer and a segmenter: a file of forms with their lemmas,
            "simplemma" for that package's list, or "auto" for that list where it helps on held-out
            text. Where a segmenter is needed, it may be a dictionary in jieba's format.
        keep: What `read_user_work` found in an earlier pipeline, to be carried over.
        fresh: Whether to drop the rules, names, corrections and settings of a component of `base`
            that is replaced.
        lemma_marks: Whether lemmas keep a treebank's own marks, such as the "#" of "jäsen#maa".
        **reading: How to read the files, as for `formats.read_docs`.

    Returns:
        The trained pipeline.

    Raises:
        ValueError: An option is wrong, the corpus cannot be read or lacks the labels to learn, or
            the work in `keep` does not fit it.
    """
    settings, unwanted = dict(config or {}), layers.parse_layers(without)
    gazetteers = [gazetteer] if isinstance(gazetteer, str | os.PathLike) else list(gazetteer or ())
    job = check_choices(component, settings, raw is not None, bool(gazetteers))
    work = check_work(keep)
    nlp = _copy_of(base, lang) if base is not None else None
    if job == "lemma" and nlp is None:
        raise ValueError(f"{component} follows a tagger: give {option('base')}, or train a tagger.")

    trains_lemmatizer = job in ("tag", "chunk") and base is None
    if lexicon is not None and not (component in WEIGHING_LEXICON or trains_lemmatizer):
        raise ValueError(
            f"{option('lexicon')} is for {', '.join(WEIGHING_LEXICON)}, and not {component}."
        )

    lemma_settings = {"lemma_marks": True} if lemma_marks else {}
    if job == "lemma":
        settings |= lemma_settings

    tokenizer = nlp.tokenizer if nlp else tokenizer_for(lang)
    source = Corpus(corpus, untagged=job is None, tokenizer=tokenizer, **reading)
    sentences = _read_labelled(source, job)
    held_out = [] if dev is None else _read_labelled(source.held_out(dev), job, source)
    if "contractions" in unwanted:
        for sentence in sentences:  # so the tokenizer cuts all that it can
            sentence.multiwords = contractions_in(sentence)

    start = time.perf_counter()
    lang = str(nlp.lang) if nlp else tokenizer_choice.choose_language(lang, sentences)
    lexicons = choose_lexicons(lexicon, unwanted, lang, sentences, held_out, source.encoding)
    lexicons["segment"] = lexicons.get("tag", _earlier_segmenter_lexicon(work, nlp, lang, fresh))
    nlp = nlp or _new_pipeline(lang, job, sentences, held_out, lexicons["segment"])
    if job == "chunk":
        sentences = with_chunks(sentences, lang)
        if not any(label[2:] for sentence in sentences for label in sentence.layer("chunk")):
            raise no_chunks_error(source.name, lang)
    training = Training(
        nlp=nlp,
        corpus=source,
        sentences=sentences,
        held_out=held_out,
        factory=component,
        job=job,
        settings=settings,
        without=unwanted,
        raw=raw,
        gazetteers=gazetteers,
        lexicons=lexicons,
        work=work,
        has_base=base is not None,
        fresh=fresh,
        lemma_settings=lemma_settings,
    )
    stages = [_add_component, _add_gazetteers, _train_component] if job else [_train_segmenter]
    if job == "tag" and base is None:
        stages += [_train_lemmatizer, _train_contractions]
    if job == "chunk" and base is None and any(sentence.has("tag") for sentence in sentences):
        stages = [_train_tagger, _train_lemmatizer, _train_contractions, *stages]
    for stage in [*stages, _keep_user_work]:
        stage(training)
    learnt = layers.describe(training.trained) if job else component
    logger.info(f"Trained {learnt} in {time.perf_counter() - start:.1f} s.")
    if held_out:
        with nlp.memory_zone():  # or the pipeline would save the words of `dev`
            nlp.meta["performance"] = performance(score(nlp, held_out))
    return nlp


def check_choices(
    component: str, settings: Settings, has_raw: bool, has_gazetteer: bool = False
) -> str | None:
    """Refuse options that do not go together. Return the component's job: a segmenter has none."""
    check_choice(option("component"), component, COMPONENTS)
    if has_raw and component != "hmm_tagger":
        raise ValueError(
            f"{option('raw')} is for hmm_tagger: {component} cannot learn from untagged text."
        )
    if has_gazetteer and component not in ("crf_ner", "crf_tagger"):
        raise ValueError(
            f"{option('gazetteer')} needs {option('component', 'crf_ner')} or crf_tagger, not "
            f"{component}."
        )
    if component != SEGMENTER:
        return components.traits_with(component, settings, has_raw).job
    if settings:
        raise ValueError("The segmenter has no settings to train with.")
    return None


def _copy_of(base: PipelineSource, lang: str | None) -> Language:
    nlp = copy.deepcopy(base) if isinstance(base, Language) else open_pipeline(base)
    if lang and lang != nlp.lang:
        raise ValueError(f"{option('lang')} is {lang}, but the language of the base is {nlp.lang}.")
    return nlp


def _earlier_segmenter_lexicon(
    work: UserWork, base: Language | None, lang: str, fresh: bool
) -> Lexicon | None:
    of_base = getattr(base.tokenizer, "lexicon", None) if base and not fresh else None
    return of_base or (work.segmenter_lexicon if work.lang == lang else None)


def _new_pipeline(
    lang: str,
    job: str | None,
    sentences: list[Sentence],
    held_out: list[Sentence],
    lexicon: Lexicon | None,
) -> Language:
    if job is None:
        return tokenizer_choice.with_tokenizer(lang, tokenizer_choice.RULES)
    nlp = tokenizer_choice.new_pipeline(lang, sentences, held_out, lexicon)
    mark_as_learnt(nlp)
    return nlp


# The stages


def _train_segmenter(training: Training) -> None:
    tokenizer_choice.train_segmenter(training.nlp, training.sentences, training.lexicons["segment"])


def _add_component(training: Training) -> None:
    """Add the untrained component, with the settings and the names of any that it succeeds."""
    nlp, job, sentences = training.nlp, training.job, training.sentences
    name = components.name_for(nlp, training.factory, job)
    replaced = [component_work(nlp, name)] if name in nlp.component_names else []
    n_words = sum(len(sentence.words) for sentence in sentences)
    too_large = [each for each in training.work.of(job) if n_words < SMALL_SHARE * each.n_words]
    for each in (*replaced, *too_large):
        size = f", which learnt from {each.n_words:,} words," if each.n_words else ""
        logger.warning(
            f"Replacing '{each.name}'{size} with one trained on these {n_words:,} words alone. "
            "To add them to what it knows, use `spacy-hmm learn` or `spacy_hmm.learn`."
        )
    if not training.fresh:
        training.work = replace(training.work, components=(*replaced, *training.work.components))
    labels = (label for sentence in sentences for label in sentence.layer(str(job)))
    names = (label[2:] for label in labels) if job == "ent" else labels
    check_fits(training.work, nlp, str(job), names)

    earlier, turned_off = training.work.of(job), layers.turned_off(training.without)
    given = turned_off | dict(training.settings)
    wanted = {key: value for each in earlier for key, value in each.settings.items()} | given
    for key in SCORES_IN_META if replaced or earlier else ():
        nlp.meta.pop(key, None)
    if replaced:
        chosen = replaced[0].chosen
    elif job != "tag":
        chosen = {}
    elif training.has_base:
        chosen = layers.beside_others(nlp, sentences, wanted)
    else:
        chosen = layers.for_new_pipeline(sentences, wanted)
    training.component = add_component(nlp, training.factory, given, chosen | turned_off, earlier)
    training_record(nlp, name)["words"] = n_words
    give_before_training(training.work, training.component)
    _give_lexicon(training, training.component)


def _give_lexicon(training: Training, component: Any) -> None:
    job = component.traits.job
    if isinstance(component, LexiconComponent) and job in training.lexicons:
        component.set_lexicon(training.lexicons[job])
    else:
        keep_lexicon(training.work, component)


def _add_gazetteers(training: Training) -> None:
    """They take the place of earlier files, so that a name deleted from one is gone."""
    for number, path in enumerate(training.gazetteers):
        training.component.add_gazetteer(path, training.corpus.encoding, replace=number == 0)
    if training.gazetteers:
        lists = training.component.list_names().items()
        counts = ", ".join(f"{len(names):,} {label or 'with no type'}" for label, names in lists)
        logger.info(f"The gazetteer has these names: {counts}.")


def _train_component(training: Training) -> None:
    nlp, component = training.nlp, training.component
    raw = [] if training.raw is None else _read_raw(nlp, training.raw, training.corpus)
    options = among(training.settings, FIT_OPTIONS)
    components.fit(nlp, component, training.sentences, training.held_out, **options)
    if raw:
        dev = components.docs_for(None, training.held_out, nlp.vocab)
        component.learn_raw(raw, dev=dev, **among(training.settings, RAW_OPTIONS))
    training.trained.append(component)


def _train_tagger(training: Training) -> None:
    """One for the component to read, of the kind that the earlier pipeline had."""
    factory = next((each.factory for each in training.work.of("tag")), TAGGERS[0])
    own = replace(training, factory=factory, job="tag", settings={})
    _add_component(own)
    _train_component(own)


def _train_lemmatizer(training: Training) -> None:
    nlp, sentences = training.nlp, training.sentences
    if "lemmas" not in training.without and any(sentence.has("lemma") for sentence in sentences):
        lemmatizer = add_component(
            nlp, LEMMATIZER, training.lemma_settings, {}, training.work.of("lemma")
        )
        _give_lexicon(training, lemmatizer)
        components.fit(nlp, lemmatizer, sentences)
        training.trained.append(lemmatizer)


def _train_contractions(training: Training) -> None:
    """Those that the user added are kept even if the corpus has none."""
    nlp, sentences, earlier = training.nlp, training.sentences, training.work.of("words")
    learns = "contractions" not in training.without and any(s.multiwords for s in sentences)
    if learns or any(each.rules or each.corrections for each in earlier):
        contractions = add_component(nlp, CONTRACTIONS, {}, {}, earlier)
        if learns:
            plain = without_lemma_marks(nlp, sentences)
            contractions.fit_sentences(list(all_as_written(plain)))
            training.trained.append(contractions)


def _keep_user_work(training: Training) -> None:
    nlp = training.nlp
    carry_over(training.work, nlp, (sentence.words for sentence in training.sentences))
    for layer, name in (("lemmas", LEMMATIZER), ("contractions", CONTRACTIONS)):
        if layer in training.without and name in nlp.pipe_names and not training.has_base:
            nlp.disable_pipe(name)


# Their inputs


def _read_labelled(source: Corpus, job: str | None, like: Corpus | None = None) -> list[Sentence]:
    """A corpus that must have labels for `job`. Its tags are UPOS if those of `like` are."""
    sentences = read_corpus(source, "upos" if like and like.tagset == "upos" else None)
    has_entities = any(label[2:] for sentence in sentences for label in sentence.layer("ent"))
    if job == "ent" and not has_entities:
        raise ValueError(f"{source.name} holds no entities.")
    if job == "lemma" and not any(sentence.has("lemma") for sentence in sentences):
        raise ValueError(f"{source.name} holds no lemmas.")
    if job == "tag" and not any(sentence.has("tag") for sentence in sentences):
        where = f" in its {source.column.upper()} column" if source.column else ""
        advice = f" For its entities, add {option('component', 'hmm_ner')} or crf_ner."
        raise ValueError(
            f"{source.name} holds no tagged words{where}.{advice if has_entities else ''}"
        )
    return sentences


def _read_raw(nlp: Language, raw: CorpusSource, corpus: Corpus) -> list[Doc]:
    """Docs, CoNLL-U and DocBin keep their words, and whichever tags they have."""
    source, docs = Corpus(raw, encoding=corpus.encoding), []
    for item in progress(read_input(source) if source.paths else source, "Reading", "lines"):
        if isinstance(item, TextLine):
            if item.text.strip():
                docs.append(nlp.tokenizer(item.text))
        elif item.words:
            docs.append(item.with_tagset(corpus.tagset).to_doc(nlp.vocab, ("tag", "pos")))
    if all(doc.has_annotation("TAG", require_complete=True) for doc in docs):
        raise ValueError(
            f"{source.name} holds no untagged words, which is what {option('raw')} is for."
        )
    logger.info(f"Read {source.name}: {sum(map(len, docs)):,} words to learn from.")
    return docs
