"""What a user has taught or set outlasts training into the same folder."""

import re
import shutil
from pathlib import Path

import pytest
import spacy
from command_line import ENTITIES, TAGGED, contents, tags, write
from spacy.util import compile_infix_regex
from tagging import ROOT

FIX = "The/DT barks/NN ./."


def edit_config(old, new):
    config = Path("out/config.cfg")
    assert old in config.read_text()
    config.write_text(config.read_text().replace(old, new))


@pytest.mark.parametrize("first", ["hmm_tagger", "crf_tagger"])
@pytest.mark.parametrize("second", ["hmm_tagger", "crf_tagger"])
def test_corrections_outlast_trainings_until_one_is_fresh(run, first, second):
    run("train", write("a.txt", TAGGED), "--component", first, "-o", "out")
    run("learn", write("fix.txt", FIX), "--model", "out", "--corpus", "a.txt", "-o", "out")
    again = "train", "a.txt", "--component", second, "-o"
    run(*again, "out")
    once = contents("out")
    run(*again, "out")
    assert tags("out", "The barks.") == FIX and contents("out") == once
    run(*again, "out", "--fresh")
    run(*again, "new")
    assert tags("out", "The barks.") != FIX and contents("out") == contents("new")


def test_the_later_of_two_corrections_of_a_text_is_kept(run):
    run("train", write("a.txt", TAGGED), "-o", "out")
    for fix in (FIX, "The/DT barks/DT ./."):
        run("learn", write("fix.txt", fix), "--model", "out", "-o", "out")
    run("train", "a.txt", "-o", "out")
    assert tags("out", "The barks.") == "The/DT barks/DT ./."


@pytest.mark.parametrize("component", ["hmm_ner", "crf_ner"])
def test_a_recogniser_beside_a_tagger_keeps_its_corrections(run, component):
    run("train", write("a.txt", TAGGED), "-o", "out")
    again = "train", write("b.txt", ENTITIES), "--component", component, "-o", "out"
    run(*again)
    fix = write("fix.txt", "Bo/B-PER left/O Oslo/B-SHIP")
    run("learn", fix, "--model", "out", "--corpus", "b.txt", "-o", "out")
    for arguments, label in [
        (again, "SHIP"),
        (("train", "a.txt", "-o", "out", "--fresh"), "SHIP"),
        ((*again, "--fresh"), "LOC"),
    ]:
        run(*arguments)
        doc = spacy.load("out")("Bo left Oslo")
        assert doc.has_annotation("TAG") and doc.ents[-1].label_ == label


def test_learning_from_another_model_keeps_what_the_folder_was_taught(run, model):
    for fix in (FIX, "A/DT sleeps/NN ./."):
        run("learn", write("fix.txt", fix), "--model", model, "-o", "out")
    assert tags("out", "The barks.") == FIX
    assert tags("out", "A sleeps.") == "A/DT sleeps/NN ./."


def test_corrections_in_another_tag_set_or_language_are_neither_learnt_nor_lost(run):
    run("train", write("a.txt", TAGGED), "--lang", "en", "-o", "out")
    run("learn", write("fix.txt", FIX), "--model", "out", "-o", "out")
    before, other = contents("out"), write("b.txt", "The/d dog/n barks/v ./p")
    assert "--fresh" in run("train", other, "--lang", "en", "-o", "out", code=1).err
    assert "--lang en" in run("train", "a.txt", "--lang", "de", "-o", "out", code=1).err
    assert contents("out") == before
    run("train", other, "-o", "out", "--fresh")
    assert tags("out", "The dog") == "The/d dog/n"


def test_settings_and_tokenizer_patterns_are_kept(run):
    run("train", write("a.txt", TAGGED), "-o", "out", "--set", "order=1")
    nlp = spacy.load("out")
    nlp.tokenizer.infix_finditer = compile_infix_regex([*nlp.Defaults.infixes, "§"]).finditer
    nlp.to_disk("out")
    edit_config("confidence = false", "confidence = true")
    edit_config("sentences = true", "sentences = false")

    def kept(name, *options):
        run("train", "a.txt", "--component", name, "-o", "out", *options)
        nlp = spacy.load("out")
        config = nlp.get_pipe_config(name)
        return len(nlp("dog§cat")), config.get("order"), config["confidence"], config["sentences"]

    assert kept("hmm_tagger") == (3, 1, True, False)
    assert kept("crf_tagger", "--set", "confidence=false") == (3, None, False, False)
    assert kept("hmm_tagger", "--fresh") == (1, 2, False, True)


def test_what_suited_the_earlier_corpus_is_not_taken_for_the_user_s_choice(run):
    row = "1\tdogs\tdog\tNOUN\tNNS\tNumber=Plur\t_\t_\t_\t_\n\n"
    run("train", write("a.txt", TAGGED), "-o", "out")
    for options, features in [
        ((), "Number=Plur"),
        (("--without", "features"), ""),
        ((), "Number=Plur"),
    ]:
        run("train", write("b.conllu", row), "-o", "out", *options)
        assert str(spacy.load("out")("dogs")[0].morph) == features


def test_a_pipeline_that_a_release_saved_keeps_its_rules(run):
    saved = ROOT / "tests/saved/pipelines-7ab87f0"
    folders = [meta.parent for meta in sorted(saved.glob("*/meta.json"))]
    earlier = [(path, spacy.load(path)) for path in folders if (path / "hmm_tagger").exists()]
    path, nlp = next(pair for pair in earlier if pair[1].get_pipe("hmm_tagger").list_rules())
    shutil.copytree(path, "out")
    run("train", ROOT / "corpus/train.conllu", "--lang", nlp.lang, "-o", "out")
    rules = spacy.load("out").get_pipe("hmm_tagger").list_rules()
    assert rules == nlp.get_pipe("hmm_tagger").list_rules()


TEXT = "".join(f"The dog barks {number} times .\n" for number in range(600))


def test_distilling_into_a_folder_keeps_its_corrections_but_not_its_scores(run, model):
    run("distill", model, write("a.txt", TEXT), "-o", "out")
    first = spacy.load("out").meta["distillation"]["words"]
    run("learn", write("fix.txt", FIX), "--model", "out", "-o", "out")
    result = run("distill", model, write("b.txt", TEXT + TEXT.replace("dog", "cat")), "-o", "out")
    words = spacy.load("out").meta["distillation"]["words"]
    assert words > 1.5 * first and re.search(rf"\b{words:,} model-labelled", result.err)
    assert tags("out", "The barks.") == FIX


def test_a_work_folder_inside_a_new_output_is_refused_at_once(run, model):
    arguments = "distill", model, write("a.txt", TEXT), "-o", "out", "--work-dir", "out/labels"
    assert "outside" in run(*arguments, code=1).err and not Path("out").exists()


def test_another_kind_of_recogniser_succeeds_the_one_beside_a_tagger(run):
    run("train", write("a.txt", TAGGED), "-o", "out")
    run("train", write("b.txt", ENTITIES), "--component", "hmm_ner", "-o", "out")
    run("learn", write("fix.txt", "Bo/B-PER left/O Oslo/B-SHIP"), "--model", "out", "-o", "out")
    run("train", "b.txt", "--component", "crf_ner", "-o", "out")
    nlp = spacy.load("out")
    assert nlp.pipe_names == ["hmm_tagger", "crf_ner"]
    assert nlp("Bo left Oslo").ents[-1].label_ == "SHIP"


def test_what_a_release_set_unasked_is_not_taken_for_the_user_s_choice(run):
    shutil.copytree(ROOT / "tests/saved/pipelines-7ab87f0/portuguese-hmm", "out")
    edit_config("confidence = false", "confidence = true")
    run("train", write("a.txt", TAGGED), "--lang", "pt", "-o", "out")
    config = spacy.load("out").get_pipe_config("hmm_tagger")
    assert (config["new_states"], config["morph"], config["confidence"]) == (False, False, True)


def test_corrections_of_which_a_release_kept_only_checksums_do_not_go_unannounced(run):
    shutil.copytree(ROOT / "tests/saved/pipelines-7ab87f0/corrected-crf", "out")
    for corpus, name in (("train.conllu", "crf_tagger"), ("entities-train.iob2", "crf_ner")):
        again = "train", ROOT / "corpus" / corpus, "--component", name, "--lang", "en", "-o", "out"
        assert f"sentences that '{name}' was taught" in run(*again).err
        assert "was taught" not in run(*again).err


def test_training_again_on_one_base_does_not_pile_up_its_tokenizer_edits(run, model):
    base = spacy.load(model)
    base.tokenizer.infix_finditer = compile_infix_regex([*base.Defaults.infixes, "§"]).finditer
    base.to_disk("base")
    arguments = "train", write("a.txt", TAGGED), "--base", "base", "-o", "out"
    run(*arguments)
    once = contents("out")
    run(*arguments)
    assert contents("out") == once


def test_a_setting_changed_on_a_component_of_the_base_is_not_lost(run, model):
    arguments = "train", write("b.txt", ENTITIES), "--component", "hmm_ner", "--base", model
    run(*arguments, "-o", "out")
    edit_config("sentences = false", "sentences = true")
    assert "would lose the component 'hmm_tagger'" in run(*arguments, "-o", "out", code=1).err
