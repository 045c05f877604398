import pickle
from unicodedata import normalize

import pytest

from spacy_hmm.core.alphabets import spelling_of
from spacy_hmm.core.spelling_table import AS_WRITTEN, PLAIN, Spelling

LANGUAGES = [
    "ar",
    "be",
    "bg",
    "en",
    "fa",
    "fr",
    "grc",
    "he",
    "hi",
    "la",
    "ro",
    "ru",
    "sr",
    "ta",
    "tr",
    "uk",
    "ur",
    "xx",
]


@pytest.mark.parametrize(
    ("lang", "one", "other"),
    [
        ("sr", "Љубљана", "Ljubljana"),
        ("sr", "ЊЕГОШ", "NJEGOŠ"),
        ("tr", "İSTANBUL", "ISTANBUL"),
        ("tr", "İyi".lower(), "iyi"),
        ("fa", "كتابي", "کتابی"),
        ("fa", "۱۴۰۲", "1402"),
        ("ur", "كيا", "کیا"),
        ("ar", "کبیر", "كَبِيـــر"),
        ("ar", "ﻛﺘﺎﺏ", "كتاب"),
        ("he", "שָׁלוֹם", "שלום"),
        ("he", "צה״ל", 'צה"ל'),
        ("ro", "Ţară şi", "Țară și"),
        ("la", "Jūlius vīvit", "Iulius uiuit"),
        ("la", "cælum", "caelum"),
        ("ru", "Ёлка за́мок", "Елка замок"),
        ("grc", "καὶ δ̓", "καί δ’"),
        ("ja", "ｶﾞｽ１０ｋｇ？", "ガス10kg?"),
        ("pt", normalize("NFD", "às"), "às"),
        ("en", "o\ufb03ce don´t it`s", "office don't it's"),
    ],
)
def test_spellings_of_one_word_are_read_alike(lang, one, other):
    assert spelling_of(lang)(one) == spelling_of(lang)(other)


@pytest.mark.parametrize(
    ("lang", "one", "other"),
    [
        ("ru", "мой", "мои"),
        ("ru", "café", "cafe"),
        ("be", "ёсць", "есць"),
        ("bg", "ѝ", "и"),
        ("lv", "kāzas", "kazas"),
        ("es", "m²", "m2"),
        ("en", "``", "''"),
        ("en", "vie", "uie"),
    ],
)
def test_different_words_stay_apart(lang, one, other):
    assert spelling_of(lang)(one) != spelling_of(lang)(other)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_respelling_twice_changes_nothing(lang):
    spelling = spelling_of(lang)
    for letter in spelling.letters:
        for word in (letter, f"a{letter}", f"A{letter}B"):
            assert spelling(spelling(word)) == spelling(word) != ""


@pytest.mark.parametrize(
    ("lang", "lemma", "word", "written"),
    [
        ("sr", "knjiga", "књигу", "књига"),
        ("sr", "biti", "је", "бити"),
        ("sr", "nadživeti", "надживео", "надживети"),  # "д" and "ж" are not "џ"
        ("sr", "Ljubljana", "ЉУБЉАНИ", "Љубљана"),
        ("sr", "књига", "knjigu", "knjiga"),
        ("tr", "kiz", "KIZLAR", "kız"),
        ("tr", "Izmir", "İzmir'de", "İzmir"),
        ("tr", "sınır", "sinirler", "sinir"),
        ("fa", "12", "۱۲", "۱۲"),
        ("ro", "țară", "ţările", "țară"),
        ("ar", "كِتَاب", "كُتُب", "كِتَاب"),
    ],
)
def test_a_lemma_is_written_as_its_word_is(lang, lemma, word, written):
    assert spelling_of(lang).written_like(lemma, word) == written


def test_a_word_is_cut_where_its_respelling_is():
    assert spelling_of("he").cut_like("וְהַבַּיִת", ["ו", "ה", "בית"]) == ["וְ", "הַ", "בַּיִת"]
    assert PLAIN.cut_like("da\u0301melo", ["dá", "me", "lo"]) == ["da\u0301", "me", "lo"]
    assert spelling_of("sr").cut_like("њу", ["n", "ju"]) is None


def test_a_distinction_on_which_a_corpus_relies_is_kept():
    counts = [("всё", "PRON", 9), ("все", "DET", 5), ("ещё", "ADV", 7), ("еще", "ADV", 2)]
    spelling = spelling_of("ru").keeping_apart(counts)
    assert [spelling(word) for word in ("Всё", "все", "ещё")] == ["Всё", "все", "еще"]


def test_a_table_survives_saving_and_pickling():
    spelling = spelling_of("sr").replace(distinct=["да"])
    for copy in Spelling.from_payload(spelling.to_payload()), pickle.loads(pickle.dumps(spelling)):
        assert (copy("да"), copy("не"), copy.written_like("biti", "је")) == ("да", "ne", "бити")
    assert AS_WRITTEN("e\u0301’") == "e\u0301’"


@pytest.mark.parametrize(
    "damage", [{"letters": {"ab": "c"}}, {"letters": {"a": 1}}, {"script": "x"}]
)
def test_a_damaged_table_is_refused(damage):
    with pytest.raises(ValueError, match="damaged"):
        Spelling.from_payload(PLAIN.to_payload() | damage)
