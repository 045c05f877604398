"""Each command's job as a Python function, which gives what the command gives."""

import json
import logging
import re
from pathlib import Path

import pytest
import spacy
from command_line import contents, write
from spacy.tokens import Doc
from tagging import ROOT

import spacy_hmm
from spacy_hmm.formats import read_docs

TRAIN, DEV = ROOT / "corpus/train.conllu", ROOT / "corpus/dev.conllu"
NAMES = ROOT / "corpus/entities-train.iob2"


@pytest.fixture
def nlp():
    return spacy_hmm.train(TRAIN, lang="xx")


@pytest.mark.parametrize(
    ("corpus", "keywords", "flags"),
    [
        (TRAIN, {"dev": DEV}, ["--dev", DEV]),
        (TRAIN, {"column": "upos", "without": "lemmas"}, ["--column=upos", "--without=lemmas"]),
        (
            NAMES,
            {"component": "crf_ner", "config": {"c1": 1}},
            ["--component=crf_ner", "--set=c1=1"],
        ),
    ],
)
def test_train_and_save_give_the_command_s_bytes(run, capsys, corpus, keywords, flags):
    nlp = spacy_hmm.train(str(corpus), lang="xx", **keywords)
    assert not any(Path().iterdir()) and capsys.readouterr() == ("", "")
    spacy_hmm.save(nlp, "python")
    run("train", corpus, *flags, "--output", "command")
    assert contents("python") == contents("command")


def test_docs_and_several_files_are_corpora_too(nlp):
    docs = list(read_docs(TRAIN, spacy.blank("xx").vocab))
    assert spacy_hmm.train(iter(docs), lang="xx").to_bytes() == nlp.to_bytes()
    assert spacy_hmm.evaluate(nlp, [TRAIN, DEV])["words"] > spacy_hmm.evaluate(nlp, docs)["words"]


def test_the_words_of_dev_are_scored_and_not_saved(nlp):
    dev = Doc(nlp.vocab, ["The", "zyzzyva"], tags=["DT", "VBZ"])
    scored = spacy_hmm.train(TRAIN, [dev], lang="xx")
    assert scored.meta["performance"]["tag_acc"] == 0.5
    assert b"zyzzyva" not in scored.to_bytes()


def test_a_base_is_left_as_it_is(nlp):
    before = nlp.to_bytes()
    both = spacy_hmm.train(NAMES, component="hmm_ner", base=nlp)
    assert nlp.to_bytes() == before and both.pipe_names == [*nlp.pipe_names, "hmm_ner"]
    both.get_pipe("hmm_tagger").add_word("c/o", ["IN"])
    assert (len(both("c/o")), len(nlp("c/o"))) == (1, 3)


def test_evaluate_gives_the_command_s_keys_and_report(run, nlp):
    spacy_hmm.save(nlp, "out")
    scores, printed = (
        spacy_hmm.evaluate(nlp, DEV),
        json.loads(run("evaluate", "out", DEV, "--json").out),
    )
    assert json.loads(json.dumps(scores)) | {"speed": 0} == printed | {"speed": 0}
    assert "Commonest tag confusions" in repr(scores) and "<table>" in scores._repr_html_()


def test_audit_gives_the_command_s_list(run):
    suspects = spacy_hmm.audit(TRAIN, top=3)
    assert len(suspects) == 3 and suspects == json.loads(
        run("audit", TRAIN, "--top=3", "--json").out
    )
    assert f"{suspects}\n" == run("audit", TRAIN, "--top=3").out


@pytest.mark.parametrize(
    ("column", "attribute"), [("xpos", "pos_"), ("upos", "pos_"), ("upos", "tag_")]
)
def test_learn_takes_the_pipeline_s_own_docs_with_one_label_changed(column, attribute):
    nlp = spacy_hmm.train(TRAIN, lang="xx", column=column)
    doc = nlp("The dog barks.")
    setattr(doc[1], attribute, "ADV")
    assert spacy_hmm.learn(nlp, doc) == []
    assert nlp("The dog barks.")[1].pos_ == "ADV"
    work = spacy_hmm.read_user_work(nlp)
    again = spacy_hmm.train(TRAIN, lang="xx", column=column, keep=work)
    assert again("The dog barks.")[1].pos_ == "ADV"


def test_what_is_still_wrong_is_returned_and_stays_text_in_a_notebook(nlp):
    nlp.get_pipe("hmm_tagger").add_word("<b>", ["DT"])
    wrong = spacy_hmm.learn(nlp, [Doc(nlp.vocab, ["<b>"], tags=["NN"])])
    assert [(each["word"], each["given"], each["predicted"]) for each in wrong] == [
        ("<b>", "NN", "DT")
    ]
    assert "&lt;b&gt;" in wrong._repr_html_() and "<b>" not in wrong._repr_html_()


def test_jobs_report_through_logging(caplog):
    with caplog.at_level(logging.INFO, "spacy_hmm"):
        spacy_hmm.train(TRAIN, lang="xx")
    assert [message.split()[0] for message in caplog.messages] == ["Read", "Tokenizer:", "Trained"]


def test_errors_name_keywords_and_not_flags():
    with pytest.raises(ValueError, match='`component="hmm_ner"`'):
        spacy_hmm.train(NAMES)


def test_save_replaces_a_pipeline_even_if_damaged_and_nothing_else(run, nlp):
    Path("notes").mkdir()
    write("notes/meta.json", "")
    with pytest.raises(ValueError, match="not a spaCy pipeline"):
        spacy_hmm.save(nlp, "notes")
    spacy_hmm.save(nlp, "out")
    write("out/meta.json", "")
    write("out/mine.txt", "mine")
    spacy_hmm.save(spacy.blank("en"), "out")
    assert spacy.load("out").lang == "en" and Path("out/mine.txt").read_text() == "mine"
    assert not Path("out/hmm_tagger").exists()


def test_the_text_of_corrections_can_be_dropped_before_shipping(nlp):
    spacy_hmm.learn(nlp, Doc(nlp.vocab, ["The", "dog"], tags=["DT", "RB"]))
    nlp.get_pipe("hmm_tagger").clear_corrections()
    again = spacy_hmm.train(TRAIN, lang="xx", keep=spacy_hmm.read_user_work(nlp))
    assert (nlp("The dog")[1].tag_, again("The dog")[1].tag_) == ("RB", "NN")


@pytest.mark.parametrize("attribute", ["tag_", "pos_"])
def test_a_upos_that_is_new_to_the_model_is_learnt_as_both_tag_and_upos(attribute):
    nlp = spacy_hmm.train(TRAIN, lang="xx", column="upos")
    doc = nlp("The dog barks.")
    setattr(doc[1], attribute, "SYM")
    assert "SYM" not in nlp.pipe_labels["hmm_tagger"] and spacy_hmm.learn(nlp, doc) == []
    token = nlp("The dog barks.")[1]
    assert (token.tag_, token.pos_) == ("SYM", "SYM")


def test_a_tagger_of_upos_learns_a_new_tag_but_not_a_treebank_s_xpos():
    nlp = spacy_hmm.train(TRAIN, lang="xx", column="upos")
    spacy_hmm.learn(nlp, DEV)
    assert "NN" not in nlp.pipe_labels["hmm_tagger"]
    doc = nlp("The dog barks.")
    doc[2].tag_ = "VREB"
    with pytest.warns(UserWarning, match="Did you mean 'VERB'"):
        assert spacy_hmm.learn(nlp, doc) == []
    assert nlp("The dog barks.")[2].tag_ == "VREB"


def test_features_that_suit_a_corrected_upos_stay():
    def doc(vocab, word, pos, person):
        return Doc(vocab, [word], tags=[pos], pos=[pos], morphs=[f"Person={person}"])

    rows = [("fui", "AUX", 1), ("fiz", "VERB", 1), *[("é", "AUX", 3), ("rui", "VERB", 3)] * 99]
    vocab = spacy.blank("xx").vocab
    nlp = spacy_hmm.train([doc(vocab, *row) for row in rows], lang="xx")
    corrected = nlp("fui")
    corrected[0].pos_ = "VERB"
    spacy_hmm.learn(nlp, corrected)
    assert [(t.tag_, t.pos_, str(t.morph)) for t in nlp("fui")] == [("VERB", "VERB", "Person=1")]


def test_save_says_which_argument_comes_first(nlp):
    with pytest.raises(TypeError, match="a pipeline and then a folder"):
        spacy_hmm.save("out", nlp)


def test_a_mistake_prints_as_its_place_and_context(nlp):
    mistakes = spacy_hmm.evaluate(nlp, DEV).tags.examples
    assert re.fullmatch(r".*dev.conllu:\d+: .*\[.+\].*", repr(next(iter(mistakes.values()))[0]))


def test_the_suspects_have_headings_in_a_notebook():
    assert "Score" in spacy_hmm.audit(TRAIN, top=1)._repr_html_().split("</tr>")[0]


def test_components_that_keep_leaves_behind_are_named(nlp, caplog):
    nlp.add_pipe("sentencizer")
    spacy_hmm.train(TRAIN, lang="xx", keep=spacy_hmm.read_user_work(nlp))
    assert "not sentencizer" in caplog.text


def test_a_slice_of_the_suspects_still_prints_as_a_table():
    assert repr(spacy_hmm.audit(TRAIN)[:2]) == repr(spacy_hmm.audit(TRAIN, top=2))


@pytest.mark.parametrize("component", ["hmm_tagger", "crf_tagger"])
@pytest.mark.parametrize(("column", "upos"), [("xpos", "ADV"), ("upos", "ADV"), ("upos", "SYM")])
def test_a_correction_that_is_given_again_stays_learnt(component, column, upos):
    nlp = spacy_hmm.train(TRAIN, lang="xx", component=component, column=column)
    doc = nlp("The dog barks.")
    doc[2].pos_ = upos
    for _ in range(2):
        assert spacy_hmm.learn(nlp, doc, corpus=TRAIN) == []
        assert nlp(doc.text)[2].pos_ == upos


def test_a_treebank_s_contractions_outlast_docs_and_a_docbin(run):
    path = ROOT / "corpus/pt-train.conllu"
    docs = list(read_docs(path, spacy.blank("xx").vocab))
    run("convert", path, "all.spacy", "--sentences-per-doc", 5)
    from_file, *others = (spacy_hmm.train(each, lang="xx") for each in (path, docs, "all.spacy"))
    assert "hmm_contractions" in from_file.pipe_names
    assert [nlp.to_bytes() for nlp in others] == [from_file.to_bytes()] * 2
    texts = (path.read_text("utf-8"), spacy_hmm.formats.to_conllu(docs))
    given, written = (re.findall(r"(?m)^# text.*|^\d+-\d+\t\w+", text) for text in texts)
    assert given == written
