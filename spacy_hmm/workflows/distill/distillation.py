"""Make a fast pipeline from a slow one, by training it on what the slow one makes of raw text."""

import os
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokenizer import Tokenizer as SpacyTokenizer
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vocab import Vocab, create_vocab

from ...core.checks import check_choice, check_flag, check_number
from ...core.options import option
from ...core.reporting import logger, progress
from ...core.states import MAX_STATES
from ...docio.examples import listed_docs
from ...formats import Corpus, CorpusSource, Sentence, join_wrapped_lines, read_input, read_layers
from ...formats.chunks import stored_chunks
from ...pipeline.tokenizers.edits import mark_as_learnt
from ...pipeline.tokenizers.rule_based import NAME as FAST_TOKENIZER
from ...pipeline.traits import traits_of
from ..reading import PipelineSource, find_files, open_pipeline, read_corpus
from ..train.carry_over import carry_over, check_fits, give_before_training, keep_lexicon
from ..train.components import REPEATS, Settings, add_component, repeated, traits_with
from ..user_work import UserWork, check_work
from .labelling import Teacher, in_pieces, label_shards

STUDENTS = ("hmm_tagger", "crf_tagger", "hmm_ner", "crf_ner")
GOLD_WEIGHT = 4
LEAST_CHARACTERS = 10_000
HELD_OUT_EVERY, MOST_HELD_OUT_CHARACTERS = 20, 150_000
MOST_FOREIGN_SHARE = 0.1  # of the gold labels that the teacher may lack

_AGREEMENTS = ("tag_acc", "pos_acc", "morph_acc", "lemma_acc", "sents_f", "ents_f", "chunks_f")


def distill(
    teacher: PipelineSource,
    texts: Iterable[str | os.PathLike],
    *,
    component: str = "hmm_tagger",
    config: Settings | None = None,
    gold: CorpusSource | None = None,
    chunks: bool = False,
    paragraphs: bool = False,
    workers: int = 1,
    work_dir: str | Path | None = None,
    keep: UserWork | None = None,
    **reading: Any,
) -> Language:
    """Train a fast pipeline to do what another does.

    Args:
        teacher: Any spaCy pipeline, or its name or folder. It is not changed.
        texts: Raw text like that which the result is to read. It is streamed, once. A string is a
            text, and a `Path` is a file or a folder that has a text on each line.
        component: `hmm_tagger` or `crf_tagger`, which also learn whichever of features, sentences
            and lemmas the teacher gives; or `hmm_ner` or `crf_ner`, for entities.
        config: Settings of that component, such as `{"compress": True}`.
        gold: A corpus with the teacher's kind of labels, as Docs or files. It counts four times.
        chunks: Whether to add `crf_chunker`, which learns the teacher's noun chunks.
        paragraphs: Whether to join the files' hard-wrapped lines, up to an empty line.
        workers: The processes that run the teacher.
        work_dir: A folder in which to keep the teacher's labels, so that a later call with the
            same teacher and texts need not make them again. By default they are thrown away.
        keep: What `read_user_work` found in an earlier pipeline, to be carried over.
        **reading: How to read the files, as for `formats.read_docs`.

    Returns:
        A pipeline with the teacher's tokenization. Its `meta["distillation"]` has the `words` that
        it learnt from, its `agreement` with the teacher on held-out text, and its `speed_up`.

    Raises:
        ValueError: The teacher sets nothing for the component to learn, the text is too short, a
            setting is wrong, or `gold` has another kind of labels. These are found before the long
            work starts.
    """
    check_number("workers", workers, whole=True)
    settings, work = dict(config or {}), check_work(keep)
    job = job_of_student(component, settings)
    nlp = open_pipeline(teacher)
    unwanted = {"lemma"} if job == "ent" else {"ent"}
    skipped = [name for name in nlp.pipe_names if traits_of(nlp, name).writes == unwanted]
    labeller = Teacher(nlp, skipped, check_flag("chunks", chunks))
    gold_docs = _read_gold(nlp, gold, reading)

    pieces = in_pieces(_read_texts(texts, paragraphs, reading.get("encoding", "utf-8")))
    head = _head(pieces)
    sample = labeller.label(head)
    layers = _layers_to_learn(sample, job == "ent")
    if chunks:
        if not any(map(stored_chunks, sample)):
            raise ValueError(f"The teacher finds no noun chunks for {option('chunks')} to learn.")
        layers.add("chunk")
    labels = {*_labels(sample, job), *chain.from_iterable(nlp.pipe_labels.values())}
    _check_gold(gold_docs, labels, job)
    student = _with_tokenizer_of(nlp)
    check_fits(work, student, job, labels)

    held_out: list[str] = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(work_dir or temporary)
        if any(folder.glob("*.spacy")):
            logger.info(f"The labels in {folder} are used again wherever they are for this text.")
        kept = _holding_out(chain(head, pieces), held_out)
        with progress(None, "Labelling", "characters", unit_scale=True) as bar:
            fingerprint = labeller.fingerprint(sample)
            shards = label_shards(labeller, kept, folder, fingerprint, workers, bar.update)
        n_words = _train(student, component, settings, layers, shards, gold_docs, work)
        seen = [doc.text for doc in DocBin().from_disk(shards[0]).get_docs(Vocab())]
    logger.info(f"Trained {' and '.join(student.pipe_names)} on {n_words:,} model-labelled words.")
    student.meta["distillation"] = {"words": n_words, **_compare(student, labeller, held_out, seen)}
    carry_over(work, student)
    return student


def job_of_student(component: str, settings: Settings) -> str:
    """Return "tag" or "ent". A component that cannot be distilled is a ValueError."""
    return str(traits_with(check_choice(option("component"), component, STUDENTS), settings).job)


def _read_texts(texts: Any, paragraphs: bool, encoding: str) -> Iterator[str]:
    """Strings as they are, and the lines of any files. Files are looked for before any is read."""
    texts = [texts] if isinstance(texts, str | os.PathLike) else texts
    for are_files, group in groupby(texts, lambda text: isinstance(text, os.PathLike)):
        if not are_files:
            yield from group
            continue
        for file in find_files([*map(Path, group)]):
            items = read_input(Corpus(file, encoding=encoding))
            for item in join_wrapped_lines(items) if paragraphs else items:
                yield item.text or (item.spelt_text() if isinstance(item, Sentence) else "")


def _read_gold(teacher: Language, gold: CorpusSource | None, reading: dict[str, Any]) -> list[Doc]:
    source = Corpus(() if gold is None else gold, tokenizer=teacher.tokenizer, **reading)
    if source.paths:
        return [sentence.to_doc(teacher.vocab) for sentence in read_corpus(source)]
    return listed_docs(source.source)  # type: ignore[arg-type]


def _head(texts: Iterator[str]) -> list[str]:
    """The first texts, which show that there is enough to learn from."""
    head, size = [], 0
    for text in texts:
        head.append(text)
        if (size := size + len(text)) >= LEAST_CHARACTERS and len(set(head)) > 1:
            return head
    raise ValueError(
        f"The raw text has only {size:,} characters. Give at least {LEAST_CHARACTERS:,}, and for a "
        "good model a million words or more."
        if size < LEAST_CHARACTERS
        else "The raw text only repeats one line."
    )


def _holding_out(texts: Iterable[str], held_out: list[str]) -> Iterator[str]:
    """Move a few texts to `held_out`, the first among them, and yield the rest but their copies."""
    seen: set[str] = set()
    size = 0
    for number, text in enumerate(texts):
        is_chosen = number == 0 or zlib.crc32(text.encode()) % HELD_OUT_EVERY == 0
        if text in seen:
            continue
        if is_chosen and size < MOST_HELD_OUT_CHARACTERS:
            seen.add(text)
            held_out.append(text)
            size += len(text)
        else:
            yield text


def _layers_to_learn(sample: list[Doc], of_entities: bool) -> set[str]:
    layers = {layer for doc in sample for layer in read_layers(doc, ("tag", "pos", "lemma", "ent"))}
    layers |= {"morph" for doc in sample if any(len(token.morph) for token in doc)}
    layers |= {"sent" for doc in sample if len(doc) > 1 and doc.has_annotation("SENT_START")}
    if not layers & ({"ent"} if of_entities else {"tag", "pos"}):
        wanted = "entities" if of_entities else "tags"
        others = " It finds entities, which crf_ner can learn." if "ent" in layers else ""
        raise ValueError(f"The teacher sets no {wanted}, so there is nothing to learn.{others}")
    return {"ent"} if of_entities else layers - {"ent"}


def _labels(docs: list[Doc], job: str) -> list[str]:
    if job == "ent":
        return [entity.label_ for doc in docs for entity in doc.ents]
    return [token.tag_ or token.pos_ for doc in docs for token in doc if token.tag or token.pos]


def _check_gold(gold: list[Doc], known: set[str], job: str) -> None:
    given = _labels(gold, job)
    if gold and not given:
        raise ValueError(f"The gold corpus has no {'entities' if job == 'ent' else 'tags'}.")
    foreign = [label for label in given if label not in known]
    if len(foreign) > MOST_FOREIGN_SHARE * len(given):
        raise ValueError(
            f"The gold corpus follows another set of labels than the teacher, which lacks "
            f"{len(foreign) / len(given):.0%} of them, such as {list(dict.fromkeys(foreign))[:5]}."
        )


def _with_tokenizer_of(teacher: Language) -> Language:
    """A pipeline of no components that cuts text as the teacher does, and faster if it can."""
    config = dict(teacher.config["nlp"]["tokenizer"])
    if type(teacher.tokenizer) is SpacyTokenizer:
        config = {"@tokenizers": FAST_TOKENIZER}
    student = spacy.blank(teacher.lang or "xx", config={"nlp": {"tokenizer": config}})
    theirs: Any = teacher.tokenizer
    if not hasattr(theirs, "to_bytes"):
        raise ValueError("The teacher's tokenizer cannot be saved, so no pipeline can share it.")
    student.tokenizer.from_bytes(theirs.to_bytes(exclude=["vocab"]))  # type: ignore[union-attr]
    mark_as_learnt(student)
    return student


def _train(
    student: Language,
    component: str,
    settings: dict[str, Any],
    layers: set[str],
    shards: list[Path],
    gold: list[Doc],
    work: UserWork,
) -> int:
    """Add the components and train them, reading a shard at a time. Returns the teacher's words."""
    vocab = create_vocab(student.lang, student.Defaults)  # whose strings are not saved

    def docs() -> Iterator[Doc]:
        for shard in shards:
            for doc in DocBin().from_disk(shard).get_docs(vocab):
                yield doc if "tag" in layers or "ent" in layers else _with_upos_as_tag(doc)
        for doc in gold:  # copies stay together, so that a CRF's folds do not part them
            yield from [doc] * GOLD_WEIGHT

    job, chosen = "ent" if "ent" in layers else "tag", {}
    if job == "tag":
        has_features = "morph" in layers and _features_fit(docs())
        chosen = {"morph": has_features, "sentences": "sent" in layers}
    added = add_component(student, component, settings, chosen, work.of(job))
    give_before_training(work, added)
    keep_lexicon(work, added)
    corrections = added.corrections  # A CRF has no second try here, so they weigh much.
    added.train(chain(docs(), repeated(corrections.by_weight(vocab), REPEATS[-1])), student)
    added.trained.distilled, added.corrections = True, corrections
    if "lemma" in layers:
        lemmatizer = add_component(student, "hmm_lemmatizer", {}, {}, work.of("lemma"))
        keep_lexicon(work, lemmatizer)
        lemmatizer.train(docs(), student)
    if "chunk" in layers:
        add_component(student, "crf_chunker", {}, {}, work.of("chunk")).train(docs(), student)
    return sum(len(rows) for shard in shards for rows in DocBin().from_disk(shard).tokens)


def _with_upos_as_tag(doc: Doc) -> Doc:
    return doc.from_array(["TAG"], doc.to_array("POS"))


def _features_fit(docs: Iterable[Doc]) -> bool:
    states: set[tuple[int, ...]] = set()
    for doc in docs:
        states.update(map(tuple, doc.to_array(["TAG", "POS", "MORPH"]).tolist()))
    return len(states) <= MAX_STATES


def _compare(
    student: Language, teacher: Teacher, texts: list[str], seen: list[str]
) -> dict[str, Any]:
    """The student's agreement with the teacher, and how many times as fast it is from raw text."""

    def timed(label: Callable[[], list[Doc]]) -> tuple[list[Doc], float]:
        start = time.perf_counter()
        return label(), time.perf_counter() - start

    # A copy, or these texts' strings would be saved. It warms up on other text, as the teacher has.
    student = type(student).from_config(student.config).from_bytes(student.to_bytes())
    list(student.pipe(seen))
    _, ours = timed(lambda: list(student.pipe(texts)))
    references, theirs = timed(lambda: teacher.label(texts))
    if not any(doc.has_annotation("TAG") for doc in references):
        references = [_with_upos_as_tag(doc) for doc in references]
    scores = student.evaluate([Example(student.make_doc(doc.text), doc) for doc in references])
    return {
        "held_out_words": sum(map(len, references)),
        "agreement": {key: scores[key] for key in _AGREEMENTS if scores.get(key) is not None},
        "speed_up": theirs / ours,
    }
