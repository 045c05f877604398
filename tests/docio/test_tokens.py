"""Reading and writing tokens in place, against spaCy's `to_array` and `from_array`."""

from itertools import combinations

import numpy as np
import pytest
import spacy
from spacy.attrs import MORPH, POS, TAG
from spacy.tokens import Doc
from spacy.vocab import Vocab
from tagging import examples, tags, trained
from tokenizing import both_tokenizers

from spacy_hmm.docio import tokens
from spacy_hmm.docio.batch import Batch
from spacy_hmm.docio.entities import EntityScheme

ANNOTATIONS = [TAG, POS, MORPH]
SUBSETS = [list(some) for n in (1, 2, 3) for some in combinations(ANNOTATIONS, n)]


@pytest.fixture(params=[True, False], ids=["in place", "through arrays"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(tokens, "in_place", tokens.in_place and request.param)


def scrambled(vocab, seed):
    """A Doc in which every field of some token is set, and some token's annotations are not."""
    random = np.random.default_rng(seed)
    n = int(random.integers(1, 90))
    words = random.choice(["a", "Bé", "\t", "NOUN", "猫", " "], n).tolist()
    doc = Doc(vocab, words, sent_starts=random.integers(-1, 2, n).tolist())
    for token in doc:
        token.lemma_ = token.norm_ = token.ent_type_ = token.ent_kb_id_ = token.ent_id_ = "x"
        token.tag_, token.pos_ = str(random.choice(["", "T"])), str(random.choice(["", "X"]))
        token.set_morph("A=1" if random.random() < 0.5 else None)
    return doc


def test_this_spacy_has_the_expected_layout():
    """Another would give the same results, but slowly."""
    assert tokens.in_place
    assert tokens.has_expected_layout(scrambled(spacy.blank("en").vocab, 0))


def test_another_layout_is_noticed():
    class Shifted(Doc):
        def to_array(self, attrs):
            return np.roll(super().to_array(attrs), 1, axis=-1)

    class Elsewhere(Doc):
        mem = Doc(Vocab(), ["other"]).mem

    for kind in (Shifted, Elsewhere):
        assert not tokens.has_expected_layout(kind(Vocab(), ["a", "b"], tags=["A", "B"]))
    assert not tokens.has_expected_layout(object())


@pytest.mark.parametrize("seed", range(5))
def test_words_and_boundaries_are_read(either_way, seed):
    doc = scrambled(spacy.blank("en").vocab, seed)
    batch, words, starts, start = Batch([doc]), [], [], 1
    for token in doc:
        start = max(start, {True: 1, None: 0, False: -1}[token.is_sent_start])
        if not token.is_space:
            words.append(token.orth)
            starts.append(start)
            start = -1
    assert batch.keys.tolist() == words
    assert batch.boundaries.tolist() == [*starts, 1]


@pytest.mark.parametrize("attrs", SUBSETS, ids=str)
@pytest.mark.parametrize("overwrite", [True, False])
def test_only_what_is_asked_for_is_written(either_way, attrs, overwrite):
    vocab = spacy.blank("en").vocab
    rows = Doc(vocab, ["a"] * 3, tags=list("ABC"), pos=["NOUN", "VERB", "SPACE"])
    for token in rows:
        token.set_morph(f"B={token.i}")
    table = rows.to_array(ANNOTATIONS)
    docs = [scrambled(vocab, 1), Doc(vocab, []), scrambled(vocab, 2)]
    expected = [doc.copy() for doc in docs]
    batch = Batch(docs)
    path = np.arange(len(batch), dtype=np.int32) % 2
    batch.annotate(attrs, table, path, overwrite)
    chosen = iter(path)
    for doc, wanted in zip(docs, expected, strict=True):
        values = rows.to_array(attrs).reshape(3, -1)
        values = values[np.array([2 if token.is_space else next(chosen) for token in doc], int)]
        preset = wanted.to_array(attrs).reshape(values.shape)
        wanted.from_array(attrs, np.where(overwrite | (preset == 0), values, preset))
        assert doc.to_bytes() == wanted.to_bytes()


def test_entities_are_written_over_whitespace_and_round_those_that_are_there(either_way):
    vocab, scheme = spacy.blank("en").vocab, EntityScheme(["X"])
    words = [" ", "a", "\t", "b", " ", "c", "d", "e"]
    doc = Doc(vocab, words, ents=[None] * 5 + ["B-Y", None, None])
    assert not Batch([Doc(vocab, words)]).has_entities
    batch = Batch([Doc(vocab, []), doc])
    scheme.write(batch, np.int32([*map(scheme.names.index, ["B-X", "L-X", "O", "O", "U-X"])]))
    assert batch.has_entities
    assert [t.ent_iob_ + t.ent_type_ for t in doc] == ["O", "BX", "IX", "IX", "O", "BY", "O", "BX"]


def test_features_are_readable_through_each_doc_s_vocab(either_way):
    gold = Doc(Vocab(), ["Cats", "ran"], tags=["N", "V"], morphs=["Case=Nom|Number=Plur", "A=1,2"])
    tagger = spacy.blank("xx").add_pipe("hmm_tagger", config={"morph": True})
    tagger.initialize(examples([gold]))
    for doc in tagger.pipe([Doc(Vocab(), ["Cats", "\n", "ran"]) for _ in range(2)]):
        features = [token.morph.to_dict() for token in doc]
        assert features == [{"Case": "Nom", "Number": "Plur"}, {}, {"A": "1,2"}]
        assert doc[0].morph.get("Case") == ["Nom"]


def test_a_doc_that_changed_after_prediction_is_refused(either_way):
    nlp, tagger = trained()
    doc = nlp.make_doc("The cat sat down")
    prediction = tagger.predict([doc])
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    with pytest.raises(ValueError, match="changed"):
        tagger.set_annotations([doc], prediction)
    assert tags(doc) == [""] * 3


@pytest.mark.parametrize("n", [0, 1, 19, 20, 21, 300])
def test_a_tokenizer_s_doc_is_as_spacy_makes_it(either_way, n):
    ours, theirs = (
        tokenizer(" ".join(["Two", "words,\n"] * n)) for tokenizer in both_tokenizers("xx")
    )
    for _ in range(2):
        assert ours.to_bytes() == theirs.to_bytes()
        assert [(t.idx, t.left_edge.i, t.right_edge.i) for t in ours] == [
            (t.idx, t.left_edge.i, t.right_edge.i) for t in theirs
        ]
        for doc in (ours, theirs) if n else ():  # which makes it outgrow its room
            with doc.retokenize() as retokenizer:
                word = doc[-3].text
                retokenizer.split(doc[-3], [word[0], word[1:]], [doc[-3], doc[-3]])
