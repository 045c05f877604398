"""`spacy-hmm download` and `--lang`, against a mirror on the loopback address."""

import errno
import os
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import Mock

import pytest
import spacy
from command_line import contents, write

import spacy_hmm
from spacy_hmm.lexicon import Lexicon, Source
from spacy_hmm.workflows.download import catalogue, fetching
from spacy_hmm.workflows.train import lexicon_choice

CORPUS = Path(__file__).parents[2] / "corpus"
FILES = {
    "mt_toy-ud-dev.conllu": (CORPUS / "dev.conllu").read_bytes(),
    "mt_toy-ud-test.conllu": (CORPUS / "dev.conllu").read_bytes(),
    "mt_toy-ud-train.conllu": (CORPUS / "train.conllu").read_bytes(),
}
DEV, TEST, TRAIN = FILES


def sentence_of(word):
    rows = (
        "1 the the DET other-xpos _ 2 det _ _\n"
        f"2 {word} {word} NOUN N _ 3 nsubj _ _\n"
        "3 runs run VERB V _ 0 root _ _\n\n"
    )
    return rows.replace(" ", "\t").encode()


OTHER_FILES = {
    "mt_other-ud-test.conllu": sentence_of("zorb"),
    "mt_other-ud-train-a.conllu": sentence_of("zorb") * 5,
    "mt_other-ud-train-b.conllu": sentence_of("blick") * 5,
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.pauses:
            self.send_response(429)
            self.send_header("Retry-After", self.server.pauses.pop())
            return self.end_headers()
        if (data := self.server.files.get(self.path.rpartition("/")[2])) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(data) + self.server.missing_bytes))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch, home):
    """A server with a small treebank, which the catalogue lists for Maltese."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    hashes = {name: fetching.git_blob_hash(data) for name, data in FILES.items()}
    toy = catalogue.Treebank("UD_Maltese-Toy", "CC BY-NC-SA 4.0", ("news",), 1, "c0ffee", hashes)
    hashes = {name: fetching.git_blob_hash(data) for name, data in OTHER_FILES.items()}
    other = catalogue.Treebank("UD_Maltese-Other", "CC BY 4.0", ("chat",), 1, "decaf", hashes)
    listing = catalogue.Listing("mt", ("Latin",), ("Toy",), [toy, other])
    monkeypatch.setitem(catalogue.languages(), "mt", listing)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.missing_bytes = FILES | OTHER_FILES, [], 0
        server.pauses = []  # each is the Retry-After of one refusal
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def dead_end():
    """The URL of a port that is ours, and on which nothing listens."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


def kept(home):
    return sorted(path.name for path in (home / "pipelines").iterdir() if path.suffix != ".lock")


def test_it_keeps_what_train_makes_and_the_commands_use_it(run, mirror, home):
    result = run("download", "mt", "--mirror", f"{mirror.url}/ud/")
    assert result.err.startswith("Licence: CC BY-NC-SA 4.0, which forbids commercial use.")
    assert "From raw text" in result.out and kept(home) == ["mt"]
    assert mirror.asked == [f"/ud/UD_Maltese-Toy/c0ffee/{name}" for name in FILES]

    run("train", CORPUS / "train.conllu", "--dev", CORPUS / "dev.conllu", "--output", "own")
    cached, own = contents(home / "pipelines" / "mt"), contents("own")
    assert {name for name in own if cached[name] != own[name]} == {Path("meta.json")}
    assert spacy_hmm.load("MT").meta["license"] == "CC BY-NC-SA 4.0"

    text = "The dog runs."
    assert run("tag", "--lang", "mt", stdin=text) == run("tag", "--model", "own", stdin=text)
    assert run("explain", text, "--lang", "mt") == run("explain", text, "--model", "own")
    run("learn", write("fixes.txt", "The/DT zorb/UH\n"), "--lang", "mt", "--output", "taught")
    assert spacy.load("taught")("The zorb")[1].tag_ == "UH"
    assert contents(home / "pipelines" / "mt") == cached and len(mirror.asked) == 3
    assert "UD_Maltese-Toy" in next(x for x in run("download").out.split("\n") if "downloaded" in x)


@pytest.mark.parametrize("name", ["other", "mt_other", "UD_Maltese-Other", "maltese-other"])
def test_a_treebank_goes_by_any_of_its_names(mirror, name):
    (chosen,) = catalogue.languages()["mt"].choose([name, "Other"])
    assert chosen.commit == "decaf"


def test_another_treebank_is_learnt_from_all_of_its_parts_and_only_if_forced(run, mirror):
    arguments = "download", "mt", "--mirror", mirror.url
    before = contents(path := spacy_hmm.download("mt", mirror.url))
    assert "Choose from Toy, Other" in run(*arguments, "--treebank", "Tyo", code=1).err
    assert "has learnt Toy" in run(*arguments, "--treebank", "Other", code=1).err
    assert contents(path) == before
    run(*arguments, "--treebank", "Other", "--force")
    tagger = spacy_hmm.load("mt").get_pipe("hmm_tagger")
    assert "other-xpos" in tagger.labels and tagger.knows("zorb") and tagger.knows("blick")
    assert run(*arguments).err.startswith("Licence: CC BY 4.0.")  # which is not the default's


def test_several_treebanks_are_learnt_together_by_their_upos(mirror):
    spacy_hmm.download("mt", mirror.url, treebank=["Other", "Toy"])
    nlp = spacy_hmm.load("mt")
    assert [token.tag_ for token in nlp("The zorb")] == ["DET", "NOUN"]
    assert all(map(nlp.get_pipe("hmm_tagger").knows, ["zorb", "dog"]))
    assert nlp.meta["license"] == "CC BY-NC-SA 4.0 AND CC BY 4.0"
    assert (nlp.meta["genres"], nlp.meta["scripts"]) == (["news", "chat"], ["Latin"])
    assert len(nlp.meta["sources"]) == 2 and nlp.meta["performance"]["pos_acc"] > 0.5


def test_a_lexicon_that_helps_is_used_and_its_licence_is_stated(run, mirror, monkeypatch):
    source = Source("Forms", "", "ODbL 1.0", "https://example.org/forms")
    lexicon = Lexicon.compile([("zorbs", "zorb", "", "")], source)
    monkeypatch.setattr(lexicon_choice, "simplemma_has", lambda _: True)
    monkeypatch.setattr(lexicon_choice, "open_lexicon", lambda *_: lexicon)
    monkeypatch.setattr(lexicon_choice, "_where_it_helps", lambda *_: {"lemma": lexicon})
    arguments = "download", "mt", "--mirror", mirror.url
    assert "Licence: ODbL 1.0. The pipeline inherits it from Forms" in run(*arguments).err
    assert spacy_hmm.load("mt").meta["license"] == "CC BY-NC-SA 4.0 AND ODbL 1.0"
    assert "this --without" in run(*arguments, "--without", "lexicon", code=1).err
    run(*arguments, "--without", "lexicon", "--force")
    assert spacy_hmm.load("mt").meta["license"] == "CC BY-NC-SA 4.0"


def test_noun_chunks_are_learnt_from_the_parse(run, mirror, monkeypatch):
    assert "no noun chunks" in run("download", "mt", "--chunks", "--mirror", mirror.url, code=1).err
    assert not mirror.asked
    monkeypatch.setitem(catalogue.languages(), "de", catalogue.languages()["mt"])
    options = "--chunks", "--treebank", "Other", "--without", "lexicon"
    run("download", "de", *options, "--mirror", mirror.url)
    assert [chunk.text for chunk in spacy_hmm.load("de")("the zorb runs").noun_chunks] == [
        "the zorb"
    ]
    assert "crf_chunker" not in spacy_hmm.load("de", exclude="parser").component_names


def test_a_downloaded_pipeline_takes_the_options_of_spacy_load(mirror):
    spacy_hmm.download("mt", mirror.url)
    vocab = spacy.blank("xx").vocab
    config = {"components": {"hmm_tagger": {"confidence": True}}, "nlp.batch_size": 7}
    nlp = spacy_hmm.load("mt", exclude=["lemmatizer", "parser"], vocab=vocab, config=config)
    assert nlp.component_names == ["hmm_tagger"] and nlp.vocab is vocab and nlp.batch_size == 7
    assert nlp("The dog")[0]._.tag_confidence > 0.5
    assert spacy_hmm.load("mt", enable="tagger").disabled == ["hmm_lemmatizer"]
    with pytest.raises(ValueError, match="beam"):  # and the pipeline is not called damaged
        spacy_hmm.load("mt", config={"components.hmm_tagger.beam": -1})


def test_a_treebank_needs_no_dev_set(mirror, home):
    del catalogue.languages()["mt"].treebanks[0].hashes[DEV]
    assert spacy_hmm.download("mt", mirror.url) == home / "pipelines" / "mt"
    assert len(mirror.asked) == 2 and spacy_hmm.load("mt")("The dog")[0].tag_ == "DT"


@pytest.mark.parametrize("damaged", ["hmm_tagger/model", "meta.json", "config.cfg"])
def test_it_fetches_again_only_if_forced(run, mirror, damaged):
    path = spacy_hmm.download("mt", mirror.url)
    assert "--force" in run("download", "mt", "--mirror", mirror.url).err
    assert len(mirror.asked) == 3
    (path / damaged).write_bytes(b"")
    for arguments in (["tag", "--lang", "mt"], ["download", "mt", "--mirror", mirror.url]):
        assert "`spacy-hmm download mt --force`" in run(*arguments, code=1).err
    run("download", "mt", "--mirror", mirror.url, "--force")
    assert len(mirror.asked) == 6 and spacy_hmm.load("mt")("The dog")[0].tag_ == "DT"


def test_a_pipeline_that_needs_its_user_s_code_is_left_alone(run, mirror):
    config = spacy_hmm.download("mt", mirror.url) / "config.cfg"
    config.write_text(config.read_text().replace('factory = "hmm_lemmatizer"', 'factory = "mine"'))
    before = contents(config.parent)
    assert "already" in run("download", "mt", "--mirror", mirror.url).err
    assert contents(config.parent) == before and len(mirror.asked) == 3
    assert "--code" in run("tag", "--lang", "mt", code=1).err


def test_python_shows_the_licence_and_nothing_else_where_logging_is_not_set_up():
    code = "import spacy_hmm; spacy_hmm.download('en')"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "" and re.fullmatch(r"Licence: CC BY-SA.*\n", result.stderr)


def test_two_at_once_fetch_once(mirror, home):
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(spacy_hmm.download, ["mt"] * 2, [mirror.url] * 2)
    assert first == second and len(mirror.asked) == 3 and kept(home) == ["mt"]


def test_it_honours_a_proxy(mirror, dead_end, monkeypatch):
    monkeypatch.setenv("http_proxy", mirror.url)
    spacy_hmm.download("mt", dead_end)
    assert mirror.asked[0] == f"{dead_end}/UD_Maltese-Toy/c0ffee/{DEV}"


def full_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda mirror, _: mirror.files.update({TRAIN: b"<html>"}), "is not the published file"),
        (lambda mirror, _: mirror.files.pop(TEST), "answers 404 Not Found"),
        (lambda mirror, _: setattr(mirror, "missing_bytes", 9), "cannot fetch"),
        (lambda _, patch: patch.setattr(fetching, "MAX_BYTES", 5000), "exceeds 5,000 bytes"),
        (lambda mirror, _: mirror.pauses.append("3600"), "tried again in 3600 seconds"),
        (lambda _, patch: patch.setattr(os, "fsync", full_disk), "No space left"),
    ],
)
def test_a_failure_gets_one_message_and_leaves_only_checked_files(
    run, mirror, home, monkeypatch, fault, message
):
    fault(mirror, monkeypatch)
    last = run("download", "mt", "--mirror", mirror.url, code=1).err.splitlines()[-1]
    assert last.startswith("Error: ") and message in last and "mt" not in kept(home)
    assert all(FILES[path.name] == path.read_bytes() for path in home.glob("pipelines/*/*"))


@pytest.fixture
def slept(monkeypatch):
    """The pauses that urllib3 would have made."""
    pauses = []
    monkeypatch.setattr("urllib3.util.retry.time", Mock(wraps=time, sleep=pauses.append))
    return pauses


def test_a_busy_server_is_asked_again_when_it_says(mirror, slept, home):
    mirror.pauses += ["7", "60"]
    spacy_hmm.download("mt", mirror.url)
    assert slept == [60, 7] and len(mirror.asked) == 5 and kept(home) == ["mt"]


def test_a_server_that_stays_busy_is_given_up(mirror, slept):
    mirror.pauses += ["1"] * 100
    with pytest.raises(OSError, match="answers 429"):
        spacy_hmm.download("mt", mirror.url)
    assert len(slept) == fetching.RETRIES


def test_after_a_failure_only_missing_or_damaged_files_are_fetched(mirror, home):
    del mirror.files[TRAIN]
    with pytest.raises(OSError, match="404"):
        spacy_hmm.download("mt", mirror.url)
    next(home.rglob(TEST)).write_bytes(FILES[TEST][:100])
    mirror.files, mirror.asked = FILES, []
    spacy_hmm.download("mt", mirror.url)
    assert [Path(url).name for url in mirror.asked] == [TEST, TRAIN] and kept(home) == ["mt"]


def test_with_no_network_the_earlier_pipeline_stays(run, mirror, dead_end):
    before = contents(path := spacy_hmm.download("mt", mirror.url))
    private = dead_end.replace("//", "//me:secret@")
    error = run("download", "mt", "--force", "--mirror", private, code=1).err
    assert "refused" in error and "secret" not in error and contents(path) == before


def test_what_is_refused_before_any_fetch(run, mirror, home, monkeypatch):
    assert "af, ar, be, bg" in run("download", "tlh", "--mirror", mirror.url, code=1).err
    assert "needs no download" in run("download", "zh", "--mirror", mirror.url).err
    assert "--mirror must be a URL" in run("download", "mt", "--mirror", "folder", code=1).err
    assert "Run `spacy-hmm download nb`" in run("tag", "--lang", "no", code=1).err
    assert "only one" in run("tag", "--lang", "en", "--model", "own", code=1).err
    monkeypatch.setenv("SPACY_HMM_HOME", write("file", ""))
    assert "SPACY_HMM_HOME" in run("download", "mt", "--mirror", mirror.url, code=1).err
    assert not mirror.asked and not home.exists()


def test_the_catalogue_has_fifty_languages_and_gits_own_hashes(corpora):
    languages = catalogue.languages()
    assert len(languages) == 50 and all(listing.choose() for listing in languages.values())
    for treebank in languages["el"].treebanks:
        for name, expected in treebank.hashes.items():
            assert fetching.git_blob_hash((corpora / name).read_bytes()) == expected


def test_the_manual_lists_what_the_catalogue_has():
    page = CORPUS.parent / "docs" / "guides" / "languages.md"
    if not page.exists():
        pytest.skip("needs the manual")
    for listing in catalogue.languages().values():
        for each in listing.treebanks:
            name = each.name if each.name in listing.defaults else f"({each.name})"
            cells = name, ", ".join(each.genres), f"{round(each.train_words, -3):,}", each.licence
            assert f"| {' | '.join(cells)} |" in page.read_text("utf-8")


@pytest.mark.parametrize(("lang", "corpus"), [("ja", "zh-train"), ("ko", "train"), ("vi", "train")])
def test_no_language_needs_the_packages_of_spacys_own_tokenizer(run, lang, corpus):
    run("train", CORPUS / f"{corpus}.conllu", "--lang", lang, "--output", "model")
    assert spacy.load("model")("我们 run")[0].tag_
