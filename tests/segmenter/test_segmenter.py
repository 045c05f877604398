import itertools
import pickle
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import regex
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc
from spacy.training import Example

from spacy_hmm import segmenter
from spacy_hmm.core import storage
from spacy_hmm.formats import read_docs
from spacy_hmm.pipeline.tokenizers.segmenter import BUNDLED
from spacy_hmm.segmenter import training, units

ROOT = Path(__file__).parents[2]
SAMPLE = [line.split() for line in (ROOT / "corpus/zh-words.txt").read_text("utf-8").splitlines()]
VIETNAMESE = [
    ["Học sinh", "đi", "học", "ở", "Hà Nội", "."],
    ["Tôi", "là", "học sinh", "."],
    ["Hà Nội", "rất", "đẹp", "."],
]
TRICKY = "中国人的，。 \t\r\n\u3000aZ9１.,-@/:…é\u0301\u200d\ufe0f😀🇨𠮷각\u1161ก่क्\u0600\0"
texts = st.text(st.characters(codec="utf-8") | st.sampled_from(TRICKY), max_size=40)


def blank(lang="zh", **settings):
    tokenizer = {"@tokenizers": "spacy_hmm.Segmenter.v1", **settings}
    return spacy.blank(lang, config={"nlp": {"tokenizer": tokenizer}})


def words(nlp, text):
    return [token.text for token in nlp(text)]


def cuts(pieces):
    return set(itertools.accumulate(map(len, pieces), initial=0))


@pytest.fixture(scope="module")
def zh():
    return blank()


@pytest.fixture(scope="module")
def vi():
    nlp = blank("vi")
    nlp.tokenizer.train(VIETNAMESE)
    return nlp


@settings(max_examples=300)
@given(texts)
def test_text_never_changes(zh, vi, text):
    assert zh(text).text == vi(text).text == text


@settings(max_examples=300)
@given(texts)
def test_no_grapheme_cluster_or_unit_is_cut(zh, text):
    text = "".join(text.split())
    found = cuts(words(zh, text))
    assert found <= cuts(regex.findall(r"\X", text))
    assert found <= cuts(units.split_units(text))


@pytest.mark.parametrize(
    "whole",
    [
        *["iPhone15", "Wi-Fi", "COVID-19", "don't", "naïve", "Москва", "ＮＡＳＡ", "cafe\u0301"],
        *["3.14", "1,234,567.89", "7,5", "12:30", "192.168.0.1", "３．１４", "１，０００"],
        *["https://example.com/a_(b)?x=1&y=2#z", "www.example.org", "example.com/a/b"],
        *["ｈｔｔｐ：／／ｅｘａｍｐｌｅ．ｃｏｍ／ａ", "li.na+x@example.com.cn", "ａ＠ｂｃ．ｃｏｍ"],
        *["https://a.com/?a[]=1&b={x}", "s3://bucket/key", "example.com:8080", "co\xadop"],
        *["o'neil@example.com", "josé@example.com"],
        *["👨‍👩‍👧", "👍🏽", "🇨🇳", "1️⃣", "……"],
    ],
)
def test_foreign_matter_is_one_token(zh, whole):
    assert whole in words(zh, f"他看到了{whole}，然后走了。")
    assert words(zh, whole) == [whole]


def test_neighbours_of_foreign_matter_are_not_swallowed(zh):
    assert words(zh, "😀😀🇨🇳🇺🇸") == ["😀", "😀", "🇨🇳", "🇺🇸"]
    assert words(zh, "http://a.cn，http://b.cn.") == ["http://a.cn", "，", "http://b.cn", "."]
    for before in ("第1", "App."):
        assert "https://a.cn/b" in words(zh, f"{before}https://a.cn/b")
    assert "，" in words(zh, "人数为20，300人缺席")


@pytest.mark.parametrize("text", ["", " ", " a  b ", "a\n\nb \t c  ", "a\u3000b\r\n"])
def test_whitespace_is_as_in_spacys_tokenizer(zh, text):
    assert words(zh, text) == words(spacy.blank("xx"), text)


def test_the_search_equals_listing_every_segmentation():
    model = segmenter.train(SAMPLE)
    splitter = segmenter.WordSplitter(model)
    tables = [(t.template, dict(zip(t.keys.tolist(), t.scores, strict=True))) for t in model.tables]

    def score(pieces):
        codes, starts = [0] * 4, [1] * 4
        for piece in pieces:
            for k, character in enumerate(piece):
                kind = units.describe(character)[1]
                known = character in model.symbols
                codes.append((16 + model.symbols.index(character) if known else kind) << 4 | kind)
                starts.append(int(k == 0))
        codes, starts = [*codes, 0, 0], [*starts, 1, 1, 1]
        total = 0
        for at in range(4, len(codes)):
            window = codes[at - 2] << 42 | codes[at - 1] << 21 | codes[at]
            label = int("".join(map(str, starts[at - 2 : at + 2])), 2)
            total += sum(int(rows[window & t][label]) for t, rows in tables if window & t in rows)
        return total

    rng = np.random.default_rng(0)
    for _ in range(30):
        text = "".join(rng.choice(list("我们学生在北京工作的龘一。"), rng.integers(1, 8)))
        inner = range(1, len(text))
        every = (
            [text[a:b] for a, b in itertools.pairwise([0, *chosen, len(text)])]
            for n in range(len(text))
            for chosen in itertools.combinations(inner, n)
        )
        assert score(splitter.split(text)[0]) == max(map(score, every))


def test_training_alone_with_counts_gives_kneser_ney(monkeypatch):
    """The tables must add up to the textbook recursion, but for a constant per unit."""
    monkeypatch.setattr(training, "COUNTED_SHARE", 1.0)
    monkeypatch.setattr(training, "STOPS", "")
    corpus = [["甲乙", "丙"], ["甲", "乙丙", "甲乙"], ["丙甲乙", "丙"], ["甲乙", "丙"]]
    model = segmenter.train(corpus)

    def pairs(sentence):
        return [(c, i == 0, i == len(w) - 1) for w in sentence for i, c in enumerate(w)]

    pad = ("", True, True)
    stream = [pad, pad] + [p for sentence in corpus for p in [*pairs(sentence), pad, pad]]
    grams = {3: [(stream[i - 2], stream[i - 1], stream[i]) for i in range(len(stream))]}
    for n in (2, 1):
        grams[n] = [gram[1:] for gram in set(grams[n + 1])]

    def probability(gram):
        if not gram:
            return 1 / 16
        seen = [other for other in grams[len(gram)] if other[:-1] == gram[:-1]]
        if not seen:
            return probability(gram[1:])
        discount = training.DISCOUNTS[len(gram) - 1]
        own = max(seen.count(gram) - discount, 0)
        return (own + discount * len(set(seen)) * probability(gram[1:])) / len(seen)

    def by_tables(line):
        total = 0
        for gram in zip(line, line[1:], line[2:], strict=False):
            codes = [
                (16 + model.symbols.index(c)) << 4 | units.Kind.HAN if c else 0 for c, *_ in gram
            ]
            window = codes[0] << 42 | codes[1] << 21 | codes[2]
            label = gram[0][1] << 3 | gram[1][1] << 2 | gram[2][1] << 1 | gram[2][2]
            total += sum(t.scores[t.keys == window & t.template, label].sum() for t in model.tables)
        return total / training.STEPS_PER_NAT

    gaps = []
    for sentence in (["甲乙", "丙", "丙"], ["甲", "乙丙丙"], ["乙", "乙", "甲丙"], ["丙甲乙丙"]):
        line = [pad, pad, *pairs(sentence), pad, pad]
        exact = sum(np.log(probability(tuple(line[i : i + 3]))) for i in range(len(line) - 2))
        gaps.append(by_tables(line) - exact)
    assert np.ptp(gaps) < 0.03


def test_a_user_word_is_kept_and_its_neighbours_adapt():
    nlp = blank()
    text = "我们用维特比算法"
    before = words(nlp, text)
    assert "维特比" not in before
    nlp.tokenizer.add_word("维特比")
    assert words(nlp, text) == ["我们", "用", "维特比", "算法"]
    assert nlp.tokenizer.knows("维特比") and not blank().tokenizer.knows("维特比")
    assert words(blank(), text) == before
    nlp.tokenizer.remove_word("维特比")
    assert words(nlp, text) == before


@pytest.mark.parametrize(
    "added, text, expected",
    [
        (["北京", "大学", "北京大学"], "他在北京大学", ["他", "在", "北京大学"]),
        (["研究生", "生命"], "他研究生命的起源", ["他", "研究", "生命", "的", "起源"]),
        (["哈哈"], "哈哈哈哈", ["哈哈", "哈哈"]),
        (["C++", "New York"], "在New York写Ｃ＋＋", ["在", "New York", "写", "Ｃ＋＋"]),
        (["New York"], "New\nYork", ["New", "\n", "York"]),
        (["北京"], "北 京", ["北", "京"]),
        (["Phone"], "iPhone", ["iPhone"]),
        (["京"], "北京", ["北", "京"]),
    ],
)
def test_user_words_that_overlap_or_hold_other_matter(added, text, expected):
    nlp = blank()
    for word in added:
        nlp.tokenizer.add_word(word)
    assert words(nlp, text) == expected


@pytest.mark.parametrize("word", ["", " ", "长" * 101])
def test_an_impossible_user_word_is_refused(zh, word):
    with pytest.raises(ValueError, match="1 to 100 characters"):
        zh.tokenizer.add_word(word)


def test_syllables_are_joined_only_across_one_space(vi, zh):
    assert vi.tokenizer.syllables and not zh.tokenizer.syllables
    expected = ["Tôi", "là", "học sinh", "ở", "Hà Nội", "."]
    for form in ("NFC", "NFD"):
        found = words(vi, unicodedata.normalize(form, "Tôi là học sinh ở Hà Nội."))
        assert found == [unicodedata.normalize(form, word) for word in expected]
    assert words(vi, "học\nsinh") == ["học", "\n", "sinh"]


@pytest.mark.parametrize(
    "sentence", [["私", "は", "コーヒー", "を", "飲み", "ます"], ["ฉัน", "ดื่ม", "น้ำ", "ทุก", "วัน"]]
)
def test_other_scripts_train_the_same_way(sentence):
    nlp = blank("xx")
    nlp.tokenizer.train([sentence, sentence[::-1]])
    shuffled = sentence[2:] + sentence[:2]
    assert words(nlp, "".join(shuffled)) == shuffled


def test_without_a_model_it_says_how_to_train_one():
    nlp = blank("th")
    with pytest.warns(UserWarning, match="no model for the language 'th'"):
        assert words(nlp, "你好abc") == ["你", "好", "abc"]
    assert not blank().from_bytes(nlp.to_bytes()).tokenizer.is_ready


def test_initialize_trains_only_when_asked():
    nlp = blank()
    doc = Doc(nlp.vocab, ["我们喜", "欢"], [False, False])
    nlp.initialize(lambda: [Example(doc, doc)])
    nlp.config["initialize"]["tokenizer"]["train"] = True
    nlp.initialize()
    assert nlp.tokenizer.is_bundled and words(nlp, doc.text) == ["我们", "喜欢"]
    nlp.initialize(lambda: [Example(doc, doc)])
    assert not nlp.tokenizer.is_bundled and words(nlp, doc.text) == ["我们喜", "欢"]


@pytest.mark.parametrize(
    "corpus, cause", [([], "no words"), ([[" "]], "no words"), (["我 们"], "list of words")]
)
def test_failed_training_changes_nothing(corpus, cause):
    nlp = blank()
    with pytest.raises((ValueError, TypeError), match=cause):
        nlp.tokenizer.train(corpus)
    assert nlp.tokenizer.is_bundled


def test_limits_are_refused(zh, monkeypatch):
    with pytest.raises(ValueError, match="limit of 5,000,000"):
        zh.tokenizer.split("中" * 5_000_001)
    monkeypatch.setattr(training, "MAX_CHARACTERS", 100)
    with pytest.raises(ValueError, match="limit of 100"):
        segmenter.train(itertools.repeat(["中国"]))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("lang, corpus", [("zh", "zh-words.txt"), ("xx", "zh-train.conllu")])
def test_spacy_train(tmp_path, lang, corpus):
    overrides = {
        "nlp.lang": lang,
        "paths.train": str(ROOT / "corpus" / corpus),
        "paths.dev": str(ROOT / "corpus/zh-dev.conllu"),
        "paths.dictionary": str(ROOT / "corpus/zh-dictionary.txt"),
    }
    spacy_train(ROOT / "configs/segmenter.cfg", tmp_path, overrides=overrides)
    nlp = spacy.load(tmp_path / "model-best")
    assert not nlp.tokenizer.is_bundled
    assert 0.8 < nlp.meta["performance"]["token_f"] < 1
    assert words(nlp, "我们研究隐马尔可夫模型") == ["我们", "研究", "隐马尔可夫模型"]


def test_round_trips_and_processes(tmp_path):
    nlp = blank()
    nlp.tokenizer.train(SAMPLE)
    nlp.tokenizer.add_word("维特比")
    nlp.to_disk(tmp_path)
    lines = ["我们用维特比算法处理文本。", "", "中华人民共和国 ok"]
    expected = [words(nlp, line) for line in lines]
    assert expected != [words(blank(), line) for line in lines]
    copies = (
        spacy.load(tmp_path),
        blank().from_bytes(nlp.to_bytes()),
        pickle.loads(pickle.dumps(nlp)),
    )
    for copy in copies:
        assert [words(copy, line) for line in lines] == expected
        assert copy.tokenizer.to_bytes() == nlp.tokenizer.to_bytes()
    assert [[t.text for t in doc] for doc in nlp.pipe(lines, n_process=2)] == expected


def test_the_same_corpus_gives_the_same_model():
    assert segmenter.train(SAMPLE).to_payload() == segmenter.train(SAMPLE).to_payload()


def test_threads_and_cuts_at_line_breaks_change_nothing(zh):
    rng = np.random.default_rng(0)
    ends = ["\n", " \n  ", "\r\n\n", " ", ""]
    text = "".join(
        "".join(SAMPLE[k % len(SAMPLE)])[: k % 9] + ends[k % 5] for k in rng.permutation(9000)
    )
    expected = zh.tokenizer._loaded().split(text)
    assert blank(n_threads=3).tokenizer.split(text) == expected
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(zh.tokenizer.split, [text] * 3)) == [expected] * 3


def test_a_very_long_line_is_cut_like_its_parts(zh):
    sentence = "".join(word for words in SAMPLE for word in words if word.isalpha())
    repeated = zh.tokenizer.split(sentence * 3)[0]
    size = len(repeated) // 3
    first, middle, last = repeated[:size], repeated[size:-size], repeated[-size:]
    assert zh.tokenizer.split(sentence * 200)[0] == first + middle * 198 + last


def test_the_saved_model_of_format_1_still_opens():
    nlp = blank("xx")
    nlp.tokenizer.from_disk(ROOT / "tests/saved/segmenter-1")
    expected = ["学生", "在", "北京", "研究", "维特比", "算法", "。"]
    assert words(nlp, "".join(expected)) == expected


def test_the_saved_model_of_format_2_reads_variants_as_their_symbols():
    nlp = blank("xx")
    nlp.tokenizer.from_disk(ROOT / "tests/saved/segmenter-2")
    assert words(nlp, "學習愛學生們") == ["學習", "愛", "學生們"]


@pytest.mark.parametrize(
    ("folder", "expected"), [("segmenter-2-confused", ["of色"]), ("segmenter-3", ["of", "色"])]
)
def test_only_a_model_of_format_2_takes_of_for_the_character_with_its_bytes(folder, expected):
    tokenizer = blank("xx").tokenizer.from_disk(ROOT / "tests/saved" / folder)
    for _ in range(2):
        assert [tokenizer.split(text)[0] for text in ("of色", "景色")] == [expected, ["景色"]]
        tokenizer.from_bytes(tokenizer.to_bytes())


@pytest.mark.parametrize(
    "damage",
    [
        lambda payload: payload["model"]["tables"][0].update(scores=b"\0\0"),
        lambda payload: payload["model"]["tables"][0].update(template=1),
        lambda payload: payload["model"]["tables"][0].update(template=2**64 - 1),
        lambda payload: payload["model"].update(symbols=[1]),
        lambda payload: payload["model"].update(variants={"學": "学"}),
        lambda payload: payload.update(user_words=[""], wanted=b"\1"),
        lambda payload: payload.pop("model"),
    ],
)
def test_a_damaged_model_is_refused_and_changes_nothing(vi, damage):
    payload = vi.tokenizer.to_payload()
    damage(payload)
    nlp = blank()
    with pytest.raises(storage.ModelFileError):
        nlp.tokenizer.from_bytes(storage.ModelFormat("segmenter", 2).dumps(payload))
    assert words(nlp, "我们喜欢") == ["我们", "喜欢"]


def test_the_bundled_models_are_small():
    assert sum(path.stat().st_size for path in BUNDLED.parent.glob("zh*")) < 7_000_000


@pytest.mark.parametrize("lang, name, least", [("zh", "zh_gsdsimp", 0.96), ("vi", "vi_vtb", 0.924)])
def test_accuracy_on_a_treebank(corpora, lang, name, least):
    nlp = blank(lang)
    if lang == "vi":
        nlp.tokenizer.train(read_docs(corpora / f"{name}-ud-train.conllu", nlp.vocab))
    gold = read_docs(corpora / f"{name}-ud-test.conllu", nlp.vocab)
    assert nlp.tokenizer.score([Example(nlp(doc.text), doc) for doc in gold])["token_f"] >= least


def test_forms_that_python_stores_as_the_same_bytes_are_told_apart():
    config = {"nlp": {"tokenizer": {"@tokenizers": "spacy_hmm.Segmenter.v1"}}}
    tokenizer = spacy.blank("xx", config=config).tokenizer
    tokenizer.train([["no", "水"], ["潮水"], ["好"]] * 20)
    assert tokenizer.split("no水")[0] == ["no", "水"] and tokenizer.split("潮水")[0] == ["潮水"]
    tokenizer.add_word("潮好")
    assert tokenizer.split("no好")[0] == ["no", "好"]
