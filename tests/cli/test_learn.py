"""`spacy-hmm learn`."""

import shlex
import sys
import warnings
import zlib
from pathlib import Path

import pytest
import spacy
from command_line import ENTITIES, TAGGED, conllu, contents, tags, write


def test_the_bundled_tagger_learns_from_its_own_output_with_one_tag_changed(run):
    rows = run("tag", "--format", "conllu", stdin="They can swim.").out
    result = run("learn", write("fix.conllu", rows.replace("\tVB\t", "\tNN\t")), "--output", "out")
    assert "Still wrong: 0" in result.err and not result.out
    token = spacy.load("out")("They can swim.")[2]
    assert (token.tag_, token.pos_) == ("NN", "NOUN")


def test_what_is_still_wrong_and_what_is_new_are_listed(run, model):
    fixes = write("fix.txt", "The/DT dog/NEW\nA/DT cat/NN\nA/DT cat/NN\nA/DT cat/VBZ\n")
    result = run("learn", fixes, "--model", model, "--output", "out")
    assert "new labels NEW" in result.err
    assert result.out == "fix.txt:4: cat\tNN, not VBZ\n"
    assert tags("out", "The dog") == "The/DT dog/NEW"


@pytest.mark.parametrize("component", ["hmm_ner", "crf_ner"])
def test_entities_are_corrected_in_place(run, component):
    run("train", write("a b.txt", ENTITIES), "--component", component, "--output", "my ner")
    fixes = write("fix.txt", "Bo B-PER\nleft O\nOslo B-SHIP\n")
    arguments = ["learn", fixes, "--model", "my ner", "--output", "my ner"]
    if component == "crf_ner":
        command = run(*arguments, code=1).err.splitlines()[-1]
        arguments = [word.replace("CORPUS", "a b.txt") for word in shlex.split(command)[1:]]
    assert not run(*arguments).out
    docs = spacy.load("my ner").pipe(["Bo left Oslo", "Ann saw New York"])
    assert [[e.label_ for e in doc.ents] for doc in docs] == [["PER", "SHIP"], ["PER", "LOC"]]


def test_a_crf_tagger_keeps_its_rules(run):
    run("train", write("a.txt", TAGGED), "--component", "crf_tagger", "--output", "crf")
    nlp = spacy.load("crf")
    nlp.get_pipe("crf_tagger").add_word("Rex", ["VBZ"])
    nlp.to_disk("crf")
    fixes = write("fix.txt", "The/DT barks/NN ./.\n")
    run("learn", fixes, "--model", "crf", "--corpus", "a.txt", "--output", "out")
    assert (tags("out", "The barks."), tags("out", "Rex")) == ("The/DT barks/NN ./.", "Rex/VBZ")


def test_corrections_of_another_kind_are_refused(run, model):
    result = run("learn", write("fix.txt", ENTITIES), "--model", model, "--output", "out", code=1)
    assert "no labels of a kind" in result.err and not Path("out").exists()


def test_the_bundled_pipeline_does_not_replace_a_user_s(run):
    run("train", write("a.txt", TAGGED), "--output", "out")
    before = contents("out")
    assert "--model out" in run("learn", "a.txt", "--output", "out", code=1).err
    assert contents("out") == before


def test_a_crf_loses_neither_its_corpus_nor_earlier_corrections(run):
    run("train", write("a.txt", ENTITIES), "--component", "crf_ner", "--output", "ner")
    in_place = "--model", "ner", "--output", "ner", "--corpus"
    Path("fixes").mkdir()
    first, second = write("fixes/1.txt", "Al/B-PER ran/O"), write("fixes/2.txt", "Rome/B-LOC won/O")
    assert "most of its corpus" in run("learn", first, *in_place, second, code=1).err
    run("learn", first, *in_place, "a.txt")
    run("learn", second, *in_place, "a.txt")
    assert [str(doc.ents) for doc in spacy.load("ner").pipe(["Al ran", "Rome won"])] == [
        "(Al,)",
        "(Rome,)",
    ]


def test_corrections_of_which_a_release_kept_only_checksums_must_be_given_again(run):
    run("train", write("a.txt", ENTITIES), "--component", "crf_ner", "--output", "ner")
    nlp = spacy.load("ner")
    nlp.meta["spacy_hmm"]["corrections"] = {"crf_ner": f"{zlib.crc32(b'Alran'):x}"}
    nlp.to_disk("ner")
    in_place = "--model", "ner", "--output", "ner", "--corpus", "a.txt"
    other = write("2.txt", "Rome/B-LOC won/O")
    assert "earlier corrections" in run("learn", other, *in_place, code=1).err
    run("learn", write("1.txt", "Al/B-PER ran/O"), *in_place)
    run("learn", other, *in_place)


def test_a_warning_shows_no_source_code(run, model):
    def show(*warning):
        sys.stderr.write(warnings.formatwarning(*warning[:4]))

    with warnings.catch_warnings():
        warnings.simplefilter("always")
        warnings.showwarning = show
        result = run("learn", write("f.txt", "The/DT dog/NNN"), "--model", model, "--output", "out")
    assert "\nWarning: The model learns the new label 'NNN'" in result.err


def test_upos_in_place_of_tags_corrects_the_upos(run):
    run("train", write("a.conllu", conllu(["a b", "a NOUN NN", "b VERB VB"])), "--output", "out")
    run("learn", write("fix.txt", "a/VERB b/NOUN"), "--model", "out", "--output", "out")
    assert tags("out", "a b") == "a/VB b/NN"


def test_a_crf_beside_the_corrected_component_is_spared(run):
    run("train", write("a.txt", TAGGED), "--output", "out")
    run("train", write("b.txt", ENTITIES), "--component", "crf_ner", "--output", "out")
    in_place = "--model", "out", "--output", "out"
    run("learn", write("fix.txt", "Bo/NN/B-PER left/VBZ/O Oslo/NN/B-LOC"), *in_place)
    assert tags("out", "Bo left Oslo") == "Bo/NN left/VBZ Oslo/NN"
    write("fix.txt", "Bo/NN/B-LOC left/VBZ/O Oslo/NN/B-LOC")
    no_entities = write("c.txt", "Ann/NN saw/VBZ New/NN York/NN")
    refusal = run("learn", "fix.txt", *in_place, "--corpus", no_entities, code=1).err
    assert "most of its corpus" in refusal


def test_the_upos_column_can_be_chosen_over_another_set_of_tags(run):
    run("train", write("a.conllu", conllu(["a b", "a NOUN NN", "b VERB VB"])), "--output", "out")
    fixes = write("fix.conllu", conllu(["a b", "a VERB v", "b NOUN n"]))
    run("learn", fixes, "--column", "upos", "--model", "out", "--output", "out")
    assert tags("out", "a b") == "a/VB b/NN"
