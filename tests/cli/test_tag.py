import json
import re
import signal
import sys
from pathlib import Path

import pytest
import spacy
from command_line import ENTITIES, INPUTS, TAGGED, start, write
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab
from tagging import trained
from ud_tools import validation_errors

from spacy_hmm.formats import STANDARD_INPUT, TextLine, read_docs
from spacy_hmm.workflows.reading import find_files
from spacy_hmm.workflows.tag import tagging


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
        assert [(t.text, t.tag_) for t in doc if not t.is_space] == [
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
    monkeypatch.setattr(tagging, "_BATCH_CHARACTERS", 200)
    monkeypatch.setattr("spacy_hmm.workflows.workers.LASTING_STRINGS", 5)
    for workers in (1, 3):
        assert run("tag", "--model", model, "--workers", workers, stdin=text).out == expected


def test_tag_forgets_words(model, monkeypatch):
    monkeypatch.setattr("spacy_hmm.workflows.workers.LASTING_STRINGS", 5)
    annotate = tagging.Annotator(spacy.load(model))
    sizes = []
    for batch in range(3):
        lines = [TextLine(f"word{batch}x{i}", "memory", i) for i in range(50)]
        annotate(tagging.Batch([tagging.Item(line, "1") for line in lines], None))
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


@Language.component("test_parser", assigns=["token.dep", "token.head", "token.lemma"])
def parse(doc):
    """Each token hangs from the one before, but a new tree starts after a full stop."""
    for token in doc:
        is_root = token.i == 0 or doc[token.i - 1].text == "."
        token.head, token.dep_ = (token, "ROOT") if is_root else (doc[token.i - 1], "flat")
        token.set_morph("NumType=Card|Number=Sing")
        token.lemma_ = "" if token.text == "dog" else token.text.upper()
    return doc


@pytest.fixture(scope="module")
def pipelines(tmp_path_factory):
    """A tagger with a sentencizer and entities, or with a parser."""
    folder = tmp_path_factory.mktemp("pipelines")
    nlp, _ = trained()
    nlp.add_pipe("test_parser")
    nlp.to_disk(folder / "parser")
    nlp.replace_pipe("test_parser", "sentencizer")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": "dog. A"}])
    nlp.to_disk(folder / "sentences")
    return folder


def cells(conllu, *columns):
    rows = [line.split("\t") for line in conllu.splitlines() if line[:1].isdecimal()]
    return [" ".join(row[i] for i in columns) for row in rows]


def paragraphs_of(conllu):
    """The texts again, from nothing but the forms and MISC."""
    texts = []
    for block in conllu.split("# newpar\n")[1:]:
        rows = [line.split("\t") for line in block.split("\n") if line[:1].isdecimal()]
        text = ""
        for row in rows:
            misc = dict(item.split("=") for item in row[9].split("|") if item != "_")
            usual = "" if "SpaceAfter" in misc or row is rows[-1] else " "
            gaps = misc.get("SpacesBefore", ""), misc.get("SpacesAfter", usual)
            before, after = (g.replace(r"\s", " ").encode().decode("unicode_escape") for g in gaps)
            text += before + row[1] + after
        texts.append(text)
    return texts


ODD_TEXTS = [
    "The dog. A cat sleeps.",
    "  Two  spaces,\ta tab.\u2028And\xa0more \x0c ",
    '"Yes!"No. # _ \\ | 字。 ',
    ".",
]


@pytest.mark.parametrize("name", ["parser", "sentences"])
def test_conllu_is_valid_and_its_spacing_exact(run, pipelines, name):
    Path("texts/old").mkdir(parents=True)
    write("texts/a b.txt", "\n \n" + "\n".join(ODD_TEXTS))
    write("texts/old/a.txt", "Cafe\u0301.\n")
    options = ["--model", pipelines / name, "--format", "conllu"]
    output = run("tag", "texts", "-", *options, stdin="Hi").out
    assert validation_errors(output) == ""
    assert paragraphs_of(output) == [*ODD_TEXTS, "Café.", "Hi"]
    assert re.findall("# newdoc(.*)", output) == [" id = a b.txt", " id = old/a.txt", ""]
    assert re.findall("# text = (.*)", output)[:2] == ["The dog.", "A cat sleeps."]
    assert output.count("NE=B-X") == (2 if name == "sentences" else 0)  # cut with its sentence


@pytest.mark.parametrize("name", ["parser", "sentences"])
def test_jsonl_opens_as_the_doc_that_the_pipeline_made(run, pipelines, name):
    texts = [*ODD_TEXTS, "", " "]
    options = ["--model", pipelines / name, "--format", "jsonl"]
    lines = run("tag", *options, stdin="\n".join(texts)).out.split("\n")[:-1]
    for line, doc in zip(lines, spacy.load(pipelines / name).pipe(texts), strict=True):
        opened, wanted = Doc(Vocab()).from_json(json.loads(line)), doc.to_json()
        assert opened.to_json()["tokens"] == wanted["tokens"]
        assert [(s.start, s.end) for s in opened.sents] == [(s.start, s.end) for s in doc.sents]
        assert [e.text for e in opened.ents] == [e.text for e in doc.ents]


def test_no_gold_value_of_a_predicted_layer_survives(run, pipelines):
    gold = (
        "# sent_id = a\n# text = Adog. Go\n1-2\tAdog\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n"
        "1\tA\tgold\tX\tgold\tCase=gold\t2\tdet\t2:det\tKept=Yes\n"
        "2\tdog\tgold\tX\tgold\t_\t4\tnsubj\t4:nsubj\t_\n"
        "2.1\tgone\tgold\tX\tgold\t_\t_\t_\t4:conj\t_\n"
        "3\t.\tgold\tX\tgold\t_\t4\tpunct\t4:punct\t_\n"
        "4\tGo\tgold\tX\tgold\t_\t0\troot\t0:root\t_\n\n"
    )
    output = run("tag", "--model", pipelines / "parser", stdin=gold).out
    assert "gold" not in output and validation_errors(output) == ""
    assert cells(output, 0, 2, 6, 7, 8, 9) == [
        "1-2 _ _ _ _ SpaceAfter=No",
        "1 A 0 root _ Kept=Yes",
        "2 _ 1 flat _ _",
        "3 . 2 flat _ _",
        "4 GO 1 dep _ _",
    ]
    as_json = run("tag", "--model", pipelines / "parser", "--format", "jsonl", stdin=gold).out
    assert [token["head"] for token in json.loads(as_json)["tokens"]] == [0, 0, 1, 3]
    only_dog = "1\tdog\tgold\t_\t_\t_\t_\t_\t_\t_\n\n"
    assert "gold" not in run("tag", "--model", pipelines / "parser", stdin=only_dog).out


def test_a_layer_that_only_rules_set_is_replaced_where_none_fires(run):
    nlp = spacy.blank("xx")
    nlp.add_pipe("attribute_ruler").add([[{"ORTH": "cats"}]], {"LEMMA": "cat"})
    nlp.to_disk("out")
    output = run("tag", "--model", "out", stdin="1\tdog\tgold\tX\t_\t_\t_\t_\t_\t_\n").out
    assert cells(output, 2, 3) == ["_ X"]


def test_a_network_for_entities_is_not_taken_for_the_tagger(run):
    run("train", INPUTS / "upos-only.conllu", "--output", "out")
    network = ["--component", "neural_tagger", "--set", "entities=true", "--set", "max_steps=1"]
    network += ["--set", "model.tok2vec.embed_rows=50"]
    run("train", write("b.txt", ENTITIES), *network, "--base", "out", "--output", "out")
    output = run("tag", INPUTS / "partly-tagged.conllu", "--model", "out").out
    assert cells(output, 3, 4)[0] == "NOUN NNS"


def test_given_words_of_any_format_make_valid_conllu(run, pipelines):
    options = ["--input-format", "slash", "--format", "conllu"]
    output = run("tag", "--model", pipelines / "sentences", *options, stdin=TAGGED).out
    assert output.count("# sent_id") == 6 and validation_errors(output) == ""


def test_paragraphs(run, model, monkeypatch):
    def words(text):
        return run("tag", "--model", model, "--paragraphs", "--format", "words", stdin=text).out

    assert words("\n  The dog\r\nbarks.\n \n\n小猫，\n喜欢\nA") == "The dog barks .\n小猫，喜欢 A\n"
    monkeypatch.setattr("spacy_hmm.formats.text.LONG_PARAGRAPH_CHARACTERS", 6)
    assert words("a b c\nd\n(e.)\n" + "fff\n" * 5) == "a b c d ( e. )\nfff fff fff fff\nfff\n"


def test_text_key_keeps_the_other_fields(run, model):
    lines = ['{"id": 1.10, "body": "A dog.\\n\\nA cat."}', "", '{"body": "", "text": "mine"} ']
    options = ["--model", model, "--text-key", "body"]
    output = run("tag", *options, stdin="\n".join(lines)).out
    first, second = map(json.loads, output.splitlines())
    assert output.startswith(lines[0][:-1])
    assert [token.tag_ for token in Doc(Vocab()).from_json(first)][:2] == ["DT", "NN"]
    assert second == {"body": "", "text": "mine", "tokens": []}
    assert "--text-key" in run("tag", write("a.jsonl", lines[0]), "--model", model).err
    again = run("tag", *options, stdin=output).out
    assert [*map(json.loads, again.splitlines())] == [first, second]
    assert again == output


def test_text_key_rounds_no_number_and_mixes_no_two_texts(run, model):
    line = '{"x": {"y": [0.12345678901234567890123, 1e999]}, "a": "A dog", "b": "A dog ran"}'
    output = run("tag", "--model", model, "--text-key", "a", stdin=line).out
    assert run("tag", "--model", model, "--text-key", "a", stdin=output).out.startswith(line[:-1])
    error = run("tag", "--model", model, "--text-key", "b", stdin=output, code=1).err
    assert 'no earlier run on "b"' in error


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("A dog.", "not JSON"),
        ("[1]", "one JSON object"),
        ('{"Body": ""}', 'no key "body". The keys are "Body"'),
        ('{"body": null}', "not text"),
        ('{"body": "\\ud800"}', "surrogate"),
        ('{"body": "", "tokens": 7}', 'replace the field "tokens"'),
        ('{"body": "A", "tokens": [{"text": "A", "start": 0.5, "end": 0.9}]}', '"tokens"'),
        ('{"body": "A", "tokens": [{"text": "A", "start": 0, "end": 1, "id": 0}]}', '"tokens"'),
        ('{"body": "A", "ents": [{"start": 0, "end": 1, "label": "X"}]}', 'field "ents"'),
    ],
)
def test_text_key_names_the_bad_line(run, model, line, message):
    error = run("tag", "--model", model, "--text-key", "body", stdin=f"\n{line}", code=1).err
    assert "line 2" in error and message in error


def test_files_are_checked_first_and_the_output_is_not_read(run, model, monkeypatch):
    assert run("tag", write("a.txt", "A dog"), "absent", "--model", model, code=1).out == ""
    with Path("out.txt").open("w") as output, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", output)
        assert "Left out out.txt" in run("tag", ".", "--model", model).err
    assert Path("out.txt").read_text() == "A/DT dog/NN\n"


def test_standard_input_is_not_the_output(tmp_path):
    (path := tmp_path / "a.txt").write_text("A dog\n")
    with path.open() as source, path.open("a") as output, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdin", source)
        patch.setattr(sys, "stdout", output)
        with pytest.raises(ValueError, match="standard input is the file that the output goes"):
            find_files([STANDARD_INPUT])


def test_a_linked_subfolder_is_tagged_once(run, model):
    for folder in ("in", "elsewhere"):
        Path(folder).mkdir()
    write("elsewhere/a.txt", "A dog")
    try:
        Path("in/link").symlink_to(Path("elsewhere").resolve(), target_is_directory=True)
        Path("elsewhere/back").symlink_to(Path("in").resolve(), target_is_directory=True)
    except OSError:
        pytest.skip("this system allows no links")
    assert run("tag", "in", "--model", model).out == "A/DT dog/NN\n"


def test_another_script_gets_one_warning(run):
    russian = write("ru.txt", "Собака лает, а кошка спит.\n" * 3)
    mixed = write("en.txt", "The word собака means dog.\n123 !!!\n")
    errors = run("tag", mixed, russian, write("zh.txt", "小猫喜欢晒太阳。"), russian).err
    assert re.findall(r"(\S+), line 1: this text is in (\w+) script", errors) == [
        ("ru.txt", "Cyrillic"),
        ("zh.txt", "CJK"),
    ]
    run("train", write("a.txt", "Собака/N лает/V ,/, а/C кошка/N спит/V ./."), "-o", "out")
    assert run("tag", russian, "--model", "out").err == ""


def test_the_script_warning_goes_by_what_the_model_has_read(run):
    latin, cyrillic = write("a.txt", "Pas/N laje/V ./."), write("c.txt", "Мачка спава поподне.")
    for lang in "ru", "sr":  # spaCy has Cyrillic stop words for both
        run("train", latin, "--lang", lang, "-o", lang)
        assert run("tag", write("l.txt", "Mačka spava popodne."), "--model", lang).err == ""
    assert "is in Cyrillic script" in run("tag", cyrillic, "--model", "ru").err
    assert run("tag", cyrillic, "--model", "sr").err == ""
