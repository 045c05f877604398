"""The segmenter beside jieba and rustling: python -m benchmarks.segmenter"""

import logging
import random
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate, pairwise
from multiprocessing import get_context

import jieba
import spacy
from rustling.wordseg import HiddenMarkovModelSegmenter
from spacy.vocab import Vocab

from spacy_hmm.pipeline.tokenizers.segmenter import Segmenter

from .common import load, machine, peak_megabytes, print_table, seconds, word_lists

OURS = {"@tokenizers": "spacy_hmm.Segmenter.v1"}
REPEATS = 5


def spans(words):
    lengths = (len("".join(word.split())) for word in words if word.strip())
    return set(pairwise(accumulate(lengths, initial=0)))


def f1(found, gold):
    pairs = [(spans(a), spans(b)) for a, b in zip(found, gold, strict=True)]
    return f"{200 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs):.2f}"


def fastest(job):
    return min(seconds(job) for _ in range(REPEATS))


def trained_rustling(sentences):
    model = HiddenMarkovModelSegmenter()
    model.fit_segmented(sentences)
    return model


def accuracy_rows(name, train, test):
    texts, gold = [doc.text for doc in test], word_lists(test)
    segmenter = Segmenter(Vocab())
    time = seconds(lambda: segmenter.train(train))
    yield name, "spacy_hmm", f1([segmenter.split(text)[0] for text in texts], gold), f"{time:.1f} s"
    starts = range(0, len(test), 10)
    glue = " " if segmenter.syllables else ""
    found = [segmenter.split(glue.join(texts[k : k + 10]))[0] for k in starts]
    joined = [[word for words in gold[k : k + 10] for word in words] for k in starts]
    yield name, "spacy_hmm, ten sentences to a text", f1(found, joined), ""
    if segmenter.syllables:
        yield name, "splitting at spaces", f1(map(str.split, texts), gold), ""
        return
    time = seconds(lambda: trained_rustling(train))
    yield name, "rustling HMM", f1(trained_rustling(train).predict(texts), gold), f"{time:.1f} s"
    yield name, "jieba, with its own dictionary", f1(map(jieba.lcut, texts), gold), ""


def speed_rows(train, texts):
    def row(job, peer, ours, theirs):
        rates = (f"{sum(map(len, texts)) / time / 1e6:.2f}" for time in (ours, theirs))
        return job, peer, *rates, f"{theirs / ours:.1f}"

    segmenter, rustling = Segmenter(Vocab()), trained_rustling(train)
    ours = fastest(lambda: [segmenter.split(text) for text in texts])
    yield row("Text to words", "rustling HMM", ours, fastest(lambda: rustling.predict(texts)))
    yield row("Text to words", "jieba", ours, fastest(lambda: [jieba.lcut(t) for t in texts]))

    # Neither tokenizer has a cache of its own, but spaCy's Vocab pays once for each new word.
    def passes(tokenizer):
        nlp = spacy.blank("zh", config={"nlp": {"tokenizer": tokenizer}})
        for words in train:
            nlp("".join(words))
        return [seconds(lambda: [nlp.make_doc(text) for text in texts]) for _ in range(2)]

    runs = [(passes(OURS), passes({"segmenter": "jieba"})) for _ in range(3)]
    for k, job in enumerate(["Text to Doc, new text", "Text to Doc, all words in the Vocab"]):
        times = (min(run[side][k] for run in runs) for side in (0, 1))
        yield row(job, "spaCy with jieba", *times)


def length_rows(texts):
    characters = [c for text in texts for c in text if "\u4e00" <= c <= "\u9fff"]
    line = "".join(characters * (1_000_000 // len(characters) + 1))[:1_000_000]
    segmenter = Segmenter(Vocab())
    for length in (40, len(line)):
        lines = [line[k : k + length] for k in range(0, len(line), length)]
        time = fastest(lambda lines=lines: sum(len(segmenter.split(text)[0]) for text in lines))
        yield f"{length:,}", f"{time * 1e3:.0f}"


def training_row(sentences, n_words):
    """Sentences with half of their words redrawn, so that new n-grams keep coming."""
    rng, words = random.Random(0), [word for sentence in sentences for word in sentence]
    corpus = (
        [rng.choice(words) if rng.random() < 0.5 else word for word in rng.choice(sentences)]
        for _ in range(n_words * len(sentences) // len(words))
    )
    time = seconds(lambda: Segmenter(Vocab()).train(corpus))
    return f"{n_words:,}", f"{time:.1f} s", f"{peak_megabytes():,.0f} MB"


def main():
    jieba.setLogLevel(logging.WARNING)
    print(machine(), end="\n\n")
    vocab = Vocab()
    zh = word_lists(load("zh_gsdsimp", "train", vocab, "iob2"))
    rows = []
    for n_words in (500_000, 2_000_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            rows.append(process.submit(training_row, zh, n_words).result())
    print_table(["Words", "Training", "Peak memory of the process"], rows)

    vi, zh_test = word_lists(load("vi_vtb", "train", vocab)), load("zh_gsdsimp", "test", vocab)
    print_table(
        ["Corpus", "Segmenter", "Word F1", "Training"],
        [
            *accuracy_rows("zh_gsdsimp", zh, zh_test),
            *accuracy_rows("vi_vtb", vi, load("vi_vtb", "test", vocab)),
        ],
    )
    texts = [doc.text for doc in [*load("zh_gsdsimp", "dev", vocab), *zh_test]]
    print_table(["Job", "Peer", "Ours", "Peer's", "Ratio"], speed_rows(zh, texts))
    print_table(["Characters in a line", "ns per character"], length_rows(texts))


if __name__ == "__main__":
    main()
