"""An evaluation as text and as a web page."""

import math
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2
from rich.cells import cell_len

from ..core.printable import printable
from ..formats import Sentence
from ..workflows.evaluate.evaluation import Evaluation
from ..workflows.evaluate.mistakes import NO_LABEL, Confusions, Entity, Passage

Table = list[list[str]]

_CONTEXT_WORDS = 6
_HEAT_MAP_LABELS = 50
_LISTED_CONFUSIONS = 10
_MAX_LISTED = 500  # the confusions, and the missed words, that the page gives examples of


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}"


def _label_name(label: str) -> str:
    return "(none)" if label == NO_LABEL else label


def _sections(scores: dict[str, Any]) -> dict[str, Table]:
    """Headings with their tables, for whichever scores there are."""
    size = f"{scores['words']:,} words in {scores['sentences']:,} sentences"
    given, raw = _gold_word_rows(scores), _raw_text_rows(scores)
    speed = ["Words per second", f"{scores['speed']:,.0f}"]
    if given:
        given.append(speed)
    else:
        raw.append([speed[0], "", "", speed[1]])
    sections = {f"Given the gold words ({size})": given, "From raw text": raw}
    return {heading: rows for heading, rows in sections.items() if rows}


def _has_mostly_tags(scores: dict[str, Any]) -> bool:
    return 2 * scores.get("tagged_words", 0) >= scores["words"]


def _gold_word_rows(scores: dict[str, Any]) -> Table:
    layers = {"tag_acc": "Tag", "pos_acc": "UPOS", "morph_acc": "Features", "lemma_acc": "Lemma"}
    rows = [
        _accuracy_row(name, key, scores)
        for key, name in layers.items()
        if scores.get(key) is not None
    ]
    names = {}
    if _has_mostly_tags(scores):
        tags = "tag" if scores["tag_acc"] is not None else "UPOS"
        names = {
            "known_acc": f"Known words, {tags} accuracy",
            "unknown_acc": f"Unknown words ({scores['unknown_words'] or 0:,}), {tags} accuracy",
            "sentence_acc": f"Whole sentences, {tags} accuracy",
        }
    names |= {
        "sents_f": "Sentence F1, given the paragraphs",
        "ents_p": "Entity precision",
        "ents_r": "Entity recall",
        "ents_f": "Entity F1",
    }
    return rows + [[n, _percent(scores[k])] for k, n in names.items() if scores.get(k) is not None]


def _accuracy_row(layer: str, key: str, scores: dict[str, Any]) -> list[str]:
    """A layer that few words have gets counts, as a percentage would seem to be of them all."""
    scored, words = scores["scored_words"][key], scores["words"]
    if scored == words:
        return [f"{layer} accuracy", _percent(scores[key])]
    name = f"{layer} accuracy, on the {scored:,} words annotated"
    if 2 * scored >= words:
        return [name, _percent(scores[key])]
    return [name, f"{round(scores[key] * scored):,} of {scored:,}"]


def _raw_text_rows(scores: dict[str, Any]) -> Table:
    """Under the names that UD's scorer gives them."""
    if "ud" not in scores:
        return []
    rows = [["", "Precision", "Recall", "F1"]]
    rows += [[name, *map(_percent, score.values())] for name, score in scores["ud"].items()]
    if "raw_ents_f" in scores:
        rows.append(["Entities", *(_percent(scores[f"raw_ents_{key}"]) for key in "prf")])
    if scores["token_unknown_r"] is not None:
        rows.append(["Unknown words", "", _percent(scores["token_unknown_r"]), ""])
    return rows


def _per_label(title: str, confusions: Confusions) -> Table:
    rows = [
        [
            label,
            *map(_percent, (score.precision, score.recall, score.fscore)),
            f"{score.tp + score.fn:,}",
        ]
        for label, score in confusions.per_label().items()
    ]
    return [[title, "Precision", "Recall", "F1", "Gold"], *rows]


def _confusions_by_title(result: Evaluation) -> dict[str, Confusions]:
    kinds = {"Tag": result.tags, "Entity": result.ents}
    if not (_has_mostly_tags(result.scores) or result.tags.mistakes()):
        del kinds["Tag"]  # its table would be all hundreds, for a few words
    return {title: confusions for title, confusions in kinds.items() if confusions.per_label()}


def align(rows: Table, left: int = 1) -> str:
    """A table as text, with the first `left` columns flush left and the rest flush right."""
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [" " * (width - cell_len(cell)) for width, cell in zip(widths, row, strict=True)]
        cells = [cell + gaps[i] if i < left else gaps[i] + cell for i, cell in enumerate(row)]
        lines.append(f"  {'  '.join(cells)}".rstrip())
    return "\n".join(lines)


def summary(result: Evaluation) -> str:
    """The overall scores, as text."""
    sections = _sections(result.scores).items()
    return "\n\n".join(f"{heading}\n{align(rows)}" for heading, rows in sections)


def to_text(result: Evaluation) -> str:
    """The overall scores, those of each label, and the commonest confusions."""
    parts = [summary(result)]
    for title, confusions in _confusions_by_title(result).items():
        parts.append(f"By {title.lower()}\n{align(_per_label(title, confusions))}")
        if mistakes := confusions.mistakes()[:_LISTED_CONFUSIONS]:
            rows = [
                [_label_name(gold), _label_name(found), f"{n:,}"] for gold, found, n in mistakes
            ]
            table = align([["Gold", "Predicted", "Count"], *rows], left=2)
            parts.append(f"Commonest {title.lower()} confusions\n{table}")
    if counts := result.scores.get("ents_mistake_counts"):
        rows = [[kind.capitalize(), f"{n:,}"] for kind, n in counts.items()]
        parts.append(f"Entity mistakes\n{align(rows)}")
    if boundaries := result.ents.wrong_boundaries:
        rows = [
            [
                place_of(m.passage),
                spell_entities(m.sentence, m.right),
                spell_entities(m.sentence, m.wrong),
            ]
            for m in boundaries[:_LISTED_CONFUSIONS]
        ]
        which = f" (the first {len(rows)})" if len(rows) < len(boundaries) else ""
        parts.append(
            f"Wrong boundaries{which}\n{align([['Place', 'Gold', 'Predicted'], *rows], left=3)}"
        )
    return "\n\n".join(parts)


def place_of(passage: Passage) -> str:
    """Its file and line, as editors take them."""
    return f"{passage.sentence.file}:{passage.sentence.lines[passage.start]}"


def spell_entities(sentence: Sentence, entities: list[Entity]) -> str:
    """Such as "[New York] LOC"."""
    spelt = (f"[{' '.join(sentence.words[start:end])}] {label}" for start, end, label in entities)
    return ", ".join(spelt) or _label_name(NO_LABEL)


def in_context(passage: Passage) -> tuple[str, str, str]:
    """The text before, in and after a passage."""
    words, start, end = passage.sentence.words, passage.start, passage.end
    before = words[max(start - _CONTEXT_WORDS, 0) : start]
    return " ".join(before), " ".join(words[start:end]), " ".join(words[end : end + _CONTEXT_WORDS])


def _heat_map(confusions: Confusions) -> dict[str, Any]:
    """Of a large label set, the labels that take part in the most mistakes."""
    labels: Sequence[str] = list(confusions.per_label())
    mistakes = confusions.mistakes()
    total = len(labels)
    involved: Counter[str] = Counter()
    for gold, predicted, count in mistakes:
        involved.update({gold: count, predicted: count})
    if total > _HEAT_MAP_LABELS:
        labels = sorted(labels, key=lambda label: -involved[label])[:_HEAT_MAP_LABELS]
    labels = sorted(set(labels) | ({NO_LABEL} & involved.keys()))
    shown = sum(count for gold, predicted, count in mistakes if {gold, predicted} <= set(labels))
    most = max((count for *_, count in mistakes), default=1)
    return {
        "labels": labels,
        "total": total,
        "is_whole": total <= _HEAT_MAP_LABELS,
        "share": shown / max(sum(count for *_, count in mistakes), 1),
        "heat": {(a, b): math.log(1 + count, 1 + most) for a, b, count in mistakes},
        "rank": {(a, b): rank for rank, (a, b, _) in enumerate(mistakes[:_MAX_LISTED])},
    }


def to_html(result: Evaluation, title: str) -> str:
    """A page that needs no script and no network, with the mistakes in context."""
    template = files(__package__).joinpath("report.html").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = environment.from_string(template).render(
        title=title,
        sections=_sections(result.scores),
        labelled=_confusions_by_title(result),
        missed_words=result.missed_words,
        max_listed=_MAX_LISTED,
        heat_map=_heat_map,
        per_label=_per_label,
        in_context=in_context,
        spell_entities=spell_entities,
        name=_label_name,
    )
    return printable(page, keep="\n")
