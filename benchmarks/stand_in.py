"""How far `spacy.load("spacy_hmm")` agrees with en_core_web_sm, for programs written for that."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter

from spacy.tokens import Doc, Span

from . import texts
from .common import Table, Trial, f1
from .speed import BY_NAME, WHOLE_SM, opened

N_TEXTS = 1_500
N_DIFFERENCES = 4

LAYERS = {"Tags": "tag_", "UPOS": "pos_", "Lemmas": "lemma_"}
SPANS: dict[str, Callable[[Doc], Iterable[Span]]] = {
    "Tokens": lambda doc: (doc[i : i + 1] for i in range(len(doc))),
    "Sentences": attrgetter("sents"),
    "Entities": attrgetter("ents"),
    "Noun chunks": attrgetter("noun_chunks"),
}


def labels(theirs: list[Doc], ours: list[Doc], attribute: str) -> Iterator[tuple[str, str]]:
    """sm's label and ours, for each token that both have."""
    for their_doc, our_doc in zip(theirs, ours, strict=True):
        found = {(token.idx, token.text): getattr(token, attribute) for token in our_doc}
        for token in their_doc:
            if (token.idx, token.text) in found:
                yield getattr(token, attribute), found[token.idx, token.text]


def agreement(trial: Trial) -> Table:
    lines = texts.paragraphs("en")
    lines = trial.sample(lines[:: len(lines) // N_TEXTS])
    theirs, ours = (list(opened(opening).pipe(lines)) for opening in (WHOLE_SM, BY_NAME))
    rows = [["What", "Agreement", "Commonest differences, as sm's → ours"]]
    for name, attribute in LAYERS.items():
        pairs = Counter(labels(theirs, ours, attribute))
        differences = Counter({(a, b): n for (a, b), n in pairs.items() if a != b})
        commonest = (f"`{a}` → `{b}`" for (a, b), _ in differences.most_common(N_DIFFERENCES))
        share = 100 - 100 * differences.total() / pairs.total()
        rows.append([name, f"{share:.1f}", ", ".join(commonest)])
    for name, spans_of in SPANS.items():
        found = (
            {
                (n, s.start_char, s.end_char, s.label)
                for n, doc in enumerate(docs)
                for s in spans_of(doc)
            }
            for docs in (ours, theirs)
        )
        rows.append([name, f"{f1(*found):.1f}", ""])
    return rows


def tables(trial: Trial) -> dict[str, Table]:
    return {"agreement": agreement(trial)}
