"""The format version of each component's file, and the migrations from every earlier one.

A migration turns the payload of one version into that of the next. Where behaviour has changed, it
writes the old behaviour into the payload as data, so that a saved model keeps its output.
"""

from itertools import product
from typing import Any

import numpy as np

from ..core.spelling_table import AS_WRITTEN, PLAIN
from ..core.storage import Migration, ModelFormat, pack_record, unpack_array
from ..hmm.guess.guesser import Guesser
from ..hmm.search.boundary_weights import JOINED, NEW_LINE, SPACED, BoundaryWeights
from ..hmm.search.gaps import Left, Right, outline
from ..lemmas.training import pack_votes

Payload = dict[str, Any]

_SETTINGS_OF_0_1 = {"tag_parts": False, "whole_lists": True, "crowding": 0, "widest_screen": 100}


def _adding(**fields: Any) -> Migration:
    return lambda payload: fields | payload


def _adding_to_model(**fields: Any) -> Migration:
    """As `_adding`, for the model within a payload. An untrained component has none."""

    def migrate(payload: Payload) -> Payload:
        model = payload.get("model")
        return payload | {"model": fields | model} if model else payload

    return migrate


def _in_turn(*steps: Migration) -> Migration:
    def migrate(payload: Payload) -> Payload:
        for step in steps:
            payload = step(payload)
        return payload

    return migrate


def _converting_hmm(payload: Payload) -> Payload:
    """Convert an HMM, or the one beneath a CRF. It has no tables, and so will be estimated."""
    if model := payload.get("model"):
        hmm = model.get("hmm", model)
        hmm["settings"], packed = {"stray_count": 0} | hmm["settings"], hmm["guesser"]
        # The files of 0.2 flag an HMM of 0.1 as "legacy", and those of 0.1 lack even the flag.
        if hmm["settings"].pop("legacy", True):
            hmm["settings"] |= _SETTINGS_OF_0_1
        guesser = Guesser(
            unpack_array(packed["feature_steps"], np.uint32).cumsum(dtype=np.uint32),
            unpack_array(packed["states"], np.int16),
            unpack_array(packed["values"], np.float16),
        )
        hmm["guesser"] = pack_record(guesser)
    return payload


def _weighing_gaps_as_0_3(payload: Payload) -> Payload:
    """Give an HMM the fixed table of 0.3, as the weights of each gap's outline."""
    if not (model := payload.get("model")) or not (hmm := model.get("hmm", model)):
        return payload
    penalty = hmm["settings"].pop("unpunctuated_penalty", 0)
    # A row for each Left, and a column for each Right.
    spaced: list[list[float]] = [
        [0, 0, 0, 0],
        [0, -2.5, -2.5, -2.5],
        [2, -1, 0, 0],
        [2, -2.5, 0, 0],
        [0, -2.5, 0, 0],
    ]

    def bias(left: int, right: int, spacing: int, bound: bool, cut: bool, stops: bool) -> float:
        if bound:
            return -20
        if spacing == NEW_LINE:
            return [8, 2, 6, 6][right]
        if cut:
            return -8
        if spacing == SPACED:
            return -penalty if left == Left.AFTER_WORD and stops else spaced[left][right]
        if left >= Left.AFTER_STOP and right != Right.BEFORE_PUNCTUATION:
            return spaced[left][right] - 1
        return -20

    either = (False, True)
    gaps = product(Left, Right, (JOINED, SPACED, NEW_LINE), either, either, either)
    weights = {outline(*gap): bias(*gap) for gap in gaps}
    hmm["boundaries"] = pack_record(BoundaryWeights.of(weights, slack=0))
    return payload


def _pruning_tags_as_0_1(payload: Payload) -> Payload:
    """In 0.1, the HMM of a CRF pruned the tags wherever its opinion was weighed."""
    if model := payload.get("model"):
        model.setdefault("prunes", model["hmm_weight"] > 0)
    return payload


def _confusing_forms(payload: Payload) -> Payload:
    """A segmenter took forms that Python stores as the same bytes, as "no" and "潮", for one."""
    encodings = {0xFF: "latin-1", 0xFFFF: "utf-16-le", 0x10FFFF: "utf-32-le"}

    def stored(form: str) -> bytes:
        widest = ord(max(form, default=" "))
        return form.encode(next(name for most, name in encodings.items() if widest <= most))

    if model := payload["model"]:
        symbols = {stored(form): form for form in model["symbols"]}
        for variant, form in model["variants"].items():
            symbols[stored(variant)] = symbols[stored(form)]
        model["variants"] = {}
        for (data, symbol), name in product(symbols.items(), encodings.values()):
            if (form := data.decode(name, "ignore")) != symbol and stored(form) == data:
                model["variants"][form] = symbol
    return payload


def _listing_no_words(payload: Payload) -> Payload:
    """A segmenter had no lexicon."""
    if model := payload["model"]:
        model["lexicon"] = None
        model["trie"] = {"n_roots": 0, "symbols": b"", "n_children": b"", "entries": b""}
        for table in model["tables"]:
            table["masks_listing"] = False
    return payload


def _packing_votes(payload: Payload) -> Payload:
    """A list for each suffix was slow to open."""
    for by_prefix in payload["model"]["votes"].values() if payload["model"] else ():
        by_prefix.update({prefix: pack_votes(votes) for prefix, votes in by_prefix.items()})
    return payload


def _splitting_as_written(key: str) -> Migration:
    """The `CliticSplitter` under this key took tokens as written, and knew no clusters."""
    fields = {"spelling": AS_WRITTEN.to_payload(), "clusters": None}
    return lambda payload: payload | {key: payload[key] and fields | payload[key]}


def _without_breaks(payload: Payload) -> Payload:
    return payload | {"patterns": payload["patterns"] | {"break_finditer": None}}


def _spelling_as_0_3(payload: Payload) -> Payload:
    """Until 0.3, words were spelt alike in every language."""
    return payload | {"spelling": (AS_WRITTEN if payload.get("verbatim") else PLAIN).to_payload()}


def _encoding_words_as_written(payload: Payload) -> Payload:
    for layer in payload.get("model") or ():
        layer["spelling"] = None
    return payload


# Models of 0.1 take words and empty lines just as they are written.
_FROM_0_1 = _adding(verbatim=True)
_NO_RULES: Payload = {"words": {}, "patterns": []}  # which an untrained tagger did not save
_FROM_0_2 = _adding(distilled=False, bundled=False, corrections=[], rules=_NO_RULES)
# Some files in the formats of 0.2 were first saved by 0.1, or before all its settings existed.
_HMM_FROM_0_2 = _in_turn(_FROM_0_2, _converting_hmm)
_NETWORK_FROM_0_3 = _in_turn(_spelling_as_0_3, _encoding_words_as_written)
_HMM_FROM_0_3 = _in_turn(_spelling_as_0_3, _weighing_gaps_as_0_3)
_LEMMATIZER_FROM_0_3 = _in_turn(
    _adding(lexicon=None),
    _adding_to_model(weights=(b"", b""), marks=("", "", "", False)),
    _adding_to_model(homographs={}, homograph_weights=(b"", b"")),
    _adding_to_model(spelling=AS_WRITTEN.to_payload(), kept_letters=""),
)

FORMATS = {
    each.kind: each
    for each in (
        ModelFormat(
            "hmm_tagger",
            5,
            {1: _adding_to_model(screen=False), 2: _FROM_0_1, 3: _HMM_FROM_0_2, 4: _HMM_FROM_0_3},
        ),
        ModelFormat("hmm_ner", 4, {1: _FROM_0_1, 2: _HMM_FROM_0_2, 3: _HMM_FROM_0_3}),
        ModelFormat(
            "crf_tagger",
            4,
            {1: _FROM_0_1, 2: _in_turn(_HMM_FROM_0_2, _pruning_tags_as_0_1), 3: _HMM_FROM_0_3},
        ),
        ModelFormat(
            "crf_ner",
            4,
            {
                1: _FROM_0_1,
                2: _in_turn(_HMM_FROM_0_2, _adding_to_model(prunes=False)),
                3: _HMM_FROM_0_3,
            },
        ),
        ModelFormat("neural_tagger", 4, {1: _FROM_0_1, 2: _FROM_0_2, 3: _NETWORK_FROM_0_3}),
        ModelFormat(
            "neural_tagger (entities)", 4, {1: _FROM_0_1, 2: _FROM_0_2, 3: _NETWORK_FROM_0_3}
        ),
        ModelFormat("boundaries", 1),
        ModelFormat("crf_chunker", 1, {}),
        ModelFormat("hmm_lemmatizer", 3, {1: _packing_votes, 2: _LEMMATIZER_FROM_0_3}),
        ModelFormat(
            "hmm_contractions",
            3,
            {1: _adding(corrections=[]), 2: _splitting_as_written("splitter")},
        ),
        ModelFormat(
            "segmenter",
            4,
            {1: _adding_to_model(variants={}), 2: _confusing_forms, 3: _listing_no_words},
        ),
        ModelFormat(
            "tokenizer",
            3,
            {
                1: _adding(clitics=None),
                2: _in_turn(_without_breaks, _splitting_as_written("clitics")),
            },
        ),
    )
}
