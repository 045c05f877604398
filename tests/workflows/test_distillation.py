"""`spacy_hmm.distill` and its command, with small teachers."""

import random

import pytest
import spacy
from jobs import labelled
from spacy.tokens import Doc
from tagging import SAMPLE, tagged, tags

import spacy_hmm
from spacy_hmm.cli import app
from spacy_hmm.formats import read_docs
from spacy_hmm.workflows.distill import labelling


@pytest.fixture
def teacher(monkeypatch):
    monkeypatch.setattr(labelling, "SHARD_CHARACTERS", 4000)
    labelled.clear()
    nlp = spacy.blank("xx")
    nlp.tokenizer.add_special_case("catdog", [{"ORTH": "cat"}, {"ORTH": "dog"}])
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("test_teacher")
    return nlp


@pytest.fixture(scope="module")
def texts():
    pick = random.Random(0).choices

    def word():
        return "".join(pick("abcfghiklmnoprstu", k=4))

    return [f"{word().title()} {word()}ed {word()}. Oslo {word()}ed {word()}." for _ in range(600)]


def test_the_student_has_the_teacher_s_tokens_and_layers(teacher, texts):
    student = spacy_hmm.distill(teacher, iter(texts))
    assert student.pipe_names == ["hmm_tagger", "hmm_lemmatizer"]
    doc = student("Zork jumped catdog. Oslo walked home.")
    assert [t.lemma_ for t in doc] == [
        "zork",
        "jump",
        "cat",
        "dog",
        ".",
        "oslo",
        "walk",
        "home",
        ".",
    ]
    assert tags(doc)[:3] == ["NOUN", "VERB", "NOUN"] and len(list(doc.sents)) == 2
    found = student.meta["distillation"]
    assert found["words"] + found["held_out_words"] == 8 * len(texts)
    assert found["agreement"].keys() == {"tag_acc", "pos_acc", "lemma_acc", "sents_f"}
    assert min(found["agreement"].values()) > 0.95


def test_the_student_takes_settings_and_one_correction_also_once_saved(teacher, texts):
    student = spacy_hmm.distill(teacher, texts, config={"order": 1})
    tagger = student.get_pipe("hmm_tagger")
    tagger.from_bytes(tagger.to_bytes())
    doc = tagged(student.vocab, "Oslo/VERB walked/VERB ./NOUN")
    assert tagger.hmm.settings.order == 1
    assert doc[0] in tagger.learn([doc], weight=1)
    assert tagger.learn([doc]) == []
    with pytest.raises(ValueError, match="no setting 'oder'"):
        spacy_hmm.distill(teacher, texts, config={"oder": 1})


def test_a_stopped_run_resumes_and_workers_change_nothing(teacher, texts, tmp_path):
    texts = [*texts[:500], "Now stop!", *texts[500:]]
    labelled.append("interrupt")
    with pytest.raises(KeyboardInterrupt):
        spacy_hmm.distill(teacher, texts, work_dir=tmp_path)
    labelled.clear()
    resumed = spacy_hmm.distill(teacher, texts, work_dir=tmp_path)
    assert texts[-1] in labelled and sum(text in labelled for text in texts[300:400]) < 20
    afresh = spacy_hmm.distill(teacher, texts, workers=2)
    assert resumed.get_pipe("hmm_tagger").to_bytes() == afresh.get_pipe("hmm_tagger").to_bytes()


def test_gold_outweighs_the_teacher(teacher, texts):
    gold = [tagged(teacher.vocab, "Mork/NOUN/NOUN bed/NOUN/NOUN ./PUNCT/PUNCT")] * 2
    student = spacy_hmm.distill(teacher, texts + ["Mork bed."] * 3, gold=gold)
    assert tags(student("Mork bed.")) == ["NOUN", "NOUN", "PUNCT"]


def test_faults_are_found_before_the_long_work(teacher, texts, tmp_path):
    def refused(message, teacher=teacher, texts=texts, **options):
        with pytest.raises(ValueError, match=message):
            spacy_hmm.distill(teacher, texts, work_dir=tmp_path / "work", **options)

    refused("only 0 characters", texts=["", " "])
    refused("Give at least 10,000", texts=texts[:10])
    refused("sets no tags", teacher=spacy.blank("xx"))
    refused("sets no entities", component="crf_ner")
    refused("another set of labels", gold=read_docs(SAMPLE, teacher.vocab))
    refused("has no tags", gold=[Doc(teacher.vocab, ["bare"])])
    assert not list(tmp_path.iterdir())


def test_a_long_text_is_cut_at_sentence_ends_and_loses_nothing():
    text = "One sentence here. " * 1000 + "x" * 12_000
    pieces = list(labelling.in_pieces([text]))
    assert max(map(len, pieces)) <= labelling.LONGEST_TEXT and pieces[0].endswith("here.")
    assert "".join("".join(pieces).split()) == "".join(text.split())


def test_the_command_distils_entities_and_leaves_only_its_output(texts, tmp_path, capsys):
    (tmp_path / "raw.txt").write_text("\r\n\r\n".join(texts), "utf-8-sig")
    teacher = spacy.blank("xx")
    teacher.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "Oslo"}])
    teacher.to_disk(tmp_path / "teacher")
    paths = [str(tmp_path / name) for name in ("teacher", "raw.txt", "out")]
    app(["distill", *paths[:2], "--component", "crf_ner", "-o", paths[2]], standalone_mode=False)
    assert ["Entities,", "F1", "100.00"] in [
        line.split() for line in capsys.readouterr().out.splitlines()
    ]
    assert [e.label_ for e in spacy.load(paths[2])("Mork talked. Oslo walked.").ents] == ["GPE"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "raw.txt", "teacher"]
