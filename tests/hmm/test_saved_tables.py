"""The search trusts its arrays, so a wrong one is refused even if its checksum fits."""

import numpy as np
import pytest
import spacy
from spacy.strings import get_string_id
from tagging import ROOT, tagged, trained

from spacy_hmm import ModelFileError
from spacy_hmm.core.storage import decode, encode, pack_record, unpack_record
from spacy_hmm.hmm import WordHMM
from spacy_hmm.hmm.estimate.neighbours import Neighbours
from spacy_hmm.hmm.estimate.tables import Tables
from spacy_hmm.hmm.guess.guesser import Guesser
from spacy_hmm.hmm.search.ready_lists import ReadyLists

RECORDS = {"tables": Tables, "lists": ReadyLists, "neighbours": Neighbours, "guesser": Guesser}
RECORD_OF = {array: name for name, record in RECORDS.items() for array in record._fields}
HUGE = 2**31 - 1


@pytest.fixture(scope="module")
def tagger():
    return trained(ROOT / "corpus" / "pt-train.conllu", morph=True)[1]


def load(tagger, data):
    return spacy.blank("xx", vocab=tagger.vocab).add_pipe("hmm_tagger").from_bytes(data)


def saved_with(tagger, name, change):
    """The tagger's file, in which `change` has replaced one array."""
    payload, key = tagger.to_payload(), RECORD_OF[name]
    record = unpack_record(payload["model"][key], RECORDS[key])
    changed = change(getattr(record, name).copy())
    payload["model"][key] = pack_record(record._replace(**{name: changed}))
    return tagger.format.dumps(payload)


def test_an_unchanged_array_is_accepted(tagger):
    assert load(tagger, saved_with(tagger, "cells", np.copy)).to_bytes() == tagger.to_bytes()


@pytest.mark.parametrize("name", RECORD_OF)
def test_an_array_that_is_too_short_is_refused(tagger, name):
    with pytest.raises(ModelFileError):
        load(tagger, saved_with(tagger, name, lambda array: array[: len(array) // 2]))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("transitions", np.nan),
        ("trigram_keys", HUGE),
        ("trigram_contexts.row.start", HUGE),
        ("pair_keys", HUGE),
        ("entries.state", 4000),
        ("entries.emission", np.inf),
        ("entries.histories.start", -1),
        ("entries.histories.size", 0),
        ("entries.context.row.size", 5000),
        ("histories.emission", -1),
        ("histories.context.row.start", HUGE),
        ("histories.context.backoff", np.nan),
        ("cells.probability", np.nan),
        ("state_counts", 0),
        ("word_forms", HUGE),
        ("word_casings", 5),
        ("letter_starts", HUGE),
        ("letter_starts", 0),
        ("entry_starts", HUGE),
        ("entry_starts", 0),
        ("guess_scale", 1e30),
        ("lengths", 0),
        ("lengths", 255),
        ("states", 4000),
        ("emissions", np.nan),
        ("ending", np.inf),
        ("units", 30_000),
        ("features", 0),
        ("values", np.inf),
    ],
)
def test_an_item_that_is_out_of_range_is_refused(tagger, path, value):
    name, *fields = path.split(".")

    def change(array):
        column = array
        for field in fields:
            column = column[field]
        column.flat[-1] = value
        return array

    with pytest.raises(ModelFileError):
        load(tagger, saved_with(tagger, name, change))


def test_tables_that_allow_a_forbidden_step_are_refused(tagger):
    permitted = np.ones((len(tagger.hmm.states) + 1,) * 2, bool)
    permitted[0, 1] = False
    with pytest.raises(ValueError, match="forbid"):
        WordHMM.from_payload(tagger.hmm.to_payload(), get_string_id, permitted)


def test_damaged_counts_are_refused_when_they_are_unpacked(tagger):
    payload = tagger.to_payload()
    counts = decode(payload["model"]["packed_counts"])
    counts["states"].pop()
    payload["model"]["packed_counts"] = encode(counts)
    loaded = load(tagger, tagger.format.dumps(payload))
    with pytest.raises(ModelFileError, match="counts are damaged"):
        loaded.learn([tagged(loaded.vocab, "casa/NOUN")])
