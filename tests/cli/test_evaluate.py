import json
import re
from pathlib import Path

import pytest
import spacy
from command_line import TAGGED, conllu, write
from tagging import trained
from ud_tools import official_scores


def test_evaluate_reports(run, model):
    write("a.txt", "The/DT <script>/<b> barks/NN ./.\nA/DT cat/NN\n")
    text = run("evaluate", model, "a.txt", "--html", "report.html").out
    assert "Given the gold words" in text and "Commonest tag confusions" in text
    page = Path("report.html").read_text("utf-8")
    assert "&lt;script&gt;" in page and "&lt;b&gt;" in page
    assert not any(markup in page for markup in ("<script", "<b>", "http"))
    scores = json.loads(run("evaluate", model, "a.txt", "--json").out)
    assert (scores["tag_acc"], scores["known_acc"], scores["unknown_acc"]) == (4 / 6, 4 / 5, 0)
    assert "is an input" in run("evaluate", model, "a.txt", "--html", "a.txt", code=1).err


def test_evaluate_notices_another_tag_set(run, model):
    assert "another tag set" in run("evaluate", model, write("a.txt", "The/d dog/n")).err
    assert "another tag set" not in run("evaluate", model, write("a.txt", TAGGED)).err


def test_raw_text_scores_are_those_that_ud_gives_to_the_output_of_tag(run):
    nlp, _ = trained()
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("attribute_ruler").add(
        [[{"LOWER": "the"}]], {"LEMMA": "the", "MORPH": "Number=Sing"}
    )
    nlp.to_disk("out")
    first = conllu(
        ["The dog barks", "The DET DT", "dog NOUN NN", "barks VERB VBZ"],
        [
            "Vengo del mar.",
            "Vengo VERB VB",
            "2-3 del",
            "de ADP IN",
            "el DET DT",
            "mar NOUN NN",
            ". PUNCT .",
        ],
    )
    second = conllu(
        ["Cannot go.", "1-2 Cannot", "Can AUX MD", "not PART RB", "go VERB VB", ". PUNCT ."]
    )
    gold = f"{first}# newpar\n{second}"
    gold = re.sub(
        r"(?m)^(\d+\t(\S+)\t)_(\t\S+\t\S+\t)_",
        lambda m: f"{m[1]}{m[2].lower()}{m[3]}Number=Sing",
        gold,
    )
    scores = json.loads(run("evaluate", "out", write("a.conllu", gold), "--json").out)
    raw = "The dog barks Vengo del mar.\nCannot go."
    expected = official_scores(
        gold, run("tag", "--model", "out", "--format", "conllu", stdin=raw).out
    )
    names = ["Tokens", "Sentences", "Words", "UPOS", "XPOS", "UFeats", "Lemmas"]
    assert list(scores["ud"]) == names
    for name in names:
        assert scores["ud"][name] == pytest.approx(expected[name])
    assert (scores["lemma_acc"], scores["sents_f"]) == pytest.approx((1 / 12, 0.4))
    assert re.search(r"Sentences +50.00 +33.33 +40.00", run("evaluate", "out", "a.conllu").out)


def test_a_layer_that_few_words_have_shows_no_percentage(run, model):
    write("a.txt", "The/DT dog/_ barks/_ ./_\n" + "A/_ cat/_ sleeps/_ ./_\n" * 24)
    report = run("evaluate", model, "a.txt").out
    assert "1 of 1" in report and "100.00" not in report


@pytest.mark.parametrize("tokens", [{}, {"tokens": ["Ann", "left", "."]}])
def test_tokens_are_scored_only_against_the_corpus_s_own(run, tokens):
    nlp = spacy.blank("xx")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PER", "pattern": "Ann"}])
    nlp.to_disk("out")
    write("a.jsonl", json.dumps({"text": "Ann left.", "label": [[0, 3, "PER"]]} | tokens))
    scores = json.loads(run("evaluate", "out", "a.jsonl", "--json").out)
    assert (scores["ents_f"], scores.get("token_f")) == (1, 1 if tokens else None)


def test_a_wrong_boundary_is_one_mistake_with_both_spans(run):
    nlp = spacy.blank("xx")
    patterns = {"York": "LOC", "Ann": "ORG", "saw": "PER", "A": "X", "B": "X", "Oslo": "LOC"}
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": v, "pattern": k} for k, v in patterns.items()]
    )
    nlp.to_disk("out")
    write("a.txt", "Ann/B-PER saw/O New/B-LOC York/I-LOC\nBo/B-PER Oslo/B-LOC A/B-X B/I-X")
    scores = json.loads(run("evaluate", "out", "a.txt", "--json").out)
    assert list(scores["ents_mistake_counts"].values()) == [1, 1, 1, 2]
    assert (scores["ents_p"], scores["ents_r"]) == pytest.approx((1 / 6, 1 / 5))
    assert scores["ents_mistakes"][2] == {
        "kind": "wrong boundary",
        "file": "a.txt",
        "line": 1,
        "gold": [{"start": 2, "end": 4, "text": "New York", "label": "LOC"}],
        "predicted": [{"start": 3, "end": 4, "text": "York", "label": "LOC"}],
    }
    text = run("evaluate", "out", "a.txt", "--html", "a.html").out
    assert re.search(r"a.txt:1 +\[New York\] LOC +\[York\] LOC\n", text)
    assert re.search(r"a.txt:2 +\[A B\] X +\[A\] X, \[B\] X\n", text)
    assert not re.search(r"LOC +\(none\)|\(none\) +LOC", text)
    page = Path("a.html").read_text("utf-8")
    assert page.count("[New York] LOC") == page.count("[York] LOC") == 1
    assert "<code>LOC</code>" not in page
