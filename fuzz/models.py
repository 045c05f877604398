"""Load altered models, and use those that load: python -m fuzz.models -max_total_time=60

A file must be refused with ModelFileError, or give a model that raises nothing but ValueError.
"""

import contextlib
import re
import sys
import warnings
import zlib
from pathlib import Path

import atheris
import numpy as np
import spacy
import srsly
from spacy.tokens import Doc

with atheris.instrument_imports(include=["spacy_hmm"], enable_loader_override=False):
    from spacy_hmm import CRF, HMM, ModelFileError
    from spacy_hmm.core import storage
    from spacy_hmm.docio.examples import gold_example
    from spacy_hmm.formats import Corpus, read_docs
    from spacy_hmm.lexicon import Lexicon
    from spacy_hmm.pipeline import contractions, lemmatizer, neural_tagger  # noqa: F401
    from spacy_hmm.pipeline.ner import crf_ner, hmm_ner  # noqa: F401
    from spacy_hmm.pipeline.taggers import crf_tagger, hmm_tagger  # noqa: F401
    from spacy_hmm.pipeline.tokenizers.rule_based import Tokenizer
    from spacy_hmm.pipeline.tokenizers.segmenter import Segmenter
    from spacy_hmm.workflows.written_text import all_as_written

from .mutation import choices_from, mutated

CORPUS = Path(__file__).parent.parent / "corpus"
WORDS = ["The", "cat", "sat", "on", "Zorbling", "3", ".", " ", "李", "明", "在", "北京", "。"]
SMALL_NETWORK = {"@architectures": "spacy_hmm.BiLSTM.v1", "width": 8, "depth": 1}
SMALL_NETWORK |= {"embed_width": 8, "embed_rows": 50}
COMPONENTS = [
    ("hmm_tagger", {}),
    ("hmm_tagger", {"confidence": True}),
    ("hmm_tagger", {"order": 1, "smoothing": "good_turing", "beam": None, "max_states": None}),
    ("crf_tagger", {}),
    ("hmm_ner", {}),
    ("crf_ner", {}),
    ("crf_ner", {"hmm_weight": 0, "templates": ["usual[0]", "lower[-1] + suffix1[0]"]}),
    ("neural_tagger", {"model": {"tok2vec": SMALL_NETWORK}}),
    ("neural_tagger", {"model": {"tok2vec": SMALL_NETWORK}, "entities": True}),
]


def component_target(factory, config):
    nlp = spacy.blank("xx")
    component = nlp.add_pipe(factory, config=config)
    docs = list(read_docs(CORPUS / "zh-dev.conllu", nlp.vocab))
    if factory.startswith("crf") and not config:  # a gazetteer would leave the CRF no gate
        component.add_names([token.text for doc in docs for token in doc], "words")
        component.add_names(["Zorbling 3"], "SHIP")
    if factory in ("hmm_tagger", "crf_tagger") and not config:
        words = [*WORDS, *(token.text for token in docs[0])]
        component.set_lexicon(Lexicon.compile((word, word[0], "NOUN", "A=b") for word in words))
    component.initialize(lambda: map(gold_example, docs), nlp=nlp)
    is_tagger = hasattr(component, "add_word")
    if is_tagger:
        component.add_word("Zorbling", component.labels[:2])
        component.add_pattern([{"LOWER": "on"}], forbid=component.labels[:1])

    def use(loaded):
        doc = loaded(Doc(nlp.vocab, WORDS))
        doc.to_json()
        if is_tagger:
            loaded.marginals(doc)
            loaded.nbest(doc, 3)
        if factory == "hmm_tagger":
            loaded.log_likelihood(doc)
            loaded.learn(docs[:1])
            loaded.clear_rules()
            loaded(doc)
        loaded.to_bytes()

    return component.to_bytes(), component.from_bytes, use


def lemmatizer_target():
    nlp = spacy.blank("xx")
    component = nlp.add_pipe("hmm_lemmatizer")
    component.initialize(lambda: map(gold_example, read_docs(CORPUS / "dev.conllu", nlp.vocab)))
    component.add_word("sat", "sit", pos="VERB")

    def use(loaded):
        for tag, pos in [("NNS", "NOUN"), ("VBD", ""), ("", "VERB"), ("other", "")]:
            doc = loaded(Doc(nlp.vocab, WORDS, tags=[tag] * len(WORDS), pos=[pos] * len(WORDS)))
            assert all(token.lemma_ for token in doc)
        loaded.to_bytes()

    return component.to_bytes(), component.from_bytes, use


def contractions_target():
    nlp = spacy.blank("xx")
    component = nlp.add_pipe(contractions.NAME)
    component.fit_sentences(list(all_as_written(list(Corpus(CORPUS / "pt-train.conllu")))))
    component.add_word("pro", ["para", "o"])

    def use(loaded):
        doc = loaded(Doc(nlp.vocab, [*WORDS, "Do", "nos", "pro", "lavou-se"]))
        doc.to_json(["words"])
        loaded.to_bytes()

    return component.to_bytes(), component.from_bytes, use


def segmenter_target():
    segmenter = Segmenter(spacy.blank("xx").vocab)
    lexicon = Lexicon.compile((word, word, "", "") for word in ("李明", "北京", "李明在北京"))
    segmenter.train(read_docs(CORPUS / "zh-dev.conllu", segmenter.vocab), lexicon)
    segmenter.add_word("明在")
    text = "".join(WORDS)

    def use(loaded):
        assert loaded(text).text == text
        loaded.to_bytes()

    return segmenter.to_bytes(), segmenter.from_bytes, use


def tokenizer_target():
    rules = {"sat.": [{"ORTH": "sat", "NORM": "sit"}, {"ORTH": "."}], "3 .": [{"ORTH": "3 ."}]}
    prefix, suffix, infix = map(re.compile, (r"^[(T]", r"(?<=\w)\.+$", r"-|(?<=李)(?=\w)"))
    tokenizer = Tokenizer(
        spacy.blank("xx").vocab, rules, prefix.search, suffix.search, infix.finditer
    )
    text = " ".join(WORDS) + "".join(WORDS)

    def use(loaded):
        assert loaded(text).text == text
        loaded.to_bytes()

    return tokenizer.to_bytes(), tokenizer.from_bytes, use


def hmm_target():
    def use(loaded):
        symbols, _ = loaded.sample(5, seed=0)
        loaded.viterbi(symbols)
        loaded.fit([symbols], max_iterations=1).to_bytes()

    return HMM.random(["a", ("b", 1)], range(3), seed=0).to_bytes(), HMM.from_bytes, use


def crf_target():
    features = [[{"word": word, "length": len(word) / 3} for word in WORDS]]
    crf = CRF(max_iterations=5).fit(features, [[word[0] for word in WORDS]])

    def use(loaded):
        loaded.predict(features)
        loaded.predict_marginals(features)
        loaded.to_bytes()

    return crf.to_bytes(), CRF.from_bytes, use


def altered(saved, choices):
    """Mostly the payload is changed; now and then the envelope, or the bytes of the file."""
    layer = choices.ConsumeIntInRange(0, 15)
    if layer == 15:
        return mutated_bytes(saved, choices)
    if layer < 13:
        message = with_arrays_as_bytes(storage.decode(saved), choices)
        return enveloped(srsly.msgpack_dumps(mutated(message, choices)))
    stream = zlib.decompressobj()
    head = stream.decompress(saved.removeprefix(storage.SIGNATURE))
    if layer == 14:
        head = mutated_bytes(head, choices)
    else:  # this reaches the list of the arrays that follow
        head = srsly.msgpack_dumps(mutated(srsly.msgpack_loads(head), choices))
    end = len(saved) - len(stream.unused_data)
    return enveloped(head, saved[end + -end % storage.ALIGNMENT :])


def mutated_bytes(data, choices):
    changed = mutated(data, choices)
    return changed if isinstance(changed, bytes) else b""


def enveloped(head, arrays=b""):
    data = storage.SIGNATURE + zlib.compress(head, 0)
    return data + bytes(-len(data) % storage.ALIGNMENT) + arrays if arrays else data


def with_arrays_as_bytes(tree, choices):
    """Bytes open as arrays do, and need no checksum. An HMM's packed counts may be altered too."""
    if isinstance(tree, dict):
        return {key: with_arrays_as_bytes(value, choices) for key, value in tree.items()}
    if not isinstance(tree, np.ndarray):
        return tree
    data = tree.tobytes()
    if data.startswith(storage.SIGNATURE) and choices.ConsumeIntInRange(0, 7) == 7:
        return altered(data, choices)
    return data


def make_test():
    targets = [component_target(*component) for component in COMPONENTS]
    targets += [lemmatizer_target(), contractions_target()]
    targets += [segmenter_target(), tokenizer_target(), hmm_target(), crf_target()]
    for saved, load, use in targets:
        use(load(saved))

    def test_one_input(data):
        choices = choices_from(data)
        saved, load, use = choices.PickValueInList(targets)
        try:
            loaded = load(altered(saved, choices))
        except ModelFileError:
            return
        with contextlib.suppress(ValueError):
            use(loaded)

    return test_one_input


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    atheris.Setup([sys.argv[0], "-max_len=200", *sys.argv[1:]], make_test())
    atheris.Fuzz()
