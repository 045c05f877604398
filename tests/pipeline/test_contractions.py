import contextlib
import io
import itertools
import json
import pickle
import unicodedata
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from ud_tools import official_scores, validation_errors

from spacy_hmm import ModelFileError
from spacy_hmm.cli import app
from spacy_hmm.formats import Corpus, Multiword, Sentence, Word, write_conllu
from spacy_hmm.formats.contractions import in_words
from spacy_hmm.pipeline.migrations import FORMATS
from spacy_hmm.workflows.evaluate.scoring import score

CORPUS = Path(__file__).parents[2] / "corpus" / "pt-train.conllu"
TEXT = "Ela não nos viu nos campos.  Do jardim, ele levantou-se e vai ao rio do\nvizinho."
ARTICLE = Word("o", "DET", "DET", "Definite=Def|Gender=Masc|Number=Sing|PronType=Art", "o")


def command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert not app(list(map(str, arguments)), standalone_mode=False)
    return output.getvalue()


def split(doc):
    return [(token.text, *(word.text for word in token._.words)) for token in doc if token._.words]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("contractions") / "model"
    command("train", CORPUS, "--lang=xx", "-o", path)
    return path


@pytest.fixture
def nlp(model):
    return spacy.load(model)


def test_a_contraction_is_one_token_that_carries_its_words(nlp):
    doc = nlp(TEXT)
    assert doc.text == TEXT
    assert split(doc) == [
        ("nos", "em", "os"),
        ("Do", "De", "o"),
        ("levantou-se", "levantou", "se"),
        ("ao", "a", "o"),
        ("do", "de", "o"),
    ]
    assert (doc[2].text, doc[2].pos_, doc[2]._.words) == ("nos", "PRON", ())
    do, new = (next(t for t in doc if t.text == text) for text in ("do", "levantou-se"))
    assert do._.words == (Word("de", "ADP", "ADP", "", "de"), ARTICLE)
    assert (do.pos_, str(do.morph)) == ("ADP", ARTICLE.morph)
    assert [(w.pos_, w.lemma_) for w in new._.words] == [("VERB", "levantar"), ("PRON", "se")]
    assert "Tense=Past" in new._.words[0].morph


def test_words_have_only_the_layers_that_the_pipeline_sets(nlp):
    nlp.disable_pipe("hmm_lemmatizer")
    doc = nlp("O gato do vizinho lavou-se.")
    assert [word.lemma for token in doc for word in token._.words] == [""] * 4
    assert doc[2]._.words[1] == ARTICLE._replace(lemma="")


def test_words_travel_with_the_doc_and_lapse_with_their_token(nlp):
    doc = nlp(TEXT)
    expected = [token._.words for token in doc]
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (stored,) = DocBin(store_user_data=True).from_bytes(data).get_docs(spacy.blank("xx").vocab)
    from_json = Doc(nlp.vocab).from_json(json.loads(json.dumps(doc.to_json(["words"]))))
    for copy in stored, from_json, Doc.from_docs([nlp("Do rio."), doc])[3:]:
        assert [token._.words for token in copy] == expected
    assert split(doc[4:6].as_doc(copy_user_data=True)) == [("nos", "em", "os")]
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[4:6])
    assert not doc[4]._.words and len(split(doc)) == 4


def test_processes_zones_and_batches_change_nothing(nlp):
    texts = [TEXT, "", " ", "lavou-se", "Ela falou-lhe do Zorblim."]
    with nlp.memory_zone():
        expected = [[token._.words for token in nlp(text)] for text in texts]
    twin = pickle.loads(pickle.dumps(nlp))
    for docs in nlp.pipe(texts), twin.pipe(texts), nlp.pipe(texts, n_process=2, batch_size=2):
        assert [[token._.words for token in doc] for doc in docs] == expected


def test_a_users_words_win_and_outlast_training(nlp, tmp_path):
    component = nlp.get_pipe("hmm_contractions")
    doc = nlp("Ele vai pro rio do gato.")
    component.add_word("pro", ["por", "o"])
    component.add_word("Do", [])
    assert split(nlp(doc)) == [("pro", "por", "o")] and doc[2]._.words[1] == ARTICLE
    for words in "por o", ["por"], ["por", ""], ["por", "o\t"]:
        with pytest.raises(ValueError, match="Expected"):
            component.add_word("pro", words)
    nlp.to_disk(tmp_path)
    command("train", CORPUS, "--lang=xx", "-o", tmp_path)
    nlp = spacy.load(tmp_path)
    assert nlp.get_pipe("hmm_contractions").list_rules() == {"pro": ("por", "o"), "do": ()}
    nlp.get_pipe("hmm_contractions").remove_rule("do")
    assert split(nlp(doc.text)) == [("pro", "por", "o"), ("do", "de", "o")]


def test_it_learns_from_docs_and_refuses_those_without_contractions():
    nlp = spacy.blank("xx")
    component = nlp.add_pipe("hmm_contractions")
    doc = nlp("Er geht zum Markt")
    with pytest.raises(ValueError, match="no contractions"):
        component.initialize(lambda: [Example(doc, doc)])
    doc[2]._.words = ["zu", "dem"]
    component.initialize(lambda: [Example(doc, doc)])
    assert split(nlp("Zum Bahnhof")) == [("Zum", "Zu", "dem")]


@pytest.mark.parametrize(
    "readings", [[], [[]], [[["", "", "", "", ""]]], [[["de", 1, "", "", ""]]]]
)
def test_a_damaged_model_is_refused(readings):
    component = spacy.blank("xx").add_pipe("hmm_contractions")
    with pytest.raises(ModelFileError):
        component.from_bytes(
            FORMATS["hmm_contractions"].dumps(
                component.to_payload() | {"readings": {"do": readings}}
            )
        )


def test_tag_writes_range_lines_and_evaluate_agrees_with_uds_scorer(model, nlp, tmp_path):
    raw = tmp_path / "raw.txt"
    raw.write_text(f"  {TEXT}\nao\n", "utf-8")
    output = command("tag", raw, "--model", model, "--format=conllu")
    assert "5-6\tnos\t_\t_\t_\t_\t_\t_\t_\t_\n5\tem\tem\tADP\t" in output
    assert validation_errors(output) == ""
    record = json.loads(command("tag", raw, "--model", model, "--format=jsonl").split("\n")[0])
    assert [t["words"][1] for t in record["tokens"] if t["text"] == "do"] == [ARTICLE._asdict()]
    assert [token.text for token in Doc(nlp.vocab).from_json(record)][4:6] == ["viu", "nos"]

    gold = tmp_path / "gold.conllu"
    gold.write_text(CORPUS.read_text("utf-8").replace("\tem\tem\t", "\ten\tem\t"), "utf-8")
    sentences = list(Corpus(gold))
    raw.write_text(" ".join(sentence.text for sentence in sentences), "utf-8")
    output = command("tag", raw, "--model", model, "--format=conllu")
    official = official_scores(gold.read_text("utf-8"), output)
    scores = score(nlp, sentences)["ud"]
    assert 0.9 < scores["Words"]["f"] < 1 == scores["Tokens"]["f"]
    for name in "Words", "UPOS", "UFeats", "Lemmas":
        assert scores[name] == pytest.approx(official[name])


def test_given_words_are_not_split_again(model, tmp_path):
    (tmp_path / "words.txt").write_text("Ele vai ao rio\n", "utf-8")
    options = "--input-format=words", "--format=conllu"
    assert "3\tao\t" in command("tag", tmp_path / "words.txt", "--model", model, *options)


def test_learn_corrects_contractions_in_raw_text(model, tmp_path):
    rows = ["1\tVai\tir\tVERB", "2-3\tpro\t_\t_", "2\tpara\tpara\tADP", "3\to\to\tDET"]
    rows += ["4\tlavou-se\tlavou-se\tNOUN"]
    fixes = tmp_path / "fixes.conllu"
    fixes.write_text("".join(row + "\t_" * 6 + "\n" for row in rows), "utf-8")
    command("learn", fixes, "--model", model, "-o", tmp_path / "out")
    assert split(spacy.load(tmp_path / "out")("Vai pro lavou-se")) == [("pro", "para", "o")]


def test_without_contractions_the_tokenizer_cuts_what_it_can(tmp_path):
    command("train", CORPUS, "--lang=xx", "--without=contractions", "-o", tmp_path)
    nlp = spacy.load(tmp_path)
    assert "hmm_contractions" not in nlp.component_names
    assert [token.text for token in nlp("ao rio do gato")] == ["a", "o", "rio", "do", "gato"]


def test_the_tree_and_the_entities_reach_over_a_contractions_words():
    layers = {"pos": ["VERB", "ADP", "PROPN"], "dep": ["ROOT", "case", "obl"]}
    layers["ent"] = ["O", "B-LOC", "I-LOC"]
    tokens = Sentence(["Vai-se", "do", "Porto"], layers, "f", [1] * 3, heads=[0, 2, 0])
    tokens.set_text("Vai-se do  Porto")
    tokens.contractions = {
        0: (Word("Vai", pos="VERB"), Word("se", pos="PRON")),
        1: (Word("de", pos="ADP"), Word("o", pos="DET")),
    }
    words = in_words(tokens)
    assert words.multiwords == [Multiword(0, 2, "Vai-se"), Multiword(2, 4, "do")]
    rows = [line.split("\t") for line in write_conllu(words).splitlines()[2:-1]]
    assert [" ".join([row[0], *row[6:8], row[9]]) for row in rows] == [
        "1-2 _ _ _",
        "1 0 root NE=O",
        "2 1 dep NE=O",
        r"3-4 _ _ SpacesAfter=\s\s",
        "3 5 case NE=B-LOC",
        "4 3 dep NE=I-LOC",
        "5 1 obl NE=I-LOC",
    ]


def test_hebrew_prefixes_are_cut_and_written_as_multiword_tokens(corpora, tmp_path, capsys):
    command("train", corpora / "he_iahltwiki-ud-dev.conllu", "-o", tmp_path)
    assert "clitics" in capsys.readouterr().err
    nlp = spacy.load(tmp_path)
    scores = score(nlp, list(Corpus(corpora / "he_iahltwiki-ud-test.conllu")))["ud"]
    assert scores["Words"]["f"] > 0.9 and scores["Tokens"]["f"] > 0.99
    tokenizer = pickle.loads(pickle.dumps(nlp.tokenizer))
    assert [token.text for token in tokenizer("והמחשבים")] == ["ו", "ה", "מחשבים"]
    assert tokenizer.explain("המחשבים") == [("CLITICS", "ה"), ("CLITICS", "מחשבים")]
    tokenizer.add_special_case("המחשבים", [{"ORTH": "המחשבים"}])
    assert len(tokenizer("(המחשבים)")) == 3


def test_decomposed_accents_keep_their_words(nlp):
    nlp.get_pipe("hmm_contractions").add_word("prà", ["para", "a"])
    text = "Ela dá-se à casa, prà cidade."
    assert split(nlp(text)) == [("dá-se", "dá", "se"), ("à", "a", "a"), ("prà", "para", "a")]
    decomposed = nlp(unicodedata.normalize("NFD", text))
    assert [token._.words for token in decomposed] == [token._.words for token in nlp(text)]


def made_up_italian(path):
    """Verbs with one pronoun or none, and enough nouns for the former to stay one token."""
    sentences = [[(f"cos{a}{b}a", f"cos{a}{b}a", "NOUN")] for a in "aeiou" for b in "bcdfglmn"]
    for verb in ("dir", "portar", "mandar"):
        host, subject = (verb, f"{verb}e", "VERB"), ("vuole", "volere", "AUX")
        sentences += [[subject, (f"{verb}e", f"{verb}e", "VERB"), ("lo", "il", "DET")]] * 3
        sentences.append([subject, f"2-3\t{verb}lo" + "\t_" * 8, host, ("lo", "lo", "PRON")])
    lines = []
    for sentence in sentences:
        numbers = itertools.count(1)
        for row in (*sentence, (".", ".", "PUNCT"), ""):
            is_word = isinstance(row, tuple)
            lines.append("\t".join([str(next(numbers)), *row, *"______"]) if is_word else row)
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path


def test_double_clitics_are_split_though_the_corpus_has_none(tmp_path):
    command("train", made_up_italian(tmp_path / "it.conllu"), "--lang=it", "-o", tmp_path / "it")
    nlp = spacy.load(tmp_path / "it")
    token = nlp("vuole dirglielo.")[1]
    found = [(word.text, word.pos) for word in token._.words]
    assert found == [("dir", "VERB"), ("glie", "PRON"), ("lo", "PRON")]
    assert (token.pos_, token.lemma_, token._.words[0].lemma) == ("VERB", "dire", "dire")
    tagger = nlp.get_pipe("hmm_tagger")
    other = next(tag for tag in tagger.labels if tag not in (token.tag_, "_SP"))
    tagger.add_pattern([{"LOWER": "dirglielo"}], allow=[other])
    assert nlp("vuole dirglielo.")[1].tag_ == other
    tagger.clear_rules()
    tagger.overwrite, preset = False, nlp.make_doc("vuole dirglielo.")
    preset[1].tag_ = other
    assert nlp(preset)[1].tag_ == other
    tagger.overwrite, lemmatizer = True, nlp.get_pipe("hmm_lemmatizer")
    lemmatizer.overwrite, preset[1].lemma_ = False, "dirgli"
    assert nlp(preset)[1].lemma_ == "dirgli"
    assert nlp("portarglielo.")[0].pos_ == "VERB"
    lemmatizer.overwrite = True
    lemmatizer.add_word("dirglielo", "dirlo")
    assert nlp("vuole dirglielo.")[1].lemma_ == "dirlo"
    nlp.get_pipe("hmm_contractions").add_word("dirglielo", [])
    assert split(nlp("vuole dirglielo.")) == []
