import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_hmm.crf.keys import KeyIndex, hash_names
from spacy_hmm.crf.ragged import starts_of
from spacy_hmm.crf.templates import Strings, Templates


def attributes(templates, sentences):
    """Each word's attributes, once checked against those that tagging finds by their keys."""
    words = [word for sentence in sentences for word in sentence]
    templates, text = Templates(templates), Strings.of(np.arange(len(words), dtype="u8"), words)
    boundaries = np.full(len(words) + 1, -1, np.int8)
    boundaries[starts_of([*map(len, sentences)])] = 1
    cells = starts_of([2] * len(words))
    names, rows = templates.collect({"word": text}, boundaries, cells)
    _, keys = templates.hasher.keys([text], boundaries, cells)
    assert keys.ravel().tolist() == hash_names(names)[rows.ids].tolist()
    return np.array(names, object)[rows.ids].reshape(len(words), -1)[:, 1:].tolist()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("word", ["Élan", "COVID-19", "20001", "a", "北京"]),
        ("lower", ["élan", "covid-19", "20001", "a", "北京"]),
        ("prefix2", ["él", "co", "20", "a", "北京"]),
        ("suffix3", ["lan", "-19", "001", "a", "北京"]),
        ("shape", ["Xxxx", "XXXX-dd", "dddd", "x", "cc"]),
        ("short_shape", ["Xx", "X-d", "d", "x", "c"]),
        ("is_title", "11000"),
        ("is_upper", "01000"),
        ("is_lower", "00010"),
        ("is_digit", "00100"),
        ("has_digit", "01100"),
        ("has_hyphen", "01000"),
    ],
)
def test_each_property(name, values):
    words = [unicodedata.normalize("NFD", "Élan"), "COVID-19", "20001", "a", "北京"]
    assert attributes([f"{name}[0]"], [words]) == [[f"{name}[0]\t{value}"] for value in values]


WORDS = st.text(st.sampled_from("abAB1-\t ß😀"), min_size=1, max_size=5)


@given(
    st.lists(st.lists(WORDS, min_size=1, max_size=4), min_size=1, max_size=4), st.integers(-4, 4)
)
def test_offsets_and_conjunctions_stay_within_the_sentence(sentences, offset):
    def at(words, i):
        return words[i].replace("\t", " ") if 0 <= i < len(words) else ""

    expected = [
        [f"word[{offset}]+suffix2[1]\t{at(words, i + offset)}\t{at(words, i + 1).lower()[-2:]}"]
        for words in sentences
        for i in range(len(words))
    ]
    assert attributes([f" Word[{offset:+}] + suffix2[1]"], sentences) == expected


@pytest.mark.parametrize(
    "template", ["", "lower", "lower[x]", "lemma[0]", "suffix[0]", "word2[0]", "word[0]+", 3]
)
def test_a_bad_template_is_named(template):
    with pytest.raises(ValueError, match=re.escape(f"template {template!r} is not valid")):
        Templates(["word[0]", template])


def test_the_index_tells_small_keys_apart():
    keys = np.arange(400, dtype=np.uint64)
    assert KeyIndex(keys[:200]).find(keys).tolist() == [*range(200), *[-1] * 200]
