import json

from command_line import TAGGED, write


def test_audit_finds_a_planted_mistake(run):
    write("a.txt", TAGGED * 3 + "The/DT cat/VBZ barks/VBZ ./.\n" + TAGGED)
    assert run("audit", "a.txt", "--top", 1).out.startswith("a.txt:19: cat\tVBZ -> NN")
    [record] = json.loads(run("audit", "a.txt", "--top", 1, "--json").out)
    assert (record["line"], record["position"], record["suggestion"]) == (19, 2, "NN")
