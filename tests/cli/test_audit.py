import json
import re

from command_line import TAGGED, write


def test_audit_finds_a_planted_mistake(run):
    write("a.txt", TAGGED * 3 + "The/DT cat/VBZ barks/VBZ ./.\n" + TAGGED)
    assert run("audit", "a.txt", "--top", 1).out.startswith("a.txt:19: cat\tVBZ -> NN")
    [record] = json.loads(run("audit", "a.txt", "--top", 1, "--json").out)
    assert (record["line"], record["position"], record["suggestion"]) == (19, 2, "NN")


NAMES = (
    "Ann/B-PER Lee/I-PER lives/O in/O Oslo/B-LOC ./O\nBo/B-PER left/O New/B-LOC York/I-LOC ./O\n"
    * 10
)
PLANTED = {
    "missed": ("Bo/B-PER left/O Oslo/O ./O", "(none) -> [Oslo] LOC"),
    "spurious": ("Bo/B-PER lives/O in/O Oslo/B-LOC ./B-LOC", "[.] LOC -> (none)"),
    "wrong type": ("Bo/B-LOC left/O Oslo/B-LOC ./O", "[Bo] LOC -> [Bo] PER"),
    "wrong boundary": ("Bo/B-PER left/O New/O York/B-LOC ./O", "[York] LOC -> [New York] LOC"),
}


def test_audit_finds_each_kind_of_mistake_in_entities(run):
    write("a.txt", NAMES + "".join(line + "\n" for line, _ in PLANTED.values()) + "Oslo/_ ./O\n")
    records = json.loads(run("audit", "a.txt", "--json").out)
    assert [
        (r["line"], r["kind"], f"{r['tag']} -> {r['suggestion']}")
        for r in sorted(records, key=lambda r: r["line"])
    ] == [(line, kind, change) for line, (kind, (_, change)) in enumerate(PLANTED.items(), 21)]
    [line] = run("audit", "a.txt", "--only", "wrong-boundary").out.splitlines()
    assert line.startswith("a.txt:24: New York\twrong boundary: [York] LOC -> [New York] LOC\t")
    assert "no tagged words" in run("audit", "a.txt", "--only", "tags", code=1).err


def test_audit_lists_both_tags_and_entities(run):
    tagged = re.sub(r"(\S+)/(\S+)", r"\1/T\1/\2", NAMES)
    write("a.txt", tagged + "Bo/Tleft/B-PER left/Tleft/O Oslo/TOslo/O ./T./O")
    records = json.loads(run("audit", "a.txt", "--top", 1, "--json").out)
    assert [(r["kind"], r["word"]) for r in records] == [("tag", "Bo"), ("missed", "Oslo")]
    assert records[1]["suggested"] == [{"start": 2, "end": 3, "text": "Oslo", "label": "LOC"}]


def test_audit_of_very_few_entities(run):
    assert "two sentences" in run("audit", write("a.txt", "Bo/B-PER\nGo/O on/O"), code=1).err
    write("a.txt", "Bo/B-PER left/O\nGo/O on/O\nAnn/B-ORG left/O\nGo/O on/O")
    assert "Bo" not in run("audit", "a.txt", "--folds", 2).out  # the other fold has no entity
    assert "wrong type" in run("audit", "a.txt").out
