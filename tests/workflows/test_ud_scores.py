from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ud_tools import official_scores

from spacy_hmm.formats import Corpus
from spacy_hmm.workflows.evaluate.paragraphs import join_paragraphs
from spacy_hmm.workflows.evaluate.ud_scores import ud_scores

LAYERS = {
    "UPOS": "pos",
    "XPOS": "tag",
    "UFeats": "morph",
    "Lemmas": "lemma",
    "UAS": "dep",
    "LAS": "dep",
}
FORMS = st.sampled_from(["a", "A", "b", "ab"])
LABELS = st.tuples(
    st.sampled_from(["a", "b", "_"]),
    st.sampled_from(["NOUN", "VERB"]),
    st.sampled_from(["N", "V", "_"]),
    st.sampled_from(["_", "Case=Nom", "Case=Nom|Typo=Yes", "Typo=Yes"]),
)


def pieces(draw, items):
    cuts = [i for i in range(1, len(items)) if draw(st.booleans())]
    return [items[start:end] for start, end in pairwise([0, *cuts, len(items)])]


def annotation(draw, text):
    """Random sentences, tokens, words and labels over a text."""
    lines = []
    for tokens in pieces(draw, pieces(draw, text)):
        n = 0
        for token in tokens:
            words = draw(st.just([token]) | st.lists(FORMS, min_size=2, max_size=3))
            if len(words) > 1:
                lines.append(f"{n + 1}-{n + len(words)}\t{token}" + "\t_" * 8)
            for word in words:
                head = draw(st.integers(1, n)) if n else 0
                relation = draw(st.sampled_from(["obl", "obl:arg", "obj"])) if n else "root"
                n += 1
                lines.append(
                    "\t".join([str(n), word, *draw(LABELS), str(head), relation, "_", "_"])
                )
        lines.append("")
    return "\n".join(lines) + "\n"


@st.composite
def two_annotations(draw):
    text = draw(st.text("ab", min_size=1, max_size=12))
    return annotation(draw, text), annotation(draw, text)


def paragraph(text, folder):
    (folder / "a.conllu").write_text(text)
    [joined] = join_paragraphs(Corpus(folder / "a.conllu", "conllu", column="xpos"), 1000)
    return joined


@settings(max_examples=150)
@given(two_annotations())
def test_scores_agree_with_the_official_scorer(tmp_path_factory, texts):
    gold, predicted = (paragraph(text, tmp_path_factory.getbasetemp()) for text in texts)
    scores = ud_scores([(gold, predicted)], {name: (x, x) for name, x in LAYERS.items()})
    expected = official_scores(*texts)
    assert scores.keys() == {"Tokens", "Sentences", "Words", *LAYERS}
    for name, score in scores.items():
        assert score.to_dict() == pytest.approx(expected[name]), name
