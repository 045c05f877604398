"""`spacy_hmm.tagger_scorer.v1`."""

from collections.abc import Callable, Iterable
from typing import Any

from spacy.scorer import Scorer
from spacy.tokens import Token
from spacy.training import Example
from spacy.util import registry

from ...docio.tagset import is_placeholder


def score_tags(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """`tag_acc`, `pos_acc` and, given `morph=True`, `morph_acc`. Untagged words do not count."""

    def gold_tag(token: Token, attr: str) -> str | None:
        return None if is_placeholder(token.tag_, token.text) else token.tag_

    def features(token: Token, attr: str) -> str | None:
        return str(token.morph) or "_" if token.has_morph() else None

    examples = list(examples)
    scores = Scorer.score_token_attr(examples, "tag", getter=gold_tag)
    scores.update(Scorer.score_token_attr(examples, "pos"))
    if kwargs.get("morph"):
        scores.update(Scorer.score_token_attr(examples, "morph", getter=features))
    return scores


@registry.scorers("spacy_hmm.tagger_scorer.v1")
def make_tagger_scorer() -> Callable:
    """Return the function that gives a tagger's `tag_acc`, `pos_acc` and `morph_acc`."""
    return score_tags
