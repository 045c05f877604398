"""Score any spaCy pipeline against a corpus: on the gold words, and from raw text."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.parts_of_speech import IDS as UPOS
from spacy.scorer import PRFScore
from spacy.tokens import Doc

from ..docio.tagset import is_placeholder
from ..formats import Sentence, entities
from ..formats.sentence import read_layers, sentences_of
from ..pipeline.tokenizers.segmenter import Segmenter
from ..pipeline.traits import Ability, able_to, traits_of
from .written_text import with_text, word_spans

IsKnown = Callable[[str], bool]
Progress = Callable[[Sequence[Sentence]], Iterable[Sentence]]

NO_LABEL = ""  # the label of a span that one side does not have

_LAYERS = ("tag", "pos", "morph", "ent")
_MAX_EXAMPLES = 25  # kept for each confusion
_MAX_CONFUSIONS = 20


class Passage(NamedTuple):
    """The words of a sentence from `start` up to `end`."""

    sentence: Sentence
    start: int
    end: int


@dataclass
class Confusions:
    """How often each gold label met each predicted one, with examples of the mistakes."""

    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    examples: dict[tuple[str, str], list[Passage]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def add(self, gold: str, predicted: str, sentence: Sentence, start: int, end: int) -> None:
        """Count one meeting of two labels, over the words from `start` up to `end`."""
        self.counts[gold, predicted] += 1
        if gold != predicted and len(self.examples[gold, predicted]) < _MAX_EXAMPLES:
            self.examples[gold, predicted].append(Passage(sentence, start, end))

    def mistakes(self) -> list[tuple[str, str, int]]:
        """(gold, predicted, count), commonest first."""
        return [(gold, found, n) for (gold, found), n in self.counts.most_common() if gold != found]

    def per_label(self) -> dict[str, PRFScore]:
        """The precision and recall of each label, commonest first."""
        scores: defaultdict[str, PRFScore] = defaultdict(PRFScore)
        for (gold, predicted), count in self.counts.items():
            if gold == predicted:
                scores[gold].tp += count
            else:
                scores[gold].fn += count
                scores[predicted].fp += count
        scores.pop(NO_LABEL, None)
        return dict(sorted(scores.items(), key=lambda item: (-item[1].tp - item[1].fn, item[0])))


@dataclass
class Evaluation:
    """`scores` has spaCy's key names where spaCy has the measure, and fractions for values."""

    scores: dict[str, Any]
    tags: Confusions = field(default_factory=Confusions)
    ents: Confusions = field(default_factory=Confusions)
    missed_words: list[Passage] = field(default_factory=list)  # those not found in the raw text


def evaluate(
    nlp: Language,
    sentences: Sequence[Sentence],
    *,
    knows: IsKnown | None = None,
    progress: Progress = iter,
) -> Evaluation:
    """Score a pipeline on the gold words and, where the corpus has its text, from raw text.

    Args:
        nlp: Any spaCy pipeline.
        sentences: The gold annotation.
        knows: Whether the training corpus had a word. By default the pipeline is asked.
        progress: Wraps each pass over the sentences, to show a progress bar.

    Returns:
        The scores of the layers that both sides have, and the mistakes behind them.

    Raises:
        ValueError: The pipeline and the corpus have no layer in common.
    """
    n_words = sum(len(sentence.words) for sentence in sentences)
    result = Evaluation({"sentences": len(sentences), "words": n_words})
    tags = None
    if nlp.pipe_names:
        docs = [sentence.to_plain_doc(nlp.vocab) for sentence in sentences]
        start = time.perf_counter()
        docs = list(nlp.pipe(doc for _, doc in zip(progress(sentences), docs, strict=True)))
        result.scores["speed"] = n_words / (time.perf_counter() - start)
        pairs = [
            (gold, _on_gold_words(doc, gold)) for gold, doc in zip(sentences, docs, strict=True)
        ]
        tags = _comparable_tags(pairs)
        if tags:
            _score_tags(result, pairs, tags, knows or _known_to_components(nlp))
        _score_morphology(result, pairs)
        _score_entities(result, pairs)
    if written := with_text(sentences):
        if isinstance(nlp.tokenizer, Segmenter):
            knows = knows or nlp.tokenizer.knows
        _score_raw_text(result, nlp, written, tags, knows, progress)
    if not result.scores.keys() & {"tag_acc", "pos_acc", "ents_f", "token_f"}:
        raise ValueError(
            "Nothing to score: the pipeline sets none of the annotations that the corpus has "
            f"({', '.join(name for name in _LAYERS if any(s.has(name) for s in sentences))})."
        )
    return result


Pairs = list[tuple[Sentence, Sentence]]  # gold and predicted


class _TagLayers(NamedTuple):
    """The layers that hold the tags to compare."""

    gold: str
    predicted: str


def _known_to_components(nlp: Language) -> IsKnown | None:
    """Ask the last tagger, whose tags are the ones that stand."""
    names = [n for n in able_to(nlp, Ability.KNOW_WORDS) if "tag" in traits_of(nlp, n).writes]
    return nlp.get_pipe(names[-1]).knows if names else None  # type: ignore[attr-defined]


def _on_gold_words(doc: Doc, gold: Sentence) -> Sentence:
    layers = read_layers(doc, _LAYERS)
    if len(doc) != len(gold.words):  # a component merged or split words: go by where each starts
        starts = {start: i for i, (start, _) in enumerate(word_spans(t.text for t in doc))}
        found = [starts.get(start) for start, _ in word_spans(gold.words)]
        for name, values in layers.items():
            layers[name] = []
            for i in found:
                inside = "".join(layers[name][-1:]).replace("B-", "I-", 1) if name == "ent" else ""
                layers[name].append(inside if i is None else values[i])
    return Sentence(gold.words, layers, gold.file, gold.lines)


def _labels(sentences: Iterable[Sentence], layer: str) -> set[str]:
    return {label for sentence in sentences for label in sentence.layer(layer)} - {""}


def _comparable_tags(pairs: Pairs) -> _TagLayers | None:
    """XPOS against XPOS where both sides have it, and otherwise UPOS against UPOS."""
    sides = []
    for sentences in zip(*pairs, strict=True):
        tags = _labels(sentences, "tag")
        are_upos = bool(tags) and tags <= UPOS.keys()
        upos = "tag" if are_upos else "pos" if _labels(sentences, "pos") else None
        sides.append((bool(tags), are_upos, upos))
    (gold_tags, gold_are_upos, gold_upos), (found_tags, found_are_upos, found_upos) = sides
    if gold_upos and found_upos and (gold_are_upos or found_are_upos or not found_tags):
        return _TagLayers(gold_upos, found_upos)
    return _TagLayers("tag", "tag") if gold_tags and found_tags else None


def _accuracy(pairs: Pairs, layer: str) -> float | None:
    """Words with no gold label do not count, except that having no features is a label."""
    if not any(gold.has(layer) for gold, _ in pairs) or not any(p.has(layer) for _, p in pairs):
        return None
    hits = [
        sorted(a.split("|")) == sorted(b.split("|"))
        for gold, predicted in pairs
        if layer in gold.layers
        for a, b in zip(gold.layers[layer], predicted.layer(layer), strict=True)
        if a or layer == "morph"
    ]
    return _mean(hits)


def _mean(hits: Sequence[bool]) -> float | None:
    return sum(hits) / len(hits) if hits else None


def _score_tags(result: Evaluation, pairs: Pairs, tags: _TagLayers, knows: IsKnown | None) -> None:
    known: list[bool] = []
    unknown: list[bool] = []
    whole: list[bool] = []
    for gold, predicted in pairs:
        hits = []
        rows = zip(gold.words, gold.layer(tags.gold), predicted.layer(tags.predicted), strict=True)
        for i, (word, gold_tag, predicted_tag) in enumerate(rows):
            if not is_placeholder(gold_tag, word):
                result.tags.add(gold_tag, predicted_tag, gold, i, i + 1)
                hits.append(gold_tag == predicted_tag)
                (known if knows is None or knows(word) else unknown).append(hits[-1])
        if hits:
            whole.append(all(hits))
    result.scores |= {
        "tag_acc": _mean(known + unknown) if tags.predicted == "tag" else None,
        "pos_acc": _accuracy(pairs, "pos") if tags.predicted == "tag" else _mean(known + unknown),
        "tagged_words": len(known) + len(unknown),
        "unknown_words": len(unknown) if knows else None,
        "known_acc": _mean(known) if knows else None,
        "unknown_acc": _mean(unknown),
        "sentence_acc": _mean(whole),
        "tag_per_type": _per_type(result.tags),
        "confusions": [
            {"gold": gold, "predicted": predicted, "count": count}
            for gold, predicted, count in result.tags.mistakes()[:_MAX_CONFUSIONS]
        ],
    }


def _score_morphology(result: Evaluation, pairs: Pairs) -> None:
    if (accuracy := _accuracy(pairs, "morph")) is not None:
        result.scores["morph_acc"] = accuracy


def _score_entities(result: Evaluation, pairs: Pairs) -> None:
    if not all(any(sentence.has("ent") for sentence in side) for side in zip(*pairs, strict=True)):
        return
    for gold, predicted in pairs:
        labels = gold.layer("ent")
        wanted = {(start, end): kind for start, end, kind in entities.spans(labels)}
        found = {(start, end): kind for start, end, kind in entities.spans(predicted.layer("ent"))}
        for start, end in sorted(wanted.keys() | found.keys()):
            if all(
                labels[start:end]
            ):  # over unannotated words, an entity is neither right nor wrong
                kinds = wanted.get((start, end), NO_LABEL), found.get((start, end), NO_LABEL)
                result.ents.add(*kinds, gold, start, end)
    total = sum(result.ents.per_label().values(), PRFScore())
    result.scores |= _prf("ents_", total) | {"ents_per_type": _per_type(result.ents)}


def _prf(prefix: str, score: PRFScore) -> dict[str, float]:
    return {f"{prefix}p": score.precision, f"{prefix}r": score.recall, f"{prefix}f": score.fscore}


def _per_type(confusions: Confusions) -> dict[str, dict[str, float]]:
    scores = confusions.per_label()
    return {label: _prf("", s) | {"support": s.tp + s.fn} for label, s in scores.items()}


def _score_raw_text(
    result: Evaluation,
    nlp: Language,
    sentences: Sequence[Sentence],
    tags: _TagLayers | None,
    knows: IsKnown | None,
    progress: Progress,
) -> None:
    """A tag or an entity is right only where its word boundaries are."""
    words, tagged, ents = PRFScore(), PRFScore(), PRFScore()
    unknown_found = []
    start = time.perf_counter()
    docs = list(nlp.pipe(sentence.text or "" for sentence in progress(sentences)))
    result.scores.setdefault("speed", sum(map(len, docs)) / (time.perf_counter() - start))
    for gold, doc in zip(sentences, docs, strict=True):
        [predicted] = sentences_of(doc, gold.file, 0, _LAYERS, split=False)
        gold_spans, spans = word_spans(gold.words), word_spans(predicted.words)
        found = set(spans)
        words.score_set(found, set(gold_spans))
        for i, (word, span) in enumerate(zip(gold.words, gold_spans, strict=True)):
            if span not in found:
                result.missed_words.append(Passage(gold, i, i + 1))
            if knows and not knows(word):
                unknown_found.append(span in found)
        if tags:
            wanted = dict(zip(gold_spans, gold.layer(tags.gold), strict=True))
            given = zip(spans, predicted.layer(tags.predicted), strict=True)
            tagged.score_set(
                {(span, tag) for span, tag in given if wanted.get(span) != ""},
                {(span, tag) for span, tag in wanted.items() if tag},
            )
        if all(gold.layer("ent")):
            ents.score_set(set(_located(predicted, spans)), set(_located(gold, gold_spans)))
    result.scores |= _prf("token_", words) | {"token_unknown_r": _mean(unknown_found)}
    if tags:
        result.scores |= _prf("raw_tag_", tagged)
    if "ents_f" in result.scores:
        result.scores |= _prf("raw_ents_", ents)


def _located(sentence: Sentence, spans: list[tuple[int, int]]) -> Iterator[tuple[int, int, str]]:
    for start, end, kind in entities.spans(sentence.layer("ent")):
        yield spans[start][0], spans[end - 1][1], kind
