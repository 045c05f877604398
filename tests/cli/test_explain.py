from pathlib import Path

import spacy


def test_explain(run, model):
    assert "NN" in run("explain", "The <dog> barks", "--model", model, "--html", "a.html").out
    assert "&lt;" in Path("a.html").read_text("utf-8")
    spacy.blank("en").to_disk("blank")
    assert "no hmm_tagger" in run("explain", "Hi", "--model", "blank", code=1).err
