"""Read altered corpora and dictionaries: python -m fuzz.readers NEW SEEDS -max_total_time=60

NEW is an empty folder for what the fuzzer finds, and SEEDS is tests/data/inputs. A file must be
refused with CorpusError, or give Docs that can be read to the end.
"""

import contextlib
import json
import sys
import tempfile
import warnings
import zlib
from pathlib import Path

import atheris
import spacy
import srsly
from spacy.tokens import DocBin
from spacy.vocab import Vocab

with atheris.instrument_imports(include=["spacy_hmm"], enable_loader_override=False):
    from spacy_hmm.formats import FORMATS, Corpus, CorpusError, read_docs, read_gazetteer
    from spacy_hmm.formats.lexicon import LexiconFile
    from spacy_hmm.lexicon import Lexicon
    from spacy_hmm.pipeline.tokenizers.segmenter import Segmenter

from .mutation import choices_from, mutated

CORPUS = Path(__file__).parent.parent / "corpus"
EXPORTS = CORPUS.parent / "tests" / "data" / "inputs" / "from-tools"
LABELS = [None, "O,B-PER,I-PER,B-ORG,I-ORG,B-LOC"]
COLUMNS = [None] * 6 + ["word,ent", "word,tag,lemma"]
ENCODINGS = ["utf-8"] * 5 + ["utf-16", "gbk", "cp1252"]


def read_corpus(path, **options):
    with contextlib.suppress(CorpusError):
        for doc in read_docs(path, Vocab(), **options):
            doc.to_json()
    with contextlib.suppress(CorpusError):
        list(Corpus(path, **options))


def read_as_text(path, data, choices):
    path.write_bytes(data)
    encoding = choices.PickValueInList(ENCODINGS)
    input_format = choices.PickValueInList([None] * len(FORMATS) + list(FORMATS))
    options = {"columns": choices.PickValueInList(COLUMNS), "untagged": choices.ConsumeBool()}
    read_corpus(path, input_format=input_format, encoding=encoding, **options)
    with contextlib.suppress(CorpusError):
        list(read_gazetteer(path, encoding))
    with contextlib.suppress(CorpusError):
        Lexicon.compile(LexiconFile(path, encoding))
    segmenter = Segmenter(Vocab())
    with contextlib.suppress(CorpusError):
        segmenter.add_dictionary(path, encoding)
    text = data.decode(errors="replace")
    assert segmenter(text).text == text


def make_test(path):
    docs = list(read_docs(CORPUS / "zh-dev.conllu", spacy.blank("xx").vocab))[:2]
    for token in docs[0]:
        token.head, token.dep_ = docs[0][0], "dep"
    docs[1].spans["names"] = docs[1][:2], docs[1][1:3]
    docbin = srsly.msgpack_loads(zlib.decompress(DocBin(docs=docs).to_bytes()))
    exports = [path.read_text("utf-8") for path in sorted(EXPORTS.glob("*.jsonl"))]
    records = [docs[0].to_json(), *(json.loads(text.splitlines()[0]) for text in exports)]
    records += json.loads((EXPORTS / "label-studio.json").read_text("utf-8"))

    def test_one_input(data):
        # The reader is chosen by a checksum, so that a seed file is a whole input as it is.
        choices = choices_from(zlib.crc32(data).to_bytes(4, "little") * 2)
        way = choices.ConsumeIntInRange(0, 7)
        if way == 7:
            changed = mutated(docbin, choices_from(data))
            path.write_bytes(zlib.compress(srsly.msgpack_dumps(changed)))
            read_corpus(path)
        elif way == 6:
            changed = mutated(records[len(data) % len(records)], choices_from(data))
            path.write_text(json.dumps(changed, default=repr), "utf-8")
            read_corpus(path, input_format="jsonl", labels=choices.PickValueInList(LABELS))
        else:
            read_as_text(path, data, choices)

    return test_one_input


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        test = make_test(Path(folder) / "corpus")
        atheris.Setup([sys.argv[0], "-max_len=2000", *sys.argv[1:]], test)
        atheris.Fuzz()
