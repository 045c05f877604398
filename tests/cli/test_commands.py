import errno
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_hmm.cli import app, tag
from spacy_hmm.formats import read_docs
from spacy_hmm.workflows import folder

INPUTS = Path(__file__).parents[1] / "data" / "inputs"
COMMAND = [sys.executable, "-m", "spacy", "hmm"]
TAGGED = "The/DT dog/NN barks/VBZ ./.\nA/DT cat/NN sleeps/VBZ ./.\n" * 3
ENTITIES = "Ann B-PER\nsaw O\nNew B-LOC\nYork I-LOC\n\nBo B-PER\nleft O\nOslo B-LOC\n\n" * 4
CHINESE = "小猫/n 喜欢/v 晒/v 太阳/n 。/w\n我们/r 喜欢/v 小猫/n 。/w\n"


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin="", code=0):
        if arguments[0] == "train" and not {"--lang", "--base"} & set(arguments):
            arguments += ("--lang", "xx")  # whose tokenizer is the quickest to build
        data = io.BufferedReader(io.BytesIO(stdin.encode()))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(data))
        with pytest.raises(SystemExit) as stop:
            app([*map(str, arguments)])
        result = Result(stop.value.code, *capsys.readouterr())
        assert result.code == code, result.err
        return result

    return run


def write(name, content):
    Path(name).write_text(content, "utf-8")
    return name


def conllu(*sentences):
    """Each sentence is its text, then a "form upos xpos" per word, or "1-2 form" per multiword."""
    lines = []
    for text, *items in sentences:
        lines.append(f"# text = {text}")
        number = 0
        for cells in map(str.split, items):
            number += len(cells) == 3
            start = [str(number), cells[0], "_", *cells[1:]] if len(cells) == 3 else cells
            lines.append("\t".join([*start, *"_" * (10 - len(start))]))
        lines.append("")
    return "\n".join(lines) + "\n"


def tags(model, text):
    return " ".join(f"{token.text}/{token.tag_}" for token in spacy.load(model)(text))


def contents(path):
    files = filter(Path.is_file, Path(path).rglob("*"))
    return {file.relative_to(path): file.read_bytes() for file in files}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("模型")
    corpus = write(path / "train.txt", TAGGED + "Čaj/字 ./.\n")
    app(
        ["train", str(corpus), "--lang", "xx", "--output", str(path / "model")],
        standalone_mode=False,
    )
    return path / "model"


def test_train_says_what_it_read_and_scores(run):
    result = run("train", write("a.txt", TAGGED), "--dev", "a.txt", "--lang", "en", "-o", "new/out")
    assert "a.txt (slash): 6 sentences, 24 words, 4 tags" in result.err
    assert "Tag accuracy" in result.out and "100.00" in result.out
    assert tags("new/out", "A dog sleeps.") == "A/DT dog/NN sleeps/VBZ ./."


def test_every_format_trains_the_same_pipeline(run):
    run("convert", INPUTS / "slash.txt", "a.spacy")
    names = ["slash.txt", "underscore.txt", "columns-header.tsv", "no-heads.conllu"]
    for i, corpus in enumerate(["a.spacy", *(INPUTS / name for name in names)]):
        run("train", corpus, "--output", i)
        assert contents(str(i)) == contents("0")


def test_train_on_upos_alone(run):
    assert "3 UPOS tags" in run("train", INPUTS / "upos-only.conllu", "-o", "out").err
    assert [(t.tag_, t.pos_) for t in spacy.load("out")("Birds")] == [("NOUN", "NOUN")]
    rows = run("tag", INPUTS / "partly-tagged.conllu", "--model", "out").out.splitlines()
    assert rows[0].split("\t")[3:5] == ["NOUN", "NNS"]
    scores = json.loads(run("evaluate", "out", INPUTS / "partly-tagged.conllu", "--json").out)
    assert scores["tag_acc"] == scores["pos_acc"] == 0.5


@pytest.mark.parametrize("lang", ["qqq", "ko", "ja", "vi"])
def test_languages_that_spacy_lacks_or_needs_a_package_for(run, lang):
    run("train", write("a.txt", TAGGED), "--lang", lang, "--output", "out")
    assert tags("out", "The cat barks .") == "The/DT cat/NN barks/VBZ ./."


@pytest.mark.parametrize("component", ["hmm_tagger", "crf_tagger"])
def test_raw_text_is_cut_and_tagged_as_in_the_corpus(run, component):
    corpus = conllu(
        [
            "Vengo del mar.",
            "Vengo VERB v",
            "2-3 del",
            "de ADP s",
            "el DET d",
            "mar NOUN n",
            ". X f",
        ],
        ["Dame q.b. ya", "1-2 Dame", "Da VERB v", "me PRON p", "q.b. ADV r", "ya ADV r"],
    )
    run(
        "train",
        write("a.conllu", corpus * 3),
        "--lang",
        "xx",
        "--component",
        component,
        "-o",
        "out",
    )
    assert tags("out", "Dame q.b. del mar.") == "Da/v me/p q.b./r del/s mar/n ./f"
    assert spacy.load("out").get_pipe(component).knows("del")
    scores = json.loads(run("evaluate", "out", "a.conllu", "--json").out)
    assert scores["token_f"] == scores["raw_tag_f"] == 1


def test_settings_reach_the_component(run):
    run("train", write("a.txt", TAGGED), "--set", "order=1", "--set", "beam=null", "-o", "out")
    config = spacy.load("out").get_pipe_config("hmm_tagger")
    assert (config["order"], config["beam"]) == (1, None)
    assert "It has: beam" in run("train", "a.txt", "--set", "odrer=1", "-o", "out", code=1).err


@pytest.mark.parametrize("options", [["crf_tagger"], ["neural_tagger", "--set", "max_steps=40"]])
def test_other_taggers(run, options):
    run("train", write("a.txt", TAGGED), "--output", "out", "--component", *options)
    assert tags("out", "The dog barks.") == "The/DT dog/NN barks/VBZ ./."


def test_base_keeps_all_else(run):
    base = spacy.blank("de")
    base.add_pipe("sentencizer")
    base.add_pipe("attribute_ruler").add([[{"TAG": "NN"}]], {"POS": "NOUN"})
    base.to_disk("base")
    before = contents("base")
    for source in ("base", "out"):
        run("train", write("a.txt", TAGGED), "--base", source, "--output", "out")
        nlp = spacy.load("out")
        assert (nlp.lang, nlp.pipe_names) == (
            "de",
            ["sentencizer", "hmm_tagger", "attribute_ruler"],
        )
        assert nlp("The dog")[1].pos_ == "NOUN"
    assert contents("base") == before
    assert contents("out")[Path("tokenizer")] == before[Path("tokenizer")]


@pytest.mark.parametrize("component", ["hmm_ner", "crf_ner"])
def test_entities(run, model, component):
    run("train", write("a.txt", ENTITIES), "--component", component, "--output", "ner")
    assert run("tag", "--model", "ner", stdin="Bo left Oslo").out == "Bo/B-PER left/O Oslo/B-LOC\n"
    assert json.loads(run("evaluate", "ner", "a.txt", "--json").out)["ents_f"] == 1
    run("train", "a.txt", "--component", component, "--base", model, "--output", "both")
    for kind in ("slash", "conllu", "jsonl"):
        output = run("tag", "--model", "both", "--format", kind, stdin="Ann saw New York").out
        [doc] = read_docs(write("tagged", output), Vocab())
        assert [ent.text for ent in doc.ents] == ["Ann", "New York"]
        assert doc.has_annotation("TAG", require_complete=True)


def test_raw_text_teaches_new_words(run):
    write("raw.txt", "The zebra sleeps.\n\n" * 5)
    assert "20 words" in run("train", write("a.txt", TAGGED), "--raw", "raw.txt", "-o", "out").err
    run("train", "a.txt", "-o", "plain")
    nlps = [spacy.load(name) for name in ("plain", "out")]
    before, after = (n.get_pipe("hmm_tagger").log_likelihood(n("The zebra sleeps.")) for n in nlps)
    assert after > before
    write("raw.txt", "\n")
    assert "no untagged words" in run("train", "a.txt", "--raw", "raw.txt", "-o", "out", code=1).err


def test_a_segmenter_from_bare_words(run):
    write("words.txt", "小猫喜 欢晒 太阳 。\n我 们喜欢 小猫喜 。\n" * 3)
    run("train", "words.txt", "--component", "segmenter", "--lang", "zh", "--output", "out")
    assert run("tag", "--model", "out", stdin="小猫喜欢晒太阳。").out == "小猫喜 欢晒 太阳 。\n"
    scores = json.loads(run("evaluate", "out", "words.txt", "--json").out)
    assert scores["token_f"] == 1 and "tag_acc" not in scores


def test_chinese_keeps_the_better_segmenter(run):
    small = run("train", write("a.txt", CHINESE), "--lang", "zh", "--output", "out")
    assert "Tokenizer: the bundled segmenter" in small.err
    assert tags("out", "我们喜欢太阳。") == "我们/r 喜欢/v 太阳/n 。/w"
    write("b.txt", "我/r 们喜/v 欢太/n 阳/n 。/w\n" * 3)
    odd = run("train", "b.txt", "--dev", "b.txt", "--lang", "zh", "--output", "out")
    assert "Tokenizer: a segmenter trained" in odd.err
    assert tags("out", "我们喜欢太阳。") == "我/r 们喜/v 欢太/n 阳/n 。/w"


def test_words_that_hold_spaces_get_a_segmenter(run):
    write("a.tsv", "Tôi\tP\nlà\tV\nsinh viên\tN\n\nsinh viên\tN\nđọc\tV\nsách\tN\n\n" * 3)
    run("train", "a.tsv", "--lang", "vi", "--output", "out")
    assert tags("out", "sinh viên đọc sách") == "sinh viên/N đọc/V sách/N"
    assert "1\tsinh viên\t" in run("tag", "--model", "out", stdin="sinh viên").out
    slash = run("tag", "--model", "out", "--format", "slash", stdin="sinh viên", code=1)
    assert "cannot hold" in slash.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([INPUTS / "bad-missing-tag.txt"], 'bad-missing-tag.txt, line 3: "bird"'),
        ([INPUTS / "entities-biluo.tsv"], "no tagged words. For its entities"),
        ([INPUTS / "slash.txt", "--component", "crf_ner"], "holds no entities"),
        ([INPUTS / "slash.txt", "--component", "parser"], "choose from hmm_tagger"),
        ([INPUTS / "slash.txt", "--column", "upos"], "UPOS column"),
        ([INPUTS / "slash.txt", "--dev", "absent"], "absent: No such file"),
        ([INPUTS / "slash.txt", "--base", "absent"], "cannot load the pipeline absent"),
        ([INPUTS / "slash.txt", "--set", "order=7"], "order"),
    ],
)
def test_a_failed_training_says_why_and_writes_nothing(run, arguments, message):
    assert message in run("train", *arguments, "--output", "out", code=1).err
    assert not list(Path().iterdir())


def test_only_a_pipeline_is_replaced(run):
    Path("papers").mkdir()
    write("papers/meta.json", "{}")
    for output in ("papers", write("a.txt", TAGGED), "."):
        run("train", "a.txt", "--output", output, code=1)
    assert contents(".") == {Path("papers/meta.json"): b"{}", Path("a.txt"): TAGGED.encode()}


@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_retraining_keeps_the_owners_files(run, monkeypatch, platform):
    run("train", write("a.txt", TAGGED), "--output", "out", "--component", "crf_tagger")
    write("out/notes.txt", "mine")
    monkeypatch.setattr(folder, "sys", type("sys", (), {"platform": platform}))
    run("train", "a.txt", "--output", "out")
    assert Path("out/notes.txt").read_text() == "mine"
    assert not Path("out/crf_tagger").exists()
    assert sorted(path.name for path in Path().iterdir()) == ["a.txt", "out"]


@pytest.mark.parametrize(
    ("failure", "code"), [(OSError(errno.ENOSPC, "No space"), 1), (KeyboardInterrupt(), 130)]
)
def test_a_failed_save_leaves_the_earlier_pipeline(run, monkeypatch, failure, code):
    run("train", write("a.txt", TAGGED), "--output", "out")
    before = contents(".")

    def fail(*_, **__):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    run("train", INPUTS / "slash.txt", "--output", "out", code=code)
    assert contents(".") == before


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
        annotate([tag.Text(f"word{batch}x{i}", "memory", i) for i in range(50)])
        sizes.append(len(annotate.nlp.vocab.strings))
    assert sizes[0] == sizes[2]


def start(*arguments):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *arguments], env=os.environ | locale, **pipes)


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


def test_convert_writes_whole_or_not_at_all(run):
    run("convert", INPUTS / "entities-conll2003.txt", "a.spacy", "--sentences-per-doc", 2)
    [doc] = DocBin().from_disk("a.spacy").get_docs(Vocab())
    assert (len(doc.ents), len(list(doc.sents)), doc[1].tag_) == (4, 2, "VBD")
    before = contents(".")
    run("convert", INPUTS / "bad-missing-tag.txt", "a.spacy", code=1)
    run("convert", "a.spacy", "a.conllu", code=1)
    assert contents(".") == before


def test_explain(run, model):
    assert "NN" in run("explain", "The <dog> barks", "--model", model, "--html", "a.html").out
    assert "&lt;" in Path("a.html").read_text("utf-8")
    spacy.blank("en").to_disk("blank")
    assert "no hmm_tagger" in run("explain", "Hi", "--model", "blank", code=1).err


def test_audit_finds_a_planted_mistake(run):
    write("a.txt", TAGGED * 3 + "The/DT cat/VBZ barks/VBZ ./.\n" + TAGGED)
    assert run("audit", "a.txt", "--top", 1).out.startswith("a.txt:19: cat\tVBZ -> NN")
    [record] = json.loads(run("audit", "a.txt", "--top", 1, "--json").out)
    assert (record["line"], record["position"], record["suggestion"]) == (19, 2, "NN")


@pytest.mark.parametrize("command", ["tag", "train", "evaluate", "convert", "explain", "audit"])
def test_help_has_examples(run, command):
    assert f"spacy-hmm {command}" in run(command, "--help").out
    run(command, "--no-such-option", code=2)


def test_base_keeps_rules_and_user_words(run):
    run("train", write("a.txt", TAGGED), "-o", "old")
    nlp = spacy.load("old")
    nlp.get_pipe("hmm_tagger").add_word("dog", ["VBZ"])
    nlp.to_disk("old")
    run("train", "a.txt", "--base", "old", "-o", "new")
    assert "dog/VBZ" in tags("new", "The dog barks.")

    run("train", write("b.txt", CHINESE), "--component", "segmenter", "-o", "old")
    nlp = spacy.load("old")
    nlp.tokenizer.add_word("维特比")
    nlp.to_disk("old")
    run("train", "b.txt", "--component", "segmenter", "--base", "old", "-o", "new")
    assert spacy.load("new").tokenizer.knows("维特比")


def test_a_network_for_entities_does_not_replace_one_for_tags(run):
    small = ["--component", "neural_tagger", "--set", "max_steps=1"]
    small += ["--set", "model.tok2vec.embed_rows=50"]
    run("train", write("a.txt", TAGGED), *small, "-o", "out")
    run(
        "train",
        write("b", ENTITIES),
        *small,
        "--set",
        "entities=true",
        "--base",
        "out",
        "-o",
        "out",
    )
    doc = spacy.load("out")("Ann barks")
    assert doc.has_annotation("TAG") and doc.has_annotation("ENT_IOB")


@pytest.mark.parametrize("option", [["--columns", "word"], ["--input-format", "columns"]])
def test_a_column_of_words_keeps_its_commas(run, model, option):
    words = ["The", "dog", ",", "1,000", ";", "barks", "."]
    output = run("tag", "--model", model, *option, stdin="\n".join(words)).out
    assert [item.rpartition("/")[0] for item in output.split()] == words


def test_convert_does_not_write_into_its_input(run):
    Path("folder").mkdir()
    write("folder/a.txt", TAGGED)
    assert "inside" in run("convert", "folder", "folder/all.spacy", code=1).err
