"""Score any spaCy pipeline against a corpus: on the gold words, and from raw text."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc

from ...core.reporting import progress
from ...docio.tagset import is_placeholder
from ...formats import LAYERS, SPAN_LAYERS, Sentence, are_upos, entities, read_annotations
from ...formats.gold_chunks import with_chunks
from ...pipeline.tokenizers.segmenter import Segmenter
from ...pipeline.traits import KnowsWords, traits_of, writers_of
from ..lemma_marks import without_lemma_marks
from ..written_text import Span, as_written, in_corpus_words, with_text, word_spans
from .mistakes import KINDS, Confusions, Passage, entity_mistakes
from .paragraphs import join_paragraphs
from .report import Evaluation
from .ud_scores import ud_scores

IsKnown = Callable[[str], bool]
Pairs = list[tuple[Sentence, Sentence]]  # gold and predicted
TagLayers = tuple[str, str]  # the gold layer and the predicted one that hold the tags to compare

_MAX_CONFUSIONS = 20
_PARSER_CHARACTERS = 100_000  # the longest paragraph to give a component that limits length
_MAIN_SCORES = {"tag_acc", "pos_acc", "morph_acc", "lemma_acc", "ents_f", "sents_f", "token_f"}
_MAIN_SCORES |= {"chunks_f"}


def score(nlp: Language, sentences: Sequence[Sentence], knows: IsKnown | None = None) -> Evaluation:
    """Score a pipeline on the gold words and, where the corpus has its text, from raw text.

    `knows` says whether the training corpus had a word. By default the pipeline is asked. It is a
    ValueError if the pipeline and the corpus have no layer in common.
    """
    sentences = without_lemma_marks(nlp, sentences)
    n_words = sum(len(sentence.words) for sentence in sentences)
    result = Evaluation({"sentences": len(sentences), "words": n_words, "scored_words": {}})
    traits = [traits_of(nlp, name) for name in nlp.pipe_names]
    if any("chunk" in each.writes for each in traits):
        sentences = with_chunks(sentences, nlp.lang)
    is_limited = any(each.limits_length for each in traits)
    limit = min(nlp.max_length, _PARSER_CHARACTERS) if is_limited else nlp.max_length

    def run(gold: Sequence[Sentence], inputs: Sequence[Doc | str]) -> Pairs:
        start = time.perf_counter()
        docs = list(nlp.pipe(progress(inputs, "Scoring", "texts")))
        result.setdefault("speed", sum(map(len, docs)) / (time.perf_counter() - start))
        predicted = read_annotations(docs, [(sentence.file, 0) for sentence in gold])
        return list(zip(gold, predicted, strict=True))

    tags = None
    if traits:
        pairs = run(sentences, [sentence.to_plain_doc(nlp.vocab) for sentence in sentences])
        pairs = [(gold, _on_gold_words(predicted, gold)) for gold, predicted in pairs]
        if tags := _comparable_tags(pairs):
            _score_tags(result, pairs, tags, knows or _tagger_knows(nlp))
        for layer in ("morph", "lemma"):
            _score_layer(result, pairs, layer)
        _score_entities(result, pairs)
        _score_chunks(result, pairs)
    if any("sent" in each.writes for each in traits) and all(s.is_single for s in sentences):
        paragraphs = list(join_paragraphs(sentences, limit))
        pairs = run(paragraphs, [paragraph.to_plain_doc(nlp.vocab) for paragraph in paragraphs])
        # The pipeline was given the words, so it is scored on those and not on the tokens.
        pairs = [(replace(gold, multiwords=[]), predicted) for gold, predicted in pairs]
        result |= _prf("sents_", ud_scores(pairs, {})["Sentences"])
    if written := with_text(sentences):
        paragraphs = list(join_paragraphs(written, limit))
        pairs = run(paragraphs, [paragraph.text or "" for paragraph in paragraphs])
        found = in_corpus_words(nlp, (predicted for _, predicted in pairs))
        pairs = list(zip(paragraphs, found, strict=True))
        segmenter_knows = nlp.tokenizer.knows if isinstance(nlp.tokenizer, Segmenter) else None
        _score_tokens(result, pairs, tags, knows or segmenter_knows)
        result["ud"] = {name: _prf("", prf) for name, prf in _ud_scores(pairs).items()}
    if not result.keys() & _MAIN_SCORES:
        raise ValueError(
            "Nothing to score: the pipeline sets none of the annotations that the corpus has "
            f"({', '.join(name for name in LAYERS if any(s.has(name) for s in sentences))})."
        )
    return result


def _tagger_knows(nlp: Language) -> IsKnown | None:
    """The vocabulary of the last tagger, whose tags are the ones scored."""
    taggers = [nlp.get_pipe(name) for name in writers_of(nlp, "tag")]
    return taggers[-1].knows if taggers and isinstance(taggers[-1], KnowsWords) else None


def _mean(hits: Sequence[bool]) -> float | None:
    return sum(hits) / len(hits) if hits else None


def _prf(prefix: str, prf: PRFScore) -> dict[str, float]:
    return {f"{prefix}p": prf.precision, f"{prefix}r": prf.recall, f"{prefix}f": prf.fscore}


def _per_type(confusions: Confusions) -> dict[str, dict[str, float]]:
    scores = confusions.per_label()
    return {label: _prf("", s) | {"support": s.tp + s.fn} for label, s in scores.items()}


def _both_have(pairs: Pairs, layer: str) -> bool:
    return all(any(sentence.has(layer) for sentence in side) for side in zip(*pairs, strict=True))


def _tag_columns(sentences: Sequence[Sentence]) -> tuple[str | None, str | None]:
    """The layers that hold XPOS and UPOS, if any do. The tags may be either."""
    tags = {tag for sentence in sentences for tag in sentence.layer("tag")} - {""}
    if are_upos(tags):
        return None, "tag"
    return "tag" if tags else None, "pos" if any(s.has("pos") for s in sentences) else None


def _comparable_tags(pairs: Pairs) -> TagLayers | None:
    """XPOS against XPOS where both sides have it, and otherwise UPOS against UPOS."""
    gold, predicted = map(_tag_columns, zip(*pairs, strict=True))
    for gold_layer, predicted_layer in zip(gold, predicted, strict=True):
        if gold_layer and predicted_layer:
            return gold_layer, predicted_layer
    return ("tag", "tag") if _both_have(pairs, "tag") else None


# On the gold words


def _on_gold_words(predicted: Sentence, gold: Sentence) -> Sentence:
    """If a component merged or split words, go by where each starts."""
    if len(predicted.words) == len(gold.words):
        return predicted
    starts = {start: i for i, (start, _) in enumerate(word_spans(predicted.words))}
    found = [starts.get(start) for start, _ in word_spans(gold.words)]
    layers: dict[str, list[str]] = {name: [] for name in predicted.layers}
    for name, values in layers.items():
        for i in found:
            inside = "".join(values[-1:]).replace("B-", "I-", 1) if name in SPAN_LAYERS else ""
            values.append(inside if i is None else predicted.layers[name][i])
    return Sentence(gold.words, layers, gold.file, gold.lines)


def _record_accuracy(result: Evaluation, key: str, hits: Sequence[bool]) -> None:
    result[key] = _mean(hits)
    result["scored_words"][key] = len(hits)


def _score_layer(result: Evaluation, pairs: Pairs, layer: str) -> None:
    """Words with no gold label do not count, except that having no features is a label."""
    if _both_have(pairs, layer):
        hits = [
            a == b or (layer == "morph" and sorted(a.split("|")) == sorted(b.split("|")))
            for gold, predicted in pairs
            if layer in gold.layers
            for a, b in zip(gold.layers[layer], predicted.layer(layer), strict=True)
            if a or layer == "morph"
        ]
        _record_accuracy(result, f"{layer}_acc", hits)


def _score_tags(result: Evaluation, pairs: Pairs, tags: TagLayers, knows: IsKnown | None) -> None:
    gold_layer, predicted_layer = tags
    known: list[bool] = []
    unknown: list[bool] = []
    whole: list[bool] = []
    for gold, predicted in pairs:
        hits, found = [], predicted.layer(predicted_layer)
        rows = zip(gold.words, gold.layer(gold_layer), found, strict=True)
        for i, (word, gold_tag, predicted_tag) in enumerate(rows):
            if not is_placeholder(gold_tag, word):
                result.tags.add(gold_tag, predicted_tag, gold, i, i + 1)
                hits.append(gold_tag == predicted_tag)
                (known if knows is None or knows(word) else unknown).append(hits[-1])
        if hits:
            whole.append(all(hits))
    result |= {"tag_acc": None, "pos_acc": None}
    _record_accuracy(result, f"{predicted_layer}_acc", known + unknown)
    if predicted_layer == "tag":
        _score_layer(result, pairs, "pos")
    result |= {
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


def _score_entities(result: Evaluation, pairs: Pairs) -> None:
    if not _both_have(pairs, "ent"):
        return
    mistakes = []
    for gold, predicted in pairs:
        labels = gold.layer("ent")
        wanted = entities.spans(labels)
        # Over unannotated words, an entity is neither right nor wrong.
        found = {e for e in entities.spans(predicted.layer("ent")) if all(labels[e[0] : e[1]])}
        result.ents.counts.update((entity[2], entity[2]) for entity in wanted if entity in found)
        mistakes += entity_mistakes(gold, wanted, found)
    for mistake in mistakes:
        result.ents.add_mistake(mistake)
    kinds = Counter(mistake.kind for mistake in mistakes)
    result |= _prf("ents_", sum(result.ents.per_label().values(), PRFScore())) | {
        "ents_per_type": _per_type(result.ents),
        "ents_mistake_counts": {kind: kinds[kind] for kind in KINDS},
        "ents_mistakes": [
            {
                "kind": mistake.kind,
                "file": mistake.sentence.file,
                "line": mistake.sentence.lines[mistake.passage.start],
                "gold": mistake.describe(mistake.right),
                "predicted": mistake.describe(mistake.wrong),
            }
            for mistake in mistakes
        ],
    }


def _score_chunks(result: Evaluation, pairs: Pairs) -> None:
    if _both_have(pairs, "chunk"):
        chunks = PRFScore()
        for pair in (pair for pair in pairs if pair[0].has("chunk")):
            gold, found = (set(entities.spans(sentence.layer("chunk"))) for sentence in pair)
            chunks.score_set(found, gold)
        result |= _prf("chunks_", chunks)


# From raw text


def _ud_scores(pairs: Pairs) -> dict[str, PRFScore]:
    """Those of UD's measures that the pipeline predicts and that most of the corpus has."""
    gold, predicted = zip(*pairs, strict=True)
    xpos, upos = zip(_tag_columns(gold), _tag_columns(predicted), strict=True)
    candidates = {"UPOS": upos, "XPOS": xpos, "UFeats": ("morph",) * 2, "Lemmas": ("lemma",) * 2}
    if all(sentence.heads is not None for sentence in gold):
        candidates |= dict.fromkeys(("UAS", "LAS"), ("dep", "dep"))
    layers = {
        name: (gold_layer, predicted_layer)
        for name, (gold_layer, predicted_layer) in candidates.items()
        if gold_layer and predicted_layer
        if _is_mostly_annotated(gold, gold_layer) and any(s.has(predicted_layer) for s in predicted)
    }
    scores = ud_scores(pairs, layers)
    if any(sentence.sentence_starts is None for sentence in (*gold, *predicted)):
        del scores["Sentences"]
    return scores


def _is_mostly_annotated(sentences: Sequence[Sentence], layer: str) -> bool:
    """UD's measures count every word, so they say nothing of a layer that few words have."""
    if layer == "morph":  # many words have no features
        return any(sentence.has(layer) for sentence in sentences)
    values = [value for sentence in sentences for value in sentence.layer(layer)]
    return 2 * values.count("") <= len(values)


def _score_tokens(
    result: Evaluation, pairs: Pairs, tags: TagLayers | None, knows: IsKnown | None
) -> None:
    """Score spaCy's tokens. A tag or an entity is right only where its boundaries are."""
    words, tagged, ents = PRFScore(), PRFScore(), PRFScore()
    unknown_found = []
    for gold, predicted in (map(as_written, pair) for pair in pairs):
        gold_spans, spans = word_spans(gold.words), word_spans(predicted.words)
        found = set(spans)
        words.score_set(found, set(gold_spans))
        for i, (word, span) in enumerate(zip(gold.words, gold_spans, strict=True)):
            if span not in found:
                result.missed_words.append(Passage(gold, i, i + 1))
            if knows and not knows(word):
                unknown_found.append(span in found)
        if tags:
            wanted = dict(zip(gold_spans, gold.layer(tags[0]), strict=True))
            given = zip(spans, predicted.layer(tags[1]), strict=True)
            tagged.score_set(
                {(span, tag) for span, tag in given if wanted.get(span) != ""},
                {(span, tag) for span, tag in wanted.items() if tag},
            )
        if "ents_f" in result:
            labelled = zip(gold_spans, gold.layer("ent"), strict=True)
            unknown = {i for span, label in labelled if not label for i in range(*span)}
            located = _located(predicted, spans)
            judged = {entity for entity in located if unknown.isdisjoint(range(*entity[:2]))}
            ents.score_set(judged, set(_located(gold, gold_spans)))
    result |= _prf("token_", words) | {"token_unknown_r": _mean(unknown_found)}
    if tags:
        result |= _prf("raw_tag_", tagged)
    if "ents_f" in result:
        result |= _prf("raw_ents_", ents)


def _located(sentence: Sentence, spans: list[Span]) -> Iterator[tuple[int, int, str]]:
    for start, end, kind in entities.spans(sentence.layer("ent")):
        yield spans[start][0], spans[end - 1][1], kind
