"""`spacy_hmm.tagger_scorer.v1`."""

from collections.abc import Callable, Iterable
from typing import Any

from spacy.scorer import Scorer
from spacy.tokens import Doc, Token
from spacy.training import Example
from spacy.util import registry

from ...docio.tagset import is_placeholder
from ...formats import are_upos


def score_tags(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """`tag_acc` and `pos_acc`, in which untagged words do not count.

    Where the tags of only one side are UPOS, `tag_acc` compares UPOS too. That happens when about
    half of a treebank's words have an XPOS, since each of its files is read by itself.
    `morph=True` adds `morph_acc`, and `sentences=True` adds `sents_p`, `sents_r` and `sents_f`.
    """

    def gold_tag(token: Token, attr: str) -> str | None:
        return None if is_placeholder(token.tag_, token.text) else token.tag_

    def features(token: Token, attr: str) -> str | None:
        return str(token.morph) or "_" if token.has_morph() else None

    examples = list(examples)
    scores = Scorer.score_token_attr(examples, "tag", getter=gold_tag)
    scores.update(Scorer.score_token_attr(examples, "pos"))
    sides = [e.predicted for e in examples], [e.reference for e in examples]
    if scores["pos_acc"] and _tags_are_upos(sides[0]) != _tags_are_upos(sides[1]):
        scores["tag_acc"] = scores["pos_acc"]
    if kwargs.get("morph"):
        scores.update(Scorer.score_token_attr(examples, "morph", getter=features))
    if kwargs.get("sentences"):
        scores.update(Scorer.score_spans(examples, "sents", has_annotation=_has_sentences))
        del scores["sents_per_type"]
    return scores


def _tags_are_upos(docs: Iterable[Doc]) -> bool:
    return are_upos(token.tag_ for doc in docs for token in doc if not token.is_space)


def _has_sentences(doc: Doc) -> bool:
    return doc.has_annotation("SENT_START")


@registry.scorers("spacy_hmm.tagger_scorer.v1")
def make_tagger_scorer() -> Callable:
    """Return the function that gives a tagger's `tag_acc`, `pos_acc`, `morph_acc` and `sents_f`."""
    return score_tags
