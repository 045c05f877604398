import itertools

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

import spacy_hmm
from spacy_hmm.core.storage import ModelFileError, pack_array
from spacy_hmm.formats import read_docs
from spacy_hmm.formats.lexicon import LexiconFile
from spacy_hmm.lexicon import Lexicon
from spacy_hmm.pipeline.tokenizers.segmenter import Segmenter
from spacy_hmm.segmenter.listing import Trie
from spacy_hmm.segmenter.word_list import WordList

symbols = st.integers(16, 18)
spellings = st.lists(symbols, min_size=1, max_size=6).map(tuple)


@given(st.dictionaries(spellings, st.integers(1, 255)), st.data())
def test_listings_equal_looking_up_every_stretch(words, data):
    pieces = data.draw(st.lists(st.sampled_from([*words, (0,), (17,), (99,)]), min_size=1))
    text = tuple(itertools.chain(*pieces))

    def entry(last, length):
        return words.get(text[last + 1 - length : last + 1], 0) if length <= last + 1 else 0

    long = [(a, a + n - 1, n) for a in range(len(text)) for n in (4, 5, 6) if a + n <= len(text)]
    long = [(first, last, length) for first, last, length in long if entry(last, length)]
    expected = []
    for at in range(len(text)):
        starting = max((n for first, _, n in long if first == at), default=0)
        continuing = max((n for first, last, n in long if first < at < last), default=0)
        ending = max((n for _, last, n in long if last == at), default=0)
        entries = [entry(at, n) for n in (1, 2, 3, ending)] + [entry(at - 1, n) for n in (1, 2)]
        parts = [*entries, starting + 16 * continuing, ending]
        expected.append(int.from_bytes(bytes(parts), "little"))
    assert WordList(Trie.of(words)).listings(np.array(text) << 4).tolist() == expected


def made_up_language(n_words):
    """Words of one to five characters, no two of which share a character."""
    characters = map(chr, itertools.count(0x4E80))
    return ["".join(itertools.islice(characters, 1 + n % 5)) for n in range(n_words)]


@pytest.fixture(scope="module")
def trained():
    """A segmenter that has met 500 of the lexicon's 2,000 words. Its phrases are never words."""
    words = made_up_language(2000)
    pairs = [(a, b) for a, b in itertools.pairwise(words) if len(a) == 1]
    entries = [(word, word, "word", "") for word in words]
    entries += [(a + b, a + b, "phrase", "") for a, b in pairs]
    rng = np.random.default_rng(0)
    corpus = [words[:500], *(rng.choice(words[:500], 8).tolist() for _ in range(50))]
    segmenter = Segmenter(Vocab(), lang="xx")
    segmenter.train(corpus, Lexicon.compile([*entries, ("3D", "3D", "word", "")]))
    return segmenter, corpus, words[500:520]


def test_it_learns_which_listed_words_to_trust_and_saves_them(trained):
    segmenter, corpus, unseen = trained
    copy = Segmenter(Vocab(), lang="xx").from_bytes(segmenter.to_bytes())
    for words in (unseen, unseen[::-1]):
        assert segmenter.split("".join(words))[0] == copy.split("".join(words))[0] == words
    copy.train(corpus)
    assert copy.split("".join(unseen[::-1]))[0] != unseen[::-1]


@pytest.mark.parametrize(
    ("n_roots", "n_children"),
    [
        (1, [1, 0]),
        (1, [1, 0, 0]),
        (1, [3, -1, 0]),
        (-1, [4, 0, 0]),
        (4, [0, 0, 0]),
    ],
)
def test_a_damaged_trie_is_refused(trained, n_roots, n_children):
    payload = trained[0].to_payload()
    payload["model"]["trie"] = {
        "n_roots": n_roots,
        "symbols": bytes(12),
        "n_children": pack_array(np.array(n_children), np.int32),
        "entries": bytes(3),
    }
    with pytest.raises(ModelFileError):
        Segmenter(Vocab()).from_bytes(Segmenter.format.dumps(payload))


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        (
            "口罩 136 n\n撤回 0\n外卖\n",
            [("口罩", "口罩", "n", "Frequency=1e2"), ("外卖", "外卖", "", "")],
        ),
        ("词语,词频\n口罩,1000\n", [("口罩", "口罩", "", "Frequency=1e3")]),
        ("học sinh\nđi\n", [("học sinh", "học sinh", "", ""), ("đi", "đi", "", "")]),
        ("飲み\t飲む\tVERB\n", [("飲み", "飲む", "VERB", "")]),
        ("form\tlemma\nし\tする\n", [("し", "する", "", "")]),
    ],
)
def test_a_lexicon_for_a_segmenter_has_lemmas_or_only_words(tmp_path, text, entries):
    (tmp_path / "list").write_text(text, "utf-8")
    assert list(LexiconFile(tmp_path / "list", unspaced=True)) == entries


@pytest.mark.parametrize("component", ["segmenter", "hmm_tagger"])
def test_train_and_initialize_take_a_word_list_and_retraining_keeps_it(
    trained, tmp_path, component
):
    _, corpus, unseen = trained
    path, expected, vocab = tmp_path / "list.txt", unseen[::-1], Vocab()
    path.write_text("\n".join(made_up_language(2000)), "utf-8")
    docs = [Doc(vocab, words, [False] * len(words), tags=["N"] * len(words)) for words in corpus]

    def finds_unseen_words(nlp):
        return nlp.tokenizer.split("".join(expected))[0] == expected

    spacy_hmm.train(docs, component=component, lexicon=path).to_disk(tmp_path / "saved")
    options = {"component": component, "keep": spacy_hmm.read_user_work(tmp_path / "saved")}
    again = spacy_hmm.train(docs, **options)
    assert finds_unseen_words(again) and again.meta["sources"][0]["name"] == "list.txt"
    assert not finds_unseen_words(spacy_hmm.train(docs, without=["lexicon"], **options))

    nlp = spacy.blank("xx")
    nlp.tokenizer = Segmenter(nlp.vocab, lang="xx")
    nlp.tokenizer.initialize(lambda: [Example(doc, doc) for doc in docs], nlp=nlp, lexicon=path)
    assert finds_unseen_words(nlp)


def test_a_lexicon_of_the_corpus_own_words_is_not_taken_for_complete(corpora):
    segmenter = Segmenter(Vocab(), lang="ja")
    docs = list(itertools.islice(read_docs(corpora / "ja_gsd-ud-dev.conllu", segmenter.vocab), 300))
    own = Lexicon.compile((token.text, token.text, "", "") for doc in docs[:200] for token in doc)
    scores = []
    for lexicon in (None, own):
        segmenter.train(docs[:200], lexicon)
        scores.append(segmenter.score([Example(segmenter(doc.text), doc) for doc in docs[200:]]))
    assert scores[1]["token_f"] > scores[0]["token_f"] - 0.02
