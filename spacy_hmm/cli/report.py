"""An evaluation as text and as a web page."""

import math
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2
from rich.cells import cell_len

from ..workflows.evaluation import NO_LABEL, Confusions, Evaluation, Passage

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
    """Headings, with rows of a name and a value, for whichever scores there are."""
    tags = "tag" if scores.get("tag_acc") is not None else "UPOS"
    unknown = scores.get("unknown_words")
    gold = {
        "tag_acc": "Tag accuracy",
        "pos_acc": "UPOS accuracy",
        "morph_acc": "Features accuracy",
        "known_acc": f"Known words, {tags} accuracy",
        "unknown_acc": f"Unknown words ({unknown or 0:,}), {tags} accuracy",
        "sentence_acc": f"Whole sentences, {tags} accuracy",
        "ents_p": "Entity precision",
        "ents_r": "Entity recall",
        "ents_f": "Entity F1",
    }
    raw = {
        "token_p": "Word precision",
        "token_r": "Word recall",
        "token_f": "Word F1",
        "token_unknown_r": "Recall of unknown words",
        "raw_tag_f": "Tag F1",
        "raw_ents_f": "Entity F1",
    }
    size = f"{scores['words']:,} words in {scores['sentences']:,} sentences"
    sections = {
        heading: [
            [name, _percent(scores[key])]
            for key, name in names.items()
            if scores.get(key) is not None
        ]
        for heading, names in ((f"Given the gold words ({size})", gold), ("From raw text", raw))
    }
    sections = {heading: rows for heading, rows in sections.items() if rows}
    next(iter(sections.values())).append(["Words per second", f"{scores['speed']:,.0f}"])
    return sections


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
    return {title: confusions for title, confusions in kinds.items() if confusions.counts}


def _align(rows: Table, left: int = 1) -> str:
    """A table as text, with the first `left` columns flush left and the rest flush right."""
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
    return "\n\n".join(f"{heading}\n{_align(rows)}" for heading, rows in sections)


def to_text(result: Evaluation) -> str:
    """The overall scores, those of each label, and the commonest confusions."""
    parts = [summary(result)]
    for title, confusions in _confusions_by_title(result).items():
        parts.append(f"By {title.lower()}\n{_align(_per_label(title, confusions))}")
        if mistakes := confusions.mistakes()[:_LISTED_CONFUSIONS]:
            rows = [
                [_label_name(gold), _label_name(found), f"{n:,}"] for gold, found, n in mistakes
            ]
            table = _align([["Gold", "Predicted", "Count"], *rows], left=2)
            parts.append(f"Commonest {title.lower()} confusions\n{table}")
    return "\n\n".join(parts)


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
    return environment.from_string(template).render(
        title=title,
        sections=_sections(result.scores),
        labelled=_confusions_by_title(result),
        missed_words=result.missed_words,
        max_listed=_MAX_LISTED,
        heat_map=_heat_map,
        per_label=_per_label,
        in_context=in_context,
        name=_label_name,
    )
