"""An evaluation, and how it reads as text, in a notebook and as a web page."""

import math
from collections import Counter
from html import escape
from importlib.resources import files
from typing import Any

from ...core.printable import printable
from ..tables import Table
from .mistakes import NO_LABEL, Confusions, Passage, spell_entities

Rows = list[list[str]]

_HEAT_MAP_LABELS = 50
_LISTED_CONFUSIONS = 10
_MAX_LISTED = 500  # the confusions, and the missed words, that the page gives examples of


class Evaluation(dict[str, Any]):
    """The scores that `evaluate` found, under the keys of `spacy-hmm evaluate --json`.

    It prints as a report, with the scores of each label and the commonest confusions.
    """

    def __init__(self, scores: dict[str, Any]) -> None:
        super().__init__(scores)
        self.tags, self.ents = Confusions(), Confusions()
        self.missed_words: list[Passage] = []  # those not found in the raw text

    def __repr__(self) -> str:
        return _as_text(_overall(self) | _details(self))

    def _repr_html_(self) -> str:
        tables = (_overall(self) | _details(self)).items()
        return "".join(f"<h4>{escape(heading)}</h4>{table.to_html()}" for heading, table in tables)

    def to_html(self, title: str = "Evaluation") -> str:
        """Return a web page with the mistakes in context. It needs no script and no network."""
        import jinja2

        template = files(__package__).joinpath("report.html").read_text("utf-8")
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        page = environment.from_string(template).render(
            title=title,
            sections=_overall(self),
            labelled=_confusions_by_title(self),
            missed_words=self.missed_words,
            max_listed=_MAX_LISTED,
            heat_map=_heat_map,
            per_label=_per_label,
            spell_entities=spell_entities,
            name=_label_name,
        )
        return printable(page, keep="\n")


def performance(result: Evaluation) -> dict[str, Any]:
    """The overall scores, for a pipeline's meta. They quote no text, and are the same each time."""
    left_out = ("speed", "confusions", "ents_mistakes", "tag_per_type")
    return {key: value for key, value in result.items() if key not in left_out}


def summary(scores: dict[str, Any]) -> str:
    """The overall scores, as text."""
    return _as_text(_overall(scores))


def _as_text(tables: dict[str, Table]) -> str:
    return "\n\n".join(f"{heading}\n{table}" for heading, table in tables.items())


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}"


def _label_name(label: str) -> str:
    return "(none)" if label == NO_LABEL else label


def _overall(scores: dict[str, Any]) -> dict[str, Table]:
    """Headings with their tables, for whichever scores there are."""
    size = f"{scores['words']:,} words in {scores['sentences']:,} sentences"
    given, raw = _gold_word_rows(scores), _raw_text_rows(scores)
    if "speed" in scores:
        rows = given or raw
        gap = [""] * (len(rows[0]) - 2)
        rows.append(["Words per second", *gap, f"{scores['speed']:,.0f}"])
    sections = {f"Given the gold words ({size})": given, "From raw text": raw}
    return {heading: Table(rows) for heading, rows in sections.items() if rows}


def _has_mostly_tags(scores: dict[str, Any]) -> bool:
    return 2 * scores.get("tagged_words", 0) >= scores["words"]


def _gold_word_rows(scores: dict[str, Any]) -> Rows:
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
        "chunks_p": "Noun chunk precision",
        "chunks_r": "Noun chunk recall",
        "chunks_f": "Noun chunk F1",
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


def _raw_text_rows(scores: dict[str, Any]) -> Rows:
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


def _per_label(title: str, confusions: Confusions) -> Rows:
    rows = [[title, "Precision", "Recall", "F1", "Gold"]]
    for label, score in confusions.per_label().items():
        shares = score.precision, score.recall, score.fscore
        rows.append([label, *map(_percent, shares), f"{score.tp + score.fn:,}"])
    return rows


def _confusions_by_title(result: Evaluation) -> dict[str, Confusions]:
    kinds = {"Tag": result.tags, "Entity": result.ents}
    if not (_has_mostly_tags(result) or result.tags.mistakes()):
        del kinds["Tag"]  # its table would be all hundreds, for a few words
    return {title: confusions for title, confusions in kinds.items() if confusions.per_label()}


def _details(result: Evaluation) -> dict[str, Table]:
    """The scores of each label, and the commonest mistakes."""
    tables = {}
    for title, confusions in _confusions_by_title(result).items():
        tables[f"By {title.lower()}"] = Table(_per_label(title, confusions))
        if mistakes := confusions.mistakes()[:_LISTED_CONFUSIONS]:
            rows = [
                [_label_name(gold), _label_name(found), f"{n:,}"] for gold, found, n in mistakes
            ]
            heading = f"Commonest {title.lower()} confusions"
            tables[heading] = Table([["Gold", "Predicted", "Count"], *rows], 2)
    if counts := result.get("ents_mistake_counts"):
        tables["Entity mistakes"] = Table([[k.capitalize(), f"{n:,}"] for k, n in counts.items()])
    if boundaries := result.ents.wrong_boundaries:
        rows = [
            [m.passage.place, *(spell_entities(m.sentence, side) for side in (m.right, m.wrong))]
            for m in boundaries[:_LISTED_CONFUSIONS]
        ]
        which = f" (the first {len(rows)})" if len(rows) < len(boundaries) else ""
        tables[f"Wrong boundaries{which}"] = Table([["Place", "Gold", "Predicted"], *rows], 3)
    return tables


def _heat_map(confusions: Confusions) -> dict[str, Any]:
    """Of a large label set, the labels that take part in the most mistakes."""
    labels = list(confusions.per_label())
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
