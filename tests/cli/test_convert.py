from pathlib import Path

from command_line import INPUTS, TAGGED, contents, write
from spacy.tokens import DocBin
from spacy.vocab import Vocab


def test_convert_writes_whole_or_not_at_all(run):
    run("convert", INPUTS / "entities-conll2003.txt", "a.spacy", "--sentences-per-doc", 2)
    [doc] = DocBin().from_disk("a.spacy").get_docs(Vocab())
    assert (len(doc.ents), len(list(doc.sents)), doc[1].tag_) == (4, 2, "VBD")
    before = contents(".")
    run("convert", INPUTS / "bad-missing-tag.txt", "a.spacy", code=1)
    run("convert", "a.spacy", "a.conllu", code=1)
    assert contents(".") == before


def test_convert_does_not_write_into_its_input(run):
    Path("folder").mkdir()
    write("folder/a.txt", TAGGED)
    assert "inside" in run("convert", "folder", "folder/all.spacy", code=1).err
