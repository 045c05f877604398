import math
import pickle
import random
from collections import Counter

import pytest
import srsly
from hypothesis import given
from hypothesis import strategies as st

from spacy_hmm.segmenter import clitics
from spacy_hmm.segmenter.clitics import CliticSplitter, written_like

STEMS = ["habl", "mir", "tom", "cant", "llev", "dej", "llam", "pag", "busc", "sac"]


@pytest.fixture(scope="module")
def spanish():
    tokens = Counter({(word, (word,)): 1 for word in ["pelo", "hielo", "modelo", "Carlo", "vuelo"]})
    for stem in STEMS:
        tokens.update((stem + ending, (stem + ending,)) for ending in ("ar", "ando"))
    for stem in STEMS[:7]:
        tokens[stem + "arlo", (stem + "ar", "lo")] += 1
        tokens[stem + "ándoselo", (stem + "ando", "se", "lo")] += 1
    return CliticSplitter.fit(tokens, {})


@pytest.mark.parametrize(
    ("token", "words"),
    [
        ("mirarlo", "mirar lo"),
        ("pagarlo", "pagar lo"),
        ("Pintarlo", "Pintar lo"),
        ("Buscándoselo", "Buscando se lo"),
        ("SACÁNDOSELO", "SACANDO SE LO"),
        ("Carlo", "Carlo"),
        ("abuelo", "abuelo"),
        ("lo", "lo"),
        ("a" * 100 + "arlo", "a" * 100 + "arlo"),
    ],
)
def test_new_tokens_are_split_and_respelt_like_those_seen(spanish, token, words):
    saved = srsly.msgpack_loads(srsly.msgpack_dumps(spanish.to_payload()))
    assert spanish(token) == CliticSplitter.from_payload(saved)(token) == tuple(words.split())


@given(st.text("aálosendİΣ’ ", min_size=1), st.sampled_from(["", "arlo", "ándoselo"]))
def test_a_cut_always_spells_the_token(spanish, start, end):
    pieces = spanish.cut(start + end)
    assert "".join(pieces) == start + end and all(pieces)


@pytest.mark.parametrize(
    ("token", "words", "written"),
    [
        ("Do", "de o", "De o"),
        ("DO", "de o", "DE O"),
        ("À", "a a", "A a"),
        ("d’Água", "de água", "de Água"),
        ("ΣΤΟΥΣ", "σ τους", "Σ ΤΟΥΣ"),
        ("Aby", "aby by", "Aby by"),
        ("İyiydi", "iyi ydi", "İyi ydi"),
    ],
)
def test_words_take_their_capitals_from_the_token(token, words, written):
    assert written_like(token, words.split()) == tuple(written.split())


def test_the_weights_are_those_of_the_best_penalised_likelihood(monkeypatch):
    """Each feature's expected count, summed plainly over every path, must balance its penalty."""
    monkeypatch.setattr(clitics, "L1", 0)
    draw = random.Random(0)
    gold = {}
    for _ in range(60):
        words = ["u"] * draw.randint(0, 1) + ["".join(draw.choices("uabs", k=4))]
        words += ["s"] * draw.randint(0, 1)
        gold["".join(words)] = tuple(words)
    splitter = CliticSplitter.fit(Counter(gold.items()), {})
    slopes = Counter({name: 2 * clitics.L2 * w for name, w in splitter.weights.items()})
    for token, words in gold.items():
        host = max(words, key=len)
        finder = splitter._finder
        paths = {path: finder.features(token, path, host) for path in finder.paths(token)}
        odds = {p: math.exp(sum(splitter.weights.get(n, 0) for n in paths[p])) for p in paths}
        for path, names in paths.items():
            prefix, stem, suffix = path
            is_right = (*prefix[2], stem, *suffix[2]) == words
            for name in names:
                slopes[name] += odds[path] / sum(odds.values()) - is_right
    assert len(slopes) > 100 and max(map(abs, slopes.values())) < 0.05


@pytest.mark.parametrize(
    ("lang", "token", "words"),
    [
        ("es", "Dámelo", "Da me lo"),
        ("es", "cómetelas", "come te las"),
        ("es", "DECÍRSELO", "DECIR SE LO"),
        ("es", "envíaselo", "envía se lo"),
        ("es", "déselo", "dé se lo"),
        ("es", "de\u0301moselo", "demos se lo"),
        ("es", "caramelo", "caramelo"),
        ("es", "cárteles", "cárteles"),
        ("es", "llámelo", "llámelo"),
        ("es", "compártelo", "compártelo"),
        ("es", "Duérmete", "Duérmete"),
        ("es", "alértelo", "alértelo"),
        ("es", "ofértelo", "ofértelo"),
        ("es", "encártelo", "encártelo"),
        ("es", "compártemelo", "comparte me lo"),
        ("es", "comprártelo", "comprar te lo"),
        ("pt", "deu-lho", "deu lhe o"),
        ("pt", "mostrou-no-las", "mostrou nos las"),
        ("pt", "dar-ta-ei", "darei te a"),
        ("pt", "Palmas-TO", "Palmas-TO"),
        ("it", "Dirglielo", "Dir glie lo"),
        ("it", "dammelo", "da me lo"),
        ("it", "andarsene", "andar se ne"),
        ("it", "clientela", "clientela"),
        ("es", "decídmelo", "decid me lo"),
        ("es", "tráigamelo", "traiga me lo"),
        ("xx", "dámelo", "dámelo"),
    ],
)
def test_a_languages_clusters_need_no_examples(lang, token, words):
    splitter = pickle.loads(pickle.dumps(CliticSplitter.fit({}, {}, lang)))
    assert splitter(token) == tuple(words.split())


def test_the_corpus_overrules_the_clusters():
    assert CliticSplitter.fit({("darsene", ("darsene",)): 1}, {}, "it")("darsene") == ("darsene",)


def test_a_mark_stays_with_its_letter():
    hosts = ["בית", "ילד", "ספר", "כלב", "דלת"]
    tokens = {(f"ו{host}", ("ו", host)): 1 for host in hosts} | {(h, (h,)): 1 for h in hosts}
    splitter = CliticSplitter.fit(tokens, {}, "he")
    assert splitter.cut("וְסֵפֶר") == ("וְ", "סֵפֶר")
    assert splitter.cut("ו\u0331ספר") == ("ו\u0331ספר",)  # a mark that Hebrew does not use
