import errno
import json
import os
from pathlib import Path

import pytest
import spacy
from command_line import CHINESE, ENTITIES, INPUTS, TAGGED, conllu, contents, tags, write
from spacy.vocab import Vocab

from spacy_hmm.formats import read_docs
from spacy_hmm.workflows.save import folder


def test_train_says_what_it_read_and_scores(run):
    result = run("train", write("a.txt", TAGGED), "--dev", "a.txt", "--lang", "en", "-o", "new/out")
    assert "a.txt (slash): 6 sentences, 24 words, 4 tags" in result.err
    assert "Tag accuracy" in result.out and "100.00" in result.out
    assert tags("new/out", "A dog sleeps.") == "A/DT dog/NN sleeps/VBZ ./."


def test_every_format_trains_the_same_pipeline(run):
    run("convert", INPUTS / "slash.txt", "a.spacy")
    names = ["slash.txt", "underscore.txt", "columns-header.tsv", "no-heads.conllu"]
    for i, corpus in enumerate(["a.spacy", *(INPUTS / name for name in names)]):
        run("train", corpus, "--output", i)
        assert contents(str(i)) == contents("0")


def test_train_on_upos_alone(run):
    assert "3 UPOS tags" in run("train", INPUTS / "upos-only.conllu", "-o", "out").err
    assert [(t.tag_, t.pos_) for t in spacy.load("out")("Birds")] == [("NOUN", "NOUN")]
    rows = run("tag", INPUTS / "partly-tagged.conllu", "--model", "out").out.splitlines()
    assert rows[0].split("\t")[3:5] == ["NOUN", "NNS"]
    scores = json.loads(run("evaluate", "out", INPUTS / "partly-tagged.conllu", "--json").out)
    assert scores["tag_acc"] == scores["pos_acc"] == 0.75  # all but the symbol


@pytest.mark.parametrize("lang", ["qqq", "ko", "ja", "vi"])
def test_languages_that_spacy_lacks_or_needs_a_package_for(run, lang):
    run("train", write("a.txt", TAGGED), "--lang", lang, "--output", "out")
    assert tags("out", "The cat barks .") == "The/DT cat/NN barks/VBZ ./."


@pytest.mark.parametrize("component", ["hmm_tagger", "crf_tagger"])
def test_raw_text_is_cut_and_tagged_as_in_the_corpus(run, component):
    corpus = conllu(
        [
            "Vengo del mar.",
            "Vengo VERB v",
            "2-3 del",
            "de ADP s",
            "el DET d",
            "mar NOUN n",
            ". X f",
        ],
        ["Dame q.b. ya", "1-2 Dame", "Da VERB v", "me PRON p", "q.b. ADV r", "ya ADV r"],
    )
    run(
        "train",
        write("a.conllu", corpus * 3),
        "--lang",
        "xx",
        "--component",
        component,
        "-o",
        "out",
    )
    assert tags("out", "Dame q.b. del mar.") == "Dame/v q.b./r del/s mar/n ./f"
    assert spacy.load("out").get_pipe(component).knows("del")
    scores = json.loads(run("evaluate", "out", "a.conllu", "--json").out)
    assert scores["token_f"] == scores["raw_tag_f"] == 1


def test_settings_reach_the_component(run):
    run("train", write("a.txt", TAGGED), "--set", "order=1", "--set", "beam=null", "-o", "out")
    config = spacy.load("out").get_pipe_config("hmm_tagger")
    assert (config["order"], config["beam"]) == (1, None)
    assert "It has: beam" in run("train", "a.txt", "--set", "odrer=1", "-o", "out", code=1).err


@pytest.mark.parametrize("options", [["crf_tagger"], ["neural_tagger", "--set", "max_steps=40"]])
def test_other_taggers(run, options):
    run("train", write("a.txt", TAGGED), "--output", "out", "--component", *options)
    assert tags("out", "The dog barks.") == "The/DT dog/NN barks/VBZ ./."


def test_base_keeps_all_else(run):
    base = spacy.blank("de")
    base.add_pipe("sentencizer")
    base.add_pipe("attribute_ruler").add([[{"TAG": "NN"}]], {"POS": "NOUN"})
    base.to_disk("base")
    before = contents("base")
    for source in ("base", "out"):
        run("train", write("a.txt", TAGGED), "--base", source, "--output", "out")
        nlp = spacy.load("out")
        assert (nlp.lang, nlp.pipe_names) == (
            "de",
            ["sentencizer", "hmm_tagger", "attribute_ruler"],
        )
        assert nlp("The dog")[1].pos_ == "NOUN"
    assert contents("base") == before
    assert contents("out")[Path("tokenizer")] == before[Path("tokenizer")]


@pytest.mark.parametrize("component", ["hmm_ner", "crf_ner"])
def test_entities(run, model, component):
    run("train", write("a.txt", ENTITIES), "--component", component, "--output", "ner")
    assert run("tag", "--model", "ner", stdin="Bo left Oslo").out == "Bo/B-PER left/O Oslo/B-LOC\n"
    assert json.loads(run("evaluate", "ner", "a.txt", "--json").out)["ents_f"] == 1
    run("train", "a.txt", "--component", component, "--base", model, "--output", "both")
    for kind in ("slash", "conllu", "jsonl"):
        output = run("tag", "--model", "both", "--format", kind, stdin="Ann saw New York").out
        [doc] = read_docs(write("tagged", output), Vocab())
        assert [ent.text for ent in doc.ents] == ["Ann", "New York"]
        assert doc.has_annotation("TAG", require_complete=True)


def test_raw_text_teaches_new_words(run):
    write("raw.txt", "The zebra sleeps.\n\n" * 5)
    assert "20 words" in run("train", write("a.txt", TAGGED), "--raw", "raw.txt", "-o", "out").err
    run("train", "a.txt", "-o", "plain")
    nlps = [spacy.load(name) for name in ("plain", "out")]
    before, after = (n.get_pipe("hmm_tagger").log_likelihood(n("The zebra sleeps.")) for n in nlps)
    assert after > before
    write("raw.txt", "\n")
    assert "no untagged words" in run("train", "a.txt", "--raw", "raw.txt", "-o", "out", code=1).err


def test_a_segmenter_from_bare_words(run):
    write("words.txt", "小猫喜 欢晒 太阳 。\n我 们喜欢 小猫喜 。\n" * 3)
    run("train", "words.txt", "--component", "segmenter", "--lang", "zh", "--output", "out")
    assert run("tag", "--model", "out", stdin="小猫喜欢晒太阳。").out == "小猫喜 欢晒 太阳 。\n"
    scores = json.loads(run("evaluate", "out", "words.txt", "--json").out)
    assert scores["token_f"] == 1 and "tag_acc" not in scores


def test_chinese_keeps_the_better_segmenter(run):
    small = run("train", write("a.txt", CHINESE), "--lang", "zh", "--output", "out")
    assert "Tokenizer: the bundled segmenter" in small.err
    assert tags("out", "我们喜欢太阳。") == "我们/r 喜欢/v 太阳/n 。/w"
    write("b.txt", "我/r 们喜/v 欢太/n 阳/n 。/w\n" * 3)
    odd = run("train", "b.txt", "--dev", "b.txt", "--lang", "zh", "--output", "out")
    assert "Tokenizer: a segmenter trained" in odd.err
    assert tags("out", "我们喜欢太阳。") == "我/r 们喜/v 欢太/n 阳/n 。/w"


def test_words_that_hold_spaces_get_a_segmenter(run):
    write("a.tsv", "Tôi\tP\nlà\tV\nsinh viên\tN\n\nsinh viên\tN\nđọc\tV\nsách\tN\n\n" * 3)
    run("train", "a.tsv", "--lang", "vi", "--output", "out")
    assert tags("out", "sinh viên đọc sách") == "sinh viên/N đọc/V sách/N"
    assert "1\tsinh viên\t" in run("tag", "--model", "out", stdin="sinh viên").out
    slash = run("tag", "--model", "out", "--format", "slash", stdin="sinh viên", code=1)
    assert "cannot hold" in slash.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([INPUTS / "bad-missing-tag.txt"], 'bad-missing-tag.txt, line 3: "bird"'),
        ([INPUTS / "entities-biluo.tsv"], "no tagged words. For its entities"),
        ([INPUTS / "slash.txt", "--component", "crf_ner"], "holds no entities"),
        ([INPUTS / "slash.txt", "--component", "parser"], "choose from hmm_tagger"),
        ([INPUTS / "slash.txt", "--column", "upos"], "UPOS column"),
        ([INPUTS / "slash.txt", "--dev", "absent"], "absent: No such file"),
        ([INPUTS / "slash.txt", "--base", "absent"], "cannot load the pipeline absent"),
        ([INPUTS / "slash.txt", "--set", "order=7"], "order"),
    ],
)
def test_a_failed_training_says_why_and_writes_nothing(run, arguments, message):
    assert message in run("train", *arguments, "--output", "out", code=1).err
    assert not list(Path().iterdir())


def test_only_a_pipeline_is_replaced(run):
    Path("papers").mkdir()
    write("papers/meta.json", "{}")
    for output in ("papers", write("a.txt", TAGGED), "."):
        run("train", "a.txt", "--output", output, code=1)
    assert contents(".") == {Path("papers/meta.json"): b"{}", Path("a.txt"): TAGGED.encode()}


@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_retraining_keeps_the_owners_files(run, monkeypatch, platform):
    run("train", write("a.txt", TAGGED), "--output", "out", "--component", "crf_tagger")
    write("out/notes.txt", "mine")
    monkeypatch.setattr(folder, "sys", type("sys", (), {"platform": platform}))
    run("train", "a.txt", "--output", "out")
    assert Path("out/notes.txt").read_text() == "mine"
    assert not Path("out/crf_tagger").exists()
    assert sorted(path.name for path in Path().iterdir()) == ["a.txt", "out"]


@pytest.mark.parametrize(
    ("failure", "code"), [(OSError(errno.ENOSPC, "No space"), 1), (KeyboardInterrupt(), 130)]
)
def test_a_failed_save_leaves_the_earlier_pipeline(run, monkeypatch, failure, code):
    run("train", write("a.txt", TAGGED), "--output", "out")
    before = contents(".")

    def fail(*_, **__):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    run("train", INPUTS / "slash.txt", "--output", "out", code=code)
    assert contents(".") == before


def test_base_keeps_rules_and_user_words(run):
    run("train", write("a.txt", TAGGED), "-o", "old")
    nlp = spacy.load("old")
    nlp.get_pipe("hmm_tagger").add_word("dog", ["VBZ"])
    nlp.to_disk("old")
    run("train", "a.txt", "--base", "old", "-o", "new")
    assert "dog/VBZ" in tags("new", "The dog barks.")

    run("train", write("b.txt", CHINESE), "--component", "segmenter", "-o", "old")
    nlp = spacy.load("old")
    nlp.tokenizer.add_word("维特比")
    nlp.to_disk("old")
    run("train", "b.txt", "--component", "segmenter", "--base", "old", "-o", "new")
    assert spacy.load("new").tokenizer.knows("维特比")


def test_a_network_for_entities_does_not_replace_one_for_tags(run):
    small = ["--component", "neural_tagger", "--set", "max_steps=1"]
    small += ["--set", "model.tok2vec.embed_rows=50"]
    run("train", write("a.txt", TAGGED), *small, "-o", "out")
    run(
        "train",
        write("b", ENTITIES),
        *small,
        "--set",
        "entities=true",
        "--base",
        "out",
        "-o",
        "out",
    )
    doc = spacy.load("out")("Ann barks")
    assert doc.has_annotation("TAG") and doc.has_annotation("ENT_IOB")


@pytest.mark.parametrize(
    ("options", "features"), [((), "Number=Sing"), (("--without", "features"), "VerbForm=Inf")]
)
def test_a_second_tagger_replaces_the_features_that_follow_the_first(run, options, features):
    run("train", write("verbs.txt", "fish/VB"), "--lang", "en", "-o", "base")
    base = spacy.load("base")
    base.add_pipe("attribute_ruler").add([[{"TAG": "VB"}]], {"MORPH": "VerbForm=Inf"})
    base.to_disk("base")
    write("nouns.conllu", "1\tfish\t_\tNOUN\tNN\tNumber=Sing\t_\t_\t_\t_\n\n")
    joining = ("--component", "crf_tagger", "--base", "base", "-o", "out")
    said = run("train", "nouns.conllu", *joining, *options).err
    [token] = spacy.load("out")("fish")
    assert (token.tag_, str(token.morph)) == ("NN", features)
    assert ("still follow" in said) == bool(options)
