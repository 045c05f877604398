"""`spacy-hmm train --gazetteer`."""

from pathlib import Path

import spacy
from command_line import ENTITIES, write


def test_a_new_file_replaces_the_old_one_and_other_names_stay(run):
    def train(*options, **expected):
        corpus = write("corpus.iob2", ENTITIES)
        return run("train", corpus, "--output", "out", "--component", *options, **expected)

    def names():
        return spacy.load("out").get_pipe("crf_ner").list_names()

    files = write("a.csv", "Name,Type\nBlue Heron,SHIP\nTypo,SHIP"), write("b.txt", "Zorb")
    result = train("crf_ner", "--gazetteer", files[0], "--gazetteer", files[1])
    assert "2 SHIP, 1 with no type" in result.err
    nlp = spacy.load("out")
    nlp.get_pipe("crf_ner").add_names(["Red Gull"], "SHIP")
    nlp.to_disk("out")
    train("crf_ner")
    assert names() == {"SHIP": ["Blue Heron", "Red Gull", "Typo"], None: ["Zorb"]}
    train("crf_ner", "--gazetteer", write("a.txt", "Blue Heron\tSHIP"))
    assert "would lose its gazetteer" in train("hmm_ner", code=1).err
    assert names() == {"SHIP": ["Blue Heron", "Red Gull"]}


def test_it_is_refused_before_anything_is_written(run):
    arguments = "train", write("a.iob2", ENTITIES), "--output", "out", "--gazetteer", "names.txt"
    write("names.txt", "Oslo\n" + "x" * 201)
    assert "crf_ner or crf_tagger" in run(*arguments, "--component", "hmm_ner", code=1).err
    assert "names.txt, line 2" in run(*arguments, "--component", "crf_ner", code=1).err
    assert not Path("out").exists()
