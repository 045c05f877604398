"""Make a fast pipeline from a slow one, by training it on what the slow one makes of raw text."""

import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokenizer import Tokenizer as SpacyTokenizer
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vocab import Vocab, create_vocab
from tqdm import tqdm

from ...core.checks import check_choice, check_number
from ...core.states import MAX_STATES
from ...docio.examples import listed_docs
from ...formats.sentence import read_layers
from ...pipeline.tokenizers.rule_based import NAME as FAST_TOKENIZER
from ...pipeline.traits import traits_of
from ..train.training import add_component, check_settings, traits_with
from .labelling import Teacher, in_pieces, label_shards

STUDENTS = ("hmm_tagger", "crf_tagger", "hmm_ner", "crf_ner")
GOLD_WEIGHT = 4
LEAST_CHARACTERS = 10_000
HELD_OUT_EVERY, MOST_HELD_OUT_CHARACTERS = 20, 150_000
MOST_FOREIGN_SHARE = 0.1  # of the gold labels that the teacher may lack

_AGREEMENTS = ("tag_acc", "pos_acc", "morph_acc", "lemma_acc", "sents_f", "ents_f")


def distill(
    teacher: Language,
    texts: Iterable[str],
    *,
    component: str = "hmm_tagger",
    config: Mapping[str, Any] | None = None,
    gold: Iterable[Doc] = (),
    workers: int = 1,
    work_dir: str | Path | None = None,
) -> Language:
    """Train a fast pipeline to do what another does.

    Args:
        teacher: Any spaCy pipeline. It is not changed.
        texts: Raw text like that which the result is to read. It is streamed, once.
        component: `hmm_tagger` or `crf_tagger`, which also learn whichever of features, sentences
            and lemmas the teacher gives; or `hmm_ner` or `crf_ner`, for entities.
        config: Settings of that component, such as `{"compress": True}`.
        gold: Annotated Docs with the teacher's kind of labels. Each counts four times.
        workers: The processes that run the teacher.
        work_dir: A folder in which to keep the teacher's labels, so that a later call with the
            same teacher and texts need not make them again. By default they are thrown away.

    Returns:
        A pipeline with the teacher's tokenization. Its `meta["distillation"]` has the `words` that
        it learnt from, its `agreement` with the teacher on held-out text, and its `speed_up`.

    Raises:
        ValueError: The teacher sets nothing for the component to learn, the text is too short, a
            setting is wrong, or `gold` has another kind of labels. These are found before the long
            work starts.
    """
    check_number("workers", workers, whole=True)
    settings = dict(config or {})
    traits = traits_with(check_choice("component", component, STUDENTS), settings)
    check_settings(component, settings, has_raw=False)
    of_entities = "ent" in traits.writes
    unwanted = {"lemma"} if of_entities else {"ent"}
    skipped = [name for name in teacher.pipe_names if traits_of(teacher, name).writes == unwanted]
    labeller, gold = Teacher(teacher, skipped), listed_docs(gold)

    pieces = in_pieces([texts] if isinstance(texts, str) else texts)
    head = _head(pieces)
    sample = labeller.label(head)
    layers = _layers_to_learn(sample, of_entities)
    _check_gold(gold, teacher, sample, "ent" if of_entities else "tag")
    student = _with_tokenizer_of(teacher)

    held_out: list[str] = []
    with ExitStack() as stack:
        folder = Path(work_dir or stack.enter_context(tempfile.TemporaryDirectory()))
        bar = stack.enter_context(
            tqdm(desc="Labelling", unit="char", unit_scale=True, disable=None)
        )
        kept = _holding_out(chain(head, pieces), held_out)
        shards = label_shards(
            labeller, kept, folder, labeller.fingerprint(sample), workers, bar.update
        )
        bar.close()
        n_words = _train(student, component, settings, layers, shards, gold)
        seen = [doc.text for doc in DocBin().from_disk(shards[0]).get_docs(Vocab())]
    student.meta["distillation"] = {"words": n_words, **_compare(student, labeller, held_out, seen)}
    return student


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
        others = " It finds entities, which crf_ner can learn." * ("ent" in layers)
        raise ValueError(f"The teacher sets no {wanted}, so there is nothing to learn.{others}")
    return {"ent"} if of_entities else layers - {"ent"}


def _check_gold(gold: list[Doc], teacher: Language, sample: list[Doc], layer: str) -> None:
    def labels(docs: list[Doc]) -> list[str]:
        if layer == "ent":
            return [entity.label_ for doc in docs for entity in doc.ents]
        return [token.tag_ or token.pos_ for doc in docs for token in doc if token.tag or token.pos]

    if not gold:
        return
    if not (given := labels(gold)):
        raise ValueError(f"The gold corpus has no {'entities' if layer == 'ent' else 'tags'}.")
    known = {*labels(sample), *chain.from_iterable(teacher.pipe_labels.values())}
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
    return student


def _train(
    student: Language,
    component: str,
    settings: dict[str, Any],
    layers: set[str],
    shards: list[Path],
    gold: list[Doc],
) -> int:
    """Add the components and train them, reading a shard at a time. Returns the teacher's words."""
    vocab = create_vocab(student.lang, student.Defaults)  # whose strings are not saved

    def docs() -> Iterator[Doc]:
        for shard in shards:
            for doc in DocBin().from_disk(shard).get_docs(vocab):
                yield doc if "tag" in layers or "ent" in layers else _with_upos_as_tag(doc)
        for doc in gold:  # copies stay together, so that a CRF's folds do not part them
            yield from [doc] * GOLD_WEIGHT

    if "ent" not in layers:
        morph = "morph" in layers and "morph" not in settings and _features_fit(docs())
        settings = {"morph": morph, "sentences": "sent" in layers} | settings
    added: list[Any] = [add_component(student, component, settings)[0]]
    added += [student.add_pipe("hmm_lemmatizer")] if "lemma" in layers else []
    for each in added:
        each.initialize(lambda: (Example(doc, doc) for doc in docs()), nlp=student)
    added[0].trained.distilled = True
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
