import json
from pathlib import Path

from command_line import TAGGED, write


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
