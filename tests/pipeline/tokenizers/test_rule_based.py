import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np
import pytest
import spacy
from spacy.attrs import ID, IDS, LOWER, NORM
from spacy.lang.norm_exceptions import BASE_NORMS
from spacy.tokenizer import Tokenizer as SpacyTokenizer
from spacy.util import compile_infix_regex, compile_prefix_regex, compile_suffix_regex
from spacy.vocab import Vocab
from tokenizing import (
    LANGUAGES,
    annotations,
    both_tokenizers,
    differences,
    our_tokenizer,
    random_texts,
)

from spacy_hmm import ModelFileError
from spacy_hmm.docio import tokens as docio_tokens
from spacy_hmm.pipeline.tokenizers.lexemes import use_compiled_getters
from spacy_hmm.pipeline.tokenizers.rule_based import FORMAT, Tokenizer
from spacy_hmm.pipeline.tokenizers.segmenter import Segmenter

CONFIG = {"nlp": {"tokenizer": {"@tokenizers": "spacy_hmm.Tokenizer.v1"}}}
TEXTS = ["", " ", "\n", " a  b \n", "I can't (won't!) go:) to N.Y.C.", "a" * 300 + "-b" * 20 + "!"]


@pytest.fixture(scope="module")
def english():
    """Neither may be changed."""
    return both_tokenizers("en")


@pytest.fixture(scope="module")
def texts(english):
    return TEXTS + random_texts(english[1].rules, 200)


def words(tokenizer, text):
    return [token.text for token in tokenizer(text)]


# spaCy takes seconds to make its French and Indonesian tokenizers. The benchmark has those too.
@pytest.mark.parametrize("lang", [lang for lang in LANGUAGES if lang not in ("fr", "id", "nl")])
def test_random_texts_are_cut_as_by_spacy(lang):
    ours, theirs = both_tokenizers(lang)
    assert differences(ours, theirs, TEXTS[:5] + random_texts(theirs.rules, 60)) == []


def test_treebanks_are_cut_as_by_spacy(english, corpora):
    starts = [path.read_text("utf-8")[:20_000] for path in corpora.glob("*-ud-test.conllu")]
    texts = re.findall("^# text = (.*)", "\n".join(starts), re.MULTILINE)
    assert texts and differences(*english, texts) == []


def test_lexemes_are_spacys(english, texts):
    attrs = [name for name in IDS if name.startswith(("IS_", "LIKE_"))]
    attrs += ["LOWER", "NORM", "SHAPE", "PREFIX", "SUFFIX", "LANG", "LENGTH"]
    ours, theirs = (tokenizer(" ".join(texts)).to_array(attrs) for tokenizer in english)
    assert ours.tolist() == theirs.tolist()
    assert b"spacy_hmm" not in pickle.dumps(english[0]("A pickled Doc needs only spaCy."))


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_compiled_getters_agree_on_number_words_and_their_neighbours(lang):
    theirs, ours = (spacy.util.get_lang_class(lang)(create_tokenizer=id).vocab for _ in range(2))
    use_compiled_getters(ours)
    listed = vars(import_module(f"spacy.lang.{lang}.lex_attrs"))
    words = [word for name in listed if name.endswith("_words") for word in listed[name]]
    words += [*BASE_NORMS, "3rd", "1,000", "三百五十", "İ", "猫"]
    for word in (form for w in words for form in (w, w.upper(), f"{w}十", f"-{w}")):
        for attr, getter in theirs.lex_attr_getters.items():
            assert ours.lex_attr_getters[attr](word) == getter(word), word


@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.parametrize("make", [Tokenizer, Segmenter])
def test_cached_words_follow_a_vocab_that_is_loaded_anew(monkeypatch, make, in_place):
    monkeypatch.setattr(docio_tokens, "in_place", in_place)
    vocab = Vocab()
    tokenizer = make(vocab)
    for _ in range(2):
        tokenizer("a zorb  b")
        vocab.from_bytes(vocab.to_bytes())
    vocab["zorb"].is_stop = True
    with vocab.memory_zone():
        assert [token.idx for token in tokenizer("zorb new b")] == [0, 5, 9]
    found = [(token.text, token.idx, token.is_stop) for token in tokenizer("new zorb")]
    assert found == [("new", 0, False), ("zorb", 4, True)]


@pytest.mark.parametrize("make", [Tokenizer, Segmenter])
def test_words_that_python_hashes_alike_stay_apart(make):
    tokenizer, texts = make(Vocab()), ["no", "潮", "  ", "†"] * 2
    assert [tokenizer(text).text for text in texts] == texts


def test_lexemes_follow_a_users_getters_and_vectors():
    def fail(word):
        raise RuntimeError(word)

    vocab = Vocab({NORM: lambda word: word[::-1], LOWER: lambda word: None})
    vocab.set_vector("cat", np.ones(2, "f"))
    tokenizer, is_long = Tokenizer(vocab), vocab.add_flag(lambda word: len(word) > 3)
    found = [(t.norm_, t.lower, t.check_flag(is_long), t.has_vector) for t in tokenizer("cat dogs")]
    assert found == [("tac", 0, False, True), ("sgod", 0, True, False)]
    vocab.lex_attr_getters[ID] = len
    assert tokenizer("mice")[0].rank == 4
    vocab.lex_attr_getters[NORM] = fail
    with pytest.raises(RuntimeError):
        tokenizer("half")
    assert "half" not in vocab


def test_a_users_own_rules_count_at_once(texts):
    ours, theirs = both_tokenizers("en")
    texts = [*texts[:5], *texts[6:40], "gimme, gimme! New  York New York. #tag a-b/c 1+1 (x y) z"]
    defaults = spacy.util.get_lang_class("en").Defaults
    assert differences(ours, theirs, texts) == []
    for tokenizer in (ours, theirs):
        tokenizer.add_special_case("gimme", [{"ORTH": "gim", "NORM": "give"}, {"orth": "me"}])
        tokenizer.add_special_case("New York", [{"ORTH": "New York"}])
        tokenizer.add_special_case("y) z", [{"ORTH": "y) "}, {"ORTH": "z"}])
    assert differences(ours, theirs, texts) == []
    changes = {
        "rules": {s: tokens for s, tokens in theirs.rules.items() if "'" not in s and len(s) < 9},
        "prefix_search": compile_prefix_regex([*defaults.prefixes, "-", r"\d+"]).search,
        "suffix_search": compile_suffix_regex([r"[^\w]", "(?i:ING)", "s"]).search,
        "infix_finditer": compile_infix_regex([r"(?<=[a-z])(?=[A-Z])", "[/+]", r"\b"]).finditer,
        "token_match": lambda string: string.startswith("#"),
        "url_match": None,
        "faster_heuristics": False,
    }
    for name, value in changes.items():
        setattr(ours, name, value)
        setattr(theirs, name, value)
        assert differences(ours, theirs, texts) == [], name


def test_it_stands_in_for_spacys_class(english, texts):
    ours, theirs = english
    assert isinstance(ours, SpacyTokenizer) and ours.rules == theirs.rules
    assert [doc.text for doc in ours.pipe(texts)] == texts
    assert (ours.find_prefix("(a"), ours.find_suffix("a's")) == (1, 2)
    for text in texts[:15]:
        assert ours.explain(text) == theirs.explain(text)
    assert words(Tokenizer(ours.vocab), "no rules, at all") == ["no", "rules,", "at", "all"]


@pytest.mark.parametrize(
    "tokens",
    [
        [{"ORTH": "a"}],
        [{"ORTH": "ab", "POS": "X"}],
        [{"ORTH": "ab"}, {"ORTH": ""}],
        [],
        [{"ORTH": "ab", "NORM": b"a"}],
    ],
)
def test_a_bad_special_case_is_refused(english, tokens):
    with pytest.raises(ValueError, match="special case 'ab'"):
        english[0].add_special_case("ab", tokens)
    assert "ab" not in english[0].rules


def test_the_cache_is_bounded(english, texts):
    ours = our_tokenizer("en")
    ours.max_cache_size = 20
    for text in texts:
        assert annotations(ours(text)) == annotations(english[1](text))
        assert ours._cutter.cached_tokens <= 20


def test_memory_zones_keep_nothing_and_lose_nothing(english, texts):
    nlp = spacy.blank("en", config=CONFIG)
    nlp(texts[10])
    sizes = len(nlp.vocab.strings), len(list(nlp.vocab))
    for _ in range(2):
        with nlp.memory_zone():
            assert differences(nlp, english[1], texts) == []
            assert [nlp(text).text for text in texts] == texts
        assert (len(nlp.vocab.strings), len(list(nlp.vocab))) == sizes
    assert [nlp(text).text for text in texts] == texts
    assert [token.norm_ for token in nlp("can't")] == ["can", "not"]


def test_threads_and_processes(english, texts):
    nlp = spacy.blank("en", config=CONFIG)
    nlp.tokenizer.max_cache_size = 50
    expected = [annotations(english[1](text)) for text in texts]
    with ThreadPoolExecutor(4) as pool:
        assert list(map(annotations, pool.map(nlp, texts))) == expected
    assert list(map(annotations, nlp.pipe(texts, n_process=2, batch_size=50))) == expected


def test_saved_and_pickled_with_a_users_rules(tmp_path, texts):
    nlp = spacy.blank("en", config=CONFIG)
    nlp.tokenizer.add_special_case("gimme", [{"ORTH": "gim", "NORM": "give"}, {"ORTH": "me"}])
    nlp.tokenizer.token_match = re.compile("#[a-z]+", re.IGNORECASE).fullmatch
    nlp.to_disk(tmp_path)
    from_bytes = spacy.blank("en", config=CONFIG).from_bytes(nlp.to_bytes())
    for copy in (spacy.load(tmp_path), from_bytes, pickle.loads(pickle.dumps(nlp))):
        assert type(copy.tokenizer) is Tokenizer
        assert differences(copy, nlp, [*texts, "gimme #TAG #tag!"]) == []
        assert copy.tokenizer.to_bytes() == nlp.tokenizer.to_bytes()


def test_it_opens_a_pipeline_saved_with_spacys_tokenizer(tmp_path, texts):
    nlp = spacy.blank("en")
    nlp.tokenizer.add_special_case("a-b", [{"ORTH": "a-b", "NORM": "ab"}])
    nlp.tokenizer.url_match = None
    nlp.to_disk(tmp_path)
    faster = spacy.load(tmp_path, config=CONFIG)
    assert type(faster.tokenizer) is Tokenizer
    assert differences(faster, nlp, [*texts, "(a-b)"]) == []


def test_a_function_cannot_be_saved(english):
    with pytest.raises(ValueError, match="token_match cannot be saved"):
        Tokenizer(english[0].vocab, token_match=str.isupper).to_bytes()


def test_a_file_whose_pattern_has_the_wrong_method_is_refused(english):
    payload = FORMAT.loads(english[0].to_bytes(), dict)
    payload["patterns"]["prefix_search"] = ["a", 0, "finditer"]
    with pytest.raises(ModelFileError, match="unknown kind"):
        english[0].from_bytes(FORMAT.dumps(payload))


def test_a_damaged_file_changes_nothing(english):
    ours, theirs = english
    good = ours.to_bytes()
    payload = FORMAT.loads(good, dict)
    bad = [b"", good[:-9], theirs.to_bytes(exclude=["vocab"])[:-9], b"\x80"]
    bad += [FORMAT.dumps(payload | {"special_cases": {"ab": [["a", ""]]}})]
    for pattern in (["(", 0, "search"], ["a", 0, "__init__"], [b"a", 0, "search"]):
        bad += [FORMAT.dumps(payload | {"patterns": payload["patterns"] | {"url_match": pattern}})]
    for data in bad:
        with pytest.raises(ModelFileError, match="Cannot load tokenizer"):
            ours.from_bytes(data)
    assert ours.to_bytes() == good


def test_loading_keeps_a_compiled_pattern_that_is_the_saved_one():
    def with_token_match(method):
        return Tokenizer(Vocab(), suffix_search=re.compile("!$").search, token_match=method)

    own = re.compile("(?i)a!").match
    data = with_token_match(own).to_bytes()
    assert with_token_match(own).from_bytes(data).token_match is own
    for other in (None, re.compile("a!").match, len):
        loaded = with_token_match(other).from_bytes(data)
        assert [token.text for token in loaded("A! b!")] == ["A!", "b", "!"]
        assert loaded.token_match("A!") and loaded.to_bytes() == data


def test_chinese_numbers_are_spacys():
    vocab = spacy.blank("zh").vocab
    theirs = vocab.lex_attr_getters[spacy.attrs.LIKE_NUM]
    use_compiled_getters(vocab)
    ours = vocab.lex_attr_getters[spacy.attrs.LIKE_NUM]
    words = [chr(first) + rest for first in range(0x3000, 0xA000) for rest in ("", "十", "壹")]
    assert ours is not theirs and list(filter(ours, words)) == list(filter(theirs, words)) != []
