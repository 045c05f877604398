"""Finding listed names among words."""

import pickle
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_hmm.crf import Gazetteer, hash_words
from spacy_hmm.crf.name_weights import FIELDS, TEMPLATES, NameAttributes


def find(gazetteer, words, spaces=None, starts=()):
    boundaries = np.zeros(len(words) + 1, np.int8)
    boundaries[[0, *starts, -1]] = 1
    spaces = np.array([True] * len(words) if spaces is None else spaces, np.uint8)
    return gazetteer.find(hash_words(words), spaces, boundaries)


def spans(names, text, **options):
    found = find(Gazetteer.of(names), text.split("|"), **options)
    return list(zip(found.starts.tolist(), found.stops.tolist(), strict=True))


WORDS = st.lists(st.text("ab-北", min_size=1, max_size=2), max_size=8)
NAMES = st.lists(st.text("ab-北 ", min_size=1, max_size=4), max_size=12)


@settings(max_examples=300)
@given(WORDS, NAMES, NAMES, st.data())
def test_the_matches_are_those_found_by_trying_every_span(words, first, second, data):
    spaces = [data.draw(st.booleans()) for _ in words]
    cut = data.draw(st.integers(0, len(words)))
    gazetteer = Gazetteer.of(first, "1") + Gazetteer.of(second, "2")

    def is_listed(start, stop, names):
        gaps = sum(
            spaces[i] and words[i][-1] in "ab" and words[i + 1][0] in "ab"
            for i in range(start, stop - 1)
        )
        text = "".join(words[start:stop])
        return any(name.replace(" ", "") == text and name.count(" ") >= gaps for name in names)

    every = [
        (start, stop, number)
        for stop in range(len(words) + 1)
        for start in range(stop)
        for number, names in enumerate(gazetteer.lists.values())
        if not start < cut < stop and is_listed(start, stop, names)
    ]
    expected = {
        (start, stop, number)
        for start, stop, number in every
        if not any(a <= start and stop <= b and b - a > stop - start for a, b, _ in every)
    }
    found = find(gazetteer, words, spaces, [cut])
    assert sorted(zip(*(field.tolist() for field in found[:3]), strict=True)) == sorted(expected)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("St. Mary's", "St.|Mary's"),
        ("St. Mary's", "St|.|Mary|’s"),
        ("Coca-Cola", "Coca|-|Cola"),
        ("Don't Look Up", "Do|n't|Look|Up"),
        ("北京大学", "北京|大学"),
        ("Hà Nội", unicodedata.normalize("NFD", "Hà Nội")),
        ("new  haven", "NEW|Haven"),
        ("İzmir", "IZMIR"),
        ("\ufeffＩＢＭ", "IBM"),
    ],
)
def test_a_name_is_found_however_it_is_cut_or_encoded(name, text):
    assert spans([name], f"at|{text}|.") == [(1, text.count("|") + 2)]


def test_what_only_looks_like_a_name_is_not_found():
    assert spans(["Isa", "WHO", "York"], "Who|is|a|Yorker") == []
    assert spans(["Gonna"], "Gon|na", spaces=[False, True]) == [(0, 2)]


def test_each_word_gets_the_attributes_that_describe_it():
    gazetteer = Gazetteer.of(["New York", "york city"], "LOC") + Gazetteer.of(["New York"], "ORG")
    attributes = NameAttributes(["LOC"])
    rows = attributes.rows(find(gazetteer, ["New", "York", "city", "x"]), 4)
    new = "first", "as_listed", "X_X", "X", "none", "alone", "opening", "more_lists"
    city = "last", "as_other", "X_x", "X", "none", "alone", "within", "one_list"
    new, city = (dict(zip(FIELDS, values, strict=True)) for values in (new, city))

    def expected(*matches):
        return sorted(
            "\t".join(["name:" + "+".join(template), *map(match.get, template)])
            for match in matches
            for template in TEMPLATES
        )

    def names(word):
        return sorted(attributes.names[i] for i in rows.take(np.array([word])).ids)

    assert names(0) == expected(new | {"list": "LOC"}, new | {"list": "\n"})
    assert names(2) == expected(city | {"list": "LOC"})
    assert len(names(1)) == 3 * len(TEMPLATES) and not names(3)


def test_lists_keep_their_positions_through_every_change():
    gazetteer = Gazetteer.of(["b"], "B")
    for number in range(120):
        gazetteer += Gazetteer.of([f"a{number % 100}"], "A")
    gazetteer = gazetteer.without(Gazetteer.of(["b"]))
    for copy in (
        Gazetteer.from_payload(gazetteer.to_payload()),
        pickle.loads(pickle.dumps(gazetteer)),
    ):
        assert copy.labels == ["B", "A"] and len(copy.lists["A"]) == 100
        assert find(copy, ["b", "a7"]).lists.tolist() == [1]
