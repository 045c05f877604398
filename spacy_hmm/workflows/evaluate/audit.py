"""`spacy_hmm.audit`."""

from typing import Any

from ...core.checks import check_choice, check_number
from ...core.options import option
from ...formats import Corpus, CorpusSource
from ..reading import read_corpus
from ..tables import Findings
from ..train.corpus import tokenizer_for
from .entity_audit import EntitySuspect, find_entity_suspects, has_entities
from .mistakes import KINDS, Passage, spell_entities
from .tag_audit import Suspect, find_suspects

AUDIT_KINDS = ("tags", "entities", *(kind.replace(" ", "-") for kind in KINDS))


class Suspects(Findings):
    """The likeliest mistakes in a corpus."""

    def _cells(self, finding: dict[str, Any]) -> list[str]:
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
    audits_tags = only in (None, "tags") and any(sentence.has("tag") for sentence in sentences)
    # One entity is too few to audit. Beside tags, that is no reason to fail.
    least_entities = 2 if audits_tags else 1
    audits_entities = only != "tags" and sum(map(has_entities, sentences)) >= least_entities
    if not (audits_tags or audits_entities):
        wanted = {None: "tagged words or entities", "tags": "tagged words"}.get(only, "entities")
        raise ValueError(f"{source.name} holds no {wanted}.")
    suspects = Suspects()
    if audits_tags:
        suspects += map(_of_tag, find_suspects(sentences, folds)[: top or None])
    if audits_entities:
        found = find_entity_suspects(sentences, folds)
        chosen = [s for s in found if only in (None, "entities", s.mistake.kind.replace(" ", "-"))]
        suspects += map(_of_entity, chosen[: top or None])
    return suspects


def _of_tag(suspect: Suspect) -> dict[str, Any]:
    sentence, i, suggestion, score = suspect
    labels = {"tag": sentence.layers["tag"][i], "suggestion": suggestion}
    return {"kind": "tag", **Passage(sentence, i, i + 1).describe(), **labels, "score": score}


def _of_entity(suspect: EntitySuspect) -> dict[str, Any]:
    mistake, score = suspect
    return {
        "kind": mistake.kind,
        **mistake.passage.describe(),
        "tag": spell_entities(mistake.sentence, mistake.wrong),
        "suggestion": spell_entities(mistake.sentence, mistake.right),
        "score": score,
        "given": mistake.describe(mistake.wrong),
        "suggested": mistake.describe(mistake.right),
    }
