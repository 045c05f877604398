"""Dask on a local cluster, with a worker killed midway."""

import os
import signal

import pytest
import spacy
from tagging import SAMPLE, trained

import spacy_hmm

bag = pytest.importorskip("dask.bag")
dask = pytest.importorskip("dask.distributed")
distributed = pytest.importorskip("spacy_hmm.pipeline.distributed")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with dask.LocalCluster(**options, dashboard_address=None) as cluster, dask.Client(cluster) as c:
        yield c


def killing_once(victim, marker):
    def passed(item):
        if item == victim and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return item

    return passed


def test_a_bag_is_tagged_in_order(client, tmp_path):
    nlp, _ = trained(confidence=True)
    texts = [f"The {k} cats sat." for k in range(40)] + [""]
    unsafe = bag.from_sequence(texts, npartitions=8).map(killing_once(texts[22], tmp_path / "hit"))
    found = distributed.tag(nlp, unsafe).compute()
    assert (tmp_path / "hit").exists()
    assert [doc["tokens"] for doc in found] == [doc.to_json()["tokens"] for doc in nlp.pipe(texts)]
    assert len(found[0]["underscore_token"]["tag_confidence"]) == 5


def test_a_bag_gives_the_table_of_one_machine(client):
    nlp, _ = trained()
    texts = ["", *(f"The {k} cats sat." for k in range(40))]
    found = distributed.annotate(nlp, bag.from_sequence(texts, npartitions=8)).compute()
    assert found.to_dict("list") == spacy_hmm.annotate(nlp, texts).to_dict("list")


def test_shards_give_the_same_bytes_as_one_machine(client, tmp_path):
    sentences = SAMPLE.read_text(encoding="utf-8").strip().split("\n\n")
    paths = [tmp_path / f"{k}.conllu" for k in range(10)]
    for k, path in enumerate(paths):
        path.write_text("\n\n".join(sentences[k::10]), encoding="utf-8")
    tagger = spacy.blank("xx").add_pipe("hmm_tagger")
    distributed.train(
        tagger, bag.from_sequence(paths).map(killing_once(paths[6], tmp_path / "hit"))
    )
    assert (tmp_path / "hit").exists()
    assert tagger.to_bytes() == trained()[1].to_bytes()


def test_files_with_and_without_xpos_get_one_kind_of_tag(client, tmp_path):
    for name, xpos, n in (("a", "NN", 3), ("b", "_", 1)):
        (tmp_path / f"{name}.conllu").write_text(
            f"1\t{name}\t_\tNOUN\t{xpos}\t_\t_\t_\t_\t_\n\n" * n
        )
    tagger = spacy.blank("xx").add_pipe("hmm_tagger")
    distributed.train(tagger, bag.from_sequence(sorted(tmp_path.iterdir())))
    assert tagger.labels == ("NN", "_SP")
