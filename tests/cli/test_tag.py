import json
import signal
import sys

import pytest
import spacy
from command_line import start, write
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_hmm.cli import tag
from spacy_hmm.formats import read_docs


def test_tag_with_the_bundled_model(run):
    assert run("tag", stdin="\ufeffThe dog is old.\r\n\r\nYes").out == (
        "The/DT dog/NN is/VBZ old/JJ ./.\n\nYes/UH\n"
    )


@pytest.mark.parametrize("kind", ["slash", "conllu", "jsonl"])
def test_output_reads_back(run, model, kind):
    text = '# 1/2 _ / "a"\tb  c\n\n   \nThe dog.\u2028A cat'
    output = run("tag", "--model", model, "--format", kind, stdin=text).out
    docs = read_docs(write("tagged", output), Vocab())
    expected = spacy.load(model).pipe(line for line in text.split("\n") if line.strip())
    for doc, wanted in zip(docs, expected, strict=True):
        assert [(t.text, t.tag_) for t in doc] == [
            (t.text, t.tag_) for t in wanted if not t.is_space
        ]


def test_jsonl_is_spacys(run, model):
    record = json.loads(run("tag", "--model", model, "--format", "jsonl", stdin="The dog.").out)
    assert [token.tag_ for token in Doc(Vocab()).from_json(record)] == ["DT", "NN", "."]


def test_tag_keeps_the_rest_of_conllu(run, model):
    template = (
        "# sent_id = 1\n1-2\tThedog\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "1\tThe\tthe\tDET\t{}\tA=B\t2\tdet\t2:det\tX=1\n"
        "1.1\tbig\t_\tADJ\tJJ\t_\t_\t_\t_\t_\n"
        "2\tdog\tdog\tNOUN\t{}\t_\t0\troot\t_\tSpaceAfter=No\n\n# the end\n\n"
    )
    output = run("tag", "--model", model, stdin=template.format("_", "old")).out
    assert output == template.format("DT", "NN")


def test_tag_takes_given_words_only_when_it_is_sure(run, model):
    run("convert", write("a.txt", "The/X dog./X"), "a.spacy")
    for arguments in (["a.spacy"], ["a.txt", "--input-format", "slash"]):
        tagged = run("tag", "--model", model, *arguments).out.split()
        assert [item.split("/")[0] for item in tagged] == ["The", "dog."]
    assert len(run("tag", "--model", model, "a.txt").out.split()) > 2


def test_workers_and_memory_zones_change_nothing(run, model, monkeypatch):
    text = "".join(f"The dog{i} barks.\n" for i in range(300))
    expected = run("tag", "--model", model, stdin=text).out
    monkeypatch.setattr(tag, "_BATCH_CHARACTERS", 200)
    monkeypatch.setattr(tag, "_LASTING_STRINGS", 5)
    for workers in (1, 3):
        assert run("tag", "--model", model, "--workers", workers, stdin=text).out == expected


def test_tag_forgets_words(model, monkeypatch):
    monkeypatch.setattr(tag, "_LASTING_STRINGS", 5)
    annotate = tag.Annotator(model, None)
    sizes = []
    for batch in range(3):
        annotate([tag.TextLine(f"word{batch}x{i}", "memory", i) for i in range(50)])
        sizes.append(len(annotate.nlp.vocab.strings))
    assert sizes[0] == sizes[2]


@pytest.mark.parametrize("option", [["--columns", "word"], ["--input-format", "columns"]])
def test_a_column_of_words_keeps_its_commas(run, model, option):
    words = ["The", "dog", ",", "1,000", ";", "barks", "."]
    output = run("tag", "--model", model, *option, stdin="\n".join(words)).out
    assert [item.rpartition("/")[0] for item in output.split()] == words


def test_tag_answers_each_line_in_any_locale_and_stops_when_its_pipe_closes(model):
    with start("tag", "--model", model) as process:
        process.stdin.write(b"\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"\n"
        process.stdin.write("Čaj.\n".encode())
        process.stdin.flush()
        assert process.stdout.readline().decode() == "Čaj/字 ./.\n"
        process.stdout.close()
        process.stdin.write(b"More.\n")
        process.stdin.flush()
        assert (process.wait(30), process.stderr.read()) == (0, b"")


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_the_workers(model):
    with start(
        "tag",
        write(model.parent / "long.txt", "A dog.\n" * 10**5),
        "--model",
        model,
        "--workers",
        "2",
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        # The pipes close only once every worker, which shares them, has gone.
        assert (process.communicate(timeout=30)[1], process.returncode) == (b"", 130)
