import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.cli.train import train
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_hmm import ModelFileError
from spacy_hmm.docio import tokens
from spacy_hmm.docio.examples import gold_example
from spacy_hmm.docio.lemmas import LemmaCache
from spacy_hmm.formats import read_docs
from spacy_hmm.lemmas.training import pack_votes
from spacy_hmm.lexicon import Lexicon
from spacy_hmm.pipeline.migrations import FORMATS

ROOT = Path(__file__).parents[2]


def tagged(vocab, text):
    """From "word/TAG/UPOS/lemma" for each word, where any part but the first may be left out."""
    words, tags, pos, lemmas = zip(
        *([*w.split("/"), "", "", ""][:4] for w in text.split(" ")), strict=True
    )
    return Doc(vocab, list(words), tags=list(tags), pos=list(pos), lemmas=list(lemmas))


def lemmas(lemmatizer, text):
    return " ".join(token.lemma_ for token in lemmatizer(tagged(lemmatizer.vocab, text)))


def fit(lemmatizer, text):
    lemmatizer.initialize(lambda: [gold_example(tagged(lemmatizer.vocab, text))])
    return lemmatizer


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger")
    nlp.add_pipe("hmm_lemmatizer")
    return nlp


@pytest.fixture
def english(nlp):
    return nlp.create_pipe("hmm_lemmatizer")


@pytest.fixture
def untrained():
    return spacy.Language().create_pipe("hmm_lemmatizer")


def test_english_is_bundled(nlp):
    doc = nlp("The mice weren’t  zorbling in Quibbleton.")
    assert "|".join(t.lemma_ for t in doc) == "the|mouse|be|not| |zorble|in|Quibbleton|."


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (
            "stared/VBD pivoted/VBN poppies/NNS hoodies/NNS slimmer/JJR",
            "stare pivot poppy hoodie slim",
        ),
        ("then/IN et/CC lightning/VBG gurus/NN", "then et lightning guru"),  # with wrong tags
        ("EEG/NN CMS/NNS PDFs/NNS HORSES/NNS ram/NN Limoges/NNPS", "EEG CMS PDF horse ram Limoges"),
        ("she/PRP 's/VBZ never/RB flown/VBN", "she have never fly"),
        ("where/WRB ’s/VBZ/AUX she/PRP gone/VBN", "where have she go"),
        ("she/PRP 's/VBZ not/RB flying/VBG", "she be not fly"),
        ("WE/PRP 'D/MD BARELY/RB STARTED/VBN", "we have barely start"),
        ("we/PRP `d/MD rather/RB stay/VB", "we would rather stay"),
        ("'RE/NNP N´T/RB WO/MD", "be not will"),
        ("at/IN 5/CD PM/NN our/PRP$ PM/NN spoke/VBD", "at 5 p.m. our PM speak"),
    ],
)
def test_an_english_lemma_is_no_other_word(english, given, expected):
    assert lemmas(english, given) == expected


@pytest.mark.parametrize("text", ["", " \n", "_", "s", "İİİs \u200b", "x" * 5000 + "s"])
def test_no_lemma_is_empty(nlp, text):
    doc = nlp(text)
    assert doc.text == text and all(token.lemma_ for token in doc)


@pytest.mark.parametrize("text", ["saw/VBD saw/NN glorps/NNS", "saw//VERB saw//NOUN glorps/x/NOUN"])
def test_a_tag_or_a_upos_is_enough(english, text):
    assert lemmas(english, text) == "see saw glorp"


def test_with_no_tags_a_word_gets_its_usual_lemma(english):
    assert lemmas(english, "The children were reading") == "the child be read"


def test_what_is_missing_is_named(english, untrained):
    with pytest.raises(ValueError, match="no model for the language"):
        lemmas(untrained, "cats/N")
    with pytest.raises(ValueError, match="holds no lemmas"):
        fit(english, "cats/N dogs/N//_")
    assert lemmas(english, "mice/NNS") == "mouse"


def test_words_without_a_lemma_neither_teach_nor_count(untrained):
    text = "cats/N//cat dogs/N//_ rats/N"
    doc = fit(untrained, text)(tagged(untrained.vocab, "cats/N dogs/N rats/N"))
    assert [token.lemma_ for token in doc] == ["cat", "dog", "rat"]
    assert untrained.score([Example(doc, tagged(doc.vocab, text))]) == {"lemma_acc": 1.0}


def test_a_corpus_without_tags_needs_no_tagger(untrained):
    assert lemmas(fit(untrained, "cats///cat dogs///dog"), "rats") == "rat"


@pytest.mark.parametrize("in_place", [True, False])
def test_overwrite(english, monkeypatch, in_place):
    monkeypatch.setattr(tokens, "in_place", in_place)
    assert lemmas(english, "mice/NNS//mine cats/NNS") == "mouse cat"
    english.overwrite = False
    assert lemmas(english, "mice/NNS//mine men/NNS") == "mine man"


def test_the_conventions_of_spacy_are_saved_with_the_pipeline(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_lemmatizer", config={"conventions": "spacy"})
    nlp.to_disk(tmp_path)
    lemmatizer = spacy.load(tmp_path).get_pipe("hmm_lemmatizer")
    text = "These/DT States/NNPS O’Neil/NNP told/VBD them/PRP mine/PRP an/DT 10,000/CD Irish/JJ"
    assert lemmas(lemmatizer, text) == "these States O’Neil tell they mine an 10,000 irish"
    assert lemmas(lemmatizer, "These States told them") == "these States tell they"
    with pytest.raises(ValueError, match="conventions"):
        nlp.create_pipe("hmm_lemmatizer", config={"conventions": "penn"})


def test_a_lexicon_is_saved_with_the_model(untrained):
    untrained.set_lexicon(Lexicon.compile([("kine", "cow", "", "")]))
    fit(untrained, "cats/N//cat dogs/N//dog")
    loaded = spacy.Language().create_pipe("hmm_lemmatizer").from_bytes(untrained.to_bytes())
    for twin in loaded, pickle.loads(pickle.dumps(untrained)):
        assert lemmas(twin, "kine/N rats/N") == "cow rat"
        assert "kine" in twin.lexicon


def test_neighbours_decide_among_a_words_lemmas(untrained):
    has, is_ = "z/V/AUX/have seen/P/VERB/see ./././.", "z/V/AUX/be big/A/ADJ/big ./././."
    fit(untrained, " ".join([has, is_, is_] * 12).replace("./././.", "././PUNCT/."))
    text = "z/V/AUX not/R/ADV gone/P/VERB Z/V/AUX small/A/ADJ z/V/AUX"
    for _ in range(2):  # the second time, from the cache
        with untrained.vocab.memory_zone():
            assert lemmas(untrained, text) == "have not gone be small be"
    untrained.add_word("z", "do")
    assert lemmas(untrained, "z/V/AUX gone/P/VERB") == "do gone"


def test_exceptions(english):
    assert lemmas(english, "Us/PRP") == "we"
    english.add_word("octopi", "narrow", tag="NN")
    english.add_word("octopi", "octopus", pos="NOUN")
    english.add_word("us", "ourselves")
    text = "octopi/NNS/NOUN Octopi/NNS octopi/NN/NOUN octopi/JJ/ADJ Us/PRP US/NNP"
    assert lemmas(english, text) == "octopus octopus narrow octopi ourselves US"
    english.remove_rule("us")
    english.remove_rule(english.list_rules()[0])
    assert english.list_rules() == [("octopi", "octopus", "NOUN", None)]
    assert lemmas(fit(english, "a/N/NOUN/a"), "octopi/N") == "octopus"
    with pytest.raises(ValueError, match="no rule"):
        english.remove_rule("us")
    for bad in [{"lemma": " "}, {"lemma": None}, {"lemma": "a", "pos": "NNS"}]:
        with pytest.raises(ValueError, match=r"lemma must|pos: choose"):
            english.add_word("a", **bad)


def test_learn_adds_only_what_is_wrong(english):
    english.learn([tagged(english.vocab, "mice/NNS/NOUN/mouse kine/NNS/NOUN/cow a/DT")])
    assert english.list_rules() == [("kine", "cow", "NOUN", "NNS")]


def test_saving_keeps_the_model_and_the_exceptions(english, untrained):
    english.add_word("kine", "cow")
    for twin in untrained.from_bytes(english.to_bytes()), pickle.loads(pickle.dumps(untrained)):
        assert lemmas(twin, "kine/NNS mice/NNS glorps/NNS") == "cow mouse glorp"


@pytest.mark.parametrize(
    "damage",
    [
        {"word_states": [7]},
        {"words": [""]},
        {"edits": []},
        {"weights": (bytes(8), b"")},
        {"homographs": {"": {"a": []}}},
        {"marks": [1, 2, 3, 4]},
        {"casings": {"*": [9] * 4}},
        {"votes": {"*": {"": pack_votes({"": [-1, 5]})}}},
        {"votes": {"*": {"": (["", "a"], pack_votes({"": [0, 5]})[1])}}},
    ],
    ids=lambda damage: min(damage),
)
def test_a_damaged_model_is_refused(untrained, damage):
    payload = fit(untrained, "a/N//a").to_payload()
    with pytest.raises(ModelFileError):
        untrained.from_bytes(
            FORMATS["hmm_lemmatizer"].dumps(payload | {"model": payload["model"] | damage})
        )
    assert lemmas(untrained, "a/N") == "a"


def test_lemmas_are_readable_in_every_zone_and_vocab(english):
    for _ in range(2):
        with english.vocab.memory_zone():
            assert lemmas(english, "blorfs/NNS") == "blorf"
        assert "blorf" not in english.vocab.strings
    for vocab in (Vocab(), Vocab()):
        assert english(tagged(vocab, "blorfs/NNS"))[0].lemma_ == "blorf"


def test_the_cache_is_bounded():
    vocab, cache = Vocab(), LemmaCache(lambda state: str.upper)
    words = [f"w{i}" for i in range(600)]
    docs = [Doc(vocab, words).from_array("TAG", tag) for tag in tag_columns(vocab, 500, 600)]
    keys = cache.find(docs)
    assert 0 < len(cache) < 2**18 < len(keys)
    assert keys.tolist() == [vocab.strings[word.upper()] for word in words] * 500


def tag_columns(vocab, n_tags, length):
    return (np.full(length, vocab.strings.add(f"T{i}"), np.uint64) for i in range(n_tags))


def test_threads_and_processes_agree(nlp):
    texts = [f"The {i}th glorp{i}s were dancing." for i in range(40)]
    with ThreadPoolExecutor(4) as pool:
        found = [list(pool.map(nlp, texts)), nlp.pipe(texts, n_process=2), nlp.pipe(texts)]
    first, *others = ([[token.lemma_ for token in doc] for doc in docs] for docs in found)
    assert others == [first, first]


def test_spacy_train(tmp_path):
    paths = {f"paths.{name}": str(ROOT / "corpus" / f"{name}.conllu") for name in ("train", "dev")}
    train(ROOT / "configs" / "hmm_lemmatizer.cfg", tmp_path, overrides={"nlp.lang": "xx", **paths})
    nlp = spacy.load(tmp_path / "model-best")
    assert nlp.meta["performance"]["lemma_acc"] > 0.85
    assert nlp("The cat sat.")[2].lemma_ == "sit"


def test_accuracy_of_the_bundled_model(nlp, corpora):
    docs = read_docs(corpora / "en_ewt-ud-dev.conllu", nlp.vocab)
    examples = list(map(gold_example, docs))
    list(nlp.pipe(example.predicted for example in examples))
    assert nlp.get_pipe("hmm_lemmatizer").score(examples)["lemma_acc"] > 0.97
