"""`spacy_hmm.audit`."""

from collections.abc import Iterable, Sequence
from typing import Any

from spacy.util import minibatch

from ...core.checks import check_choice, check_number
from ...core.options import option
from ...formats import Corpus, CorpusSource, Sentence
from ..reading import read_corpus
from ..tables import Finding, Findings
from ..train.corpus import tokenizer_for
from .entity_audit import entity_suspects, has_entities
from .mistakes import KINDS
from .tag_audit import tag_suspects

AUDIT_KINDS = ("tags", "entities", *(kind.replace(" ", "-") for kind in KINDS))
_SENTENCES_PER_DOC = 200


class Suspects(Findings):
    """The likeliest mistakes in a corpus."""

    headings = "Word", "Given -> suggested", "Score", "Context"

    def _cells(self, finding: Finding) -> list[str]:
        kind = "" if finding["kind"] == "tag" else "{kind}: "
        cells = "{file}:{line}: {word}", kind + "{tag} -> {suggestion}", "{score:.1f}", "{context}"
        return [cell.format(**finding) for cell in cells]


def audit(
    corpus: CorpusSource,
    top: int = 50,
    *,
    only: str | None = None,
    folds: int = 10,
    lang: str | None = None,
    **reading: Any,
) -> Suspects:
    """Find the tags and entities of a corpus that are likeliest to be mistakes.

    Args:
        corpus: A file or a folder, several of those, or annotated Docs.
        top: How many tags, and how many entities, to return. 0 gives all that are disputed.
        only: "tags", "entities", "missed", "spurious", "wrong-type" or "wrong-boundary".
        folds: Each of so many parts of the corpus is judged by a model trained on the rest.
        lang: The language whose tokenizer cuts a text that has no tokens.
        **reading: How to read the files, as for `formats.read_docs`.

    Returns:
        A list that prints as a table: tags and then entities, the likeliest first. Each is a dict
        with the keys of `spacy-hmm audit --json`, such as `file`, `line`, `word` and `suggestion`.

    Raises:
        ValueError: The corpus cannot be read, or has too few labels to audit.
    """
    check_number("top", top, whole=True, least=0)
    check_number("folds", folds, whole=True, least=2)
    if only is not None:
        check_choice(option("only"), only, AUDIT_KINDS)
    source = Corpus(corpus, tokenizer=tokenizer_for(lang), **reading)
    sentences = read_corpus(source)
    tagged = [sentence for sentence in sentences if only in (None, "tags") and sentence.has("tag")]
    n_with_entities = 0 if only == "tags" else sum(map(has_entities, sentences))
    if not (tagged or n_with_entities):
        wanted = {None: "tagged words or entities", "tags": "tagged words"}.get(only, "entities")
        raise ValueError(f"{source.name} holds no {wanted}.")
    if len(tagged) == 1:
        raise ValueError("An audit needs at least two tagged sentences.")
    if n_with_entities == 1 and not tagged:  # beside tags, that is no reason to fail
        raise ValueError("An audit needs at least two sentences with entities.")

    suspects = Suspects()
    if tagged:
        suspects += _likeliest(tag_suspects(_in_folds(tagged, folds)), top)
    if n_with_entities > 1:
        found = entity_suspects(_in_folds([each for each in sentences if each.has("ent")], folds))
        chosen = (s for s in found if only in (None, "entities", s["kind"].replace(" ", "-")))
        suspects += _likeliest(chosen, top)
    return suspects


def _in_folds(sentences: Sequence[Sentence], most: int) -> list[list[list[Sentence]]]:
    """The corpus dealt into folds. Each is in batches, which are quickest to label as one Doc."""
    n_folds = min(most, len(sentences))
    return [list(minibatch(sentences[k::n_folds], _SENTENCES_PER_DOC)) for k in range(n_folds)]


def _likeliest(suspects: Iterable[Finding], top: int) -> list[Finding]:
    return sorted(suspects, key=lambda suspect: -suspect["score"])[: top or None]
