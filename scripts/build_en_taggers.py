"""Distil the bundled English taggers. Labelling needs the `transformers` extra.

    python scripts/build_en_taggers.py label TEXT SHARDS TEACHER
    python scripts/build_en_taggers.py build en_ewt-ud-train.conllu SHARDS MORE

TEXT is a folder of the raw text that spacy_hmm/data/LICENSE-en.txt lists, and the TEACHER comes
from build_en_teacher.py. Its labels go into the folder SHARDS, and a stopped run resumes.
MORE is a folder of DocBins with sentences and Penn tags by other conventions: en_core_web_trf's.
"""

import re
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import spacy
from english_text import load_teacher, texts
from made_up_sentences import Grammar
from spacy.strings import get_string_id
from spacy.tokens import DocBin

from spacy_hmm.core.alphabets import spelling_of
from spacy_hmm.core.states import HIDDEN, UNLABELLED
from spacy_hmm.core.storage import pack_record, unpack_record
from spacy_hmm.crf import FeatureInputs, Strings, fit_stack
from spacy_hmm.crf.ragged import select
from spacy_hmm.docio.batch import Batch
from spacy_hmm.docio.tagset import Tagset, gold_states, gold_tags
from spacy_hmm.formats import read_docs
from spacy_hmm.hmm import Counts, HMMSettings, WordHMM, with_neighbours
from spacy_hmm.hmm.estimate.tables import Tables
from spacy_hmm.hmm.estimate.unseen import provided_for
from spacy_hmm.hmm.search.ready_lists import ReadyLists
from spacy_hmm.pipeline.bundled_models import bundled_path
from spacy_hmm.workflows.distill.distillation import GOLD_WEIGHT
from spacy_hmm.workflows.distill.labelling import Teacher, label_shards

N_PASSAGES = 123_712
SPELLING = spelling_of("en")

# A tag from MORE is dropped if a word that is common in the rest seldom has it there. The
# conventions differ most over names and particles, so those tags must be the word's usual ones.
COMMON, SELDOM = 5, 0.03
DISPUTED = ("NNP", "NNPS", "RP")
CONVERTED_WEIGHT, MADE_UP_WEIGHT = 0.5, 0.25  # sums of such fractions compress well
NOMINAL = ("NN", "NNS", "NNP", "NNPS", "PRP", "WP", "WDT")
SUBJECTS = ("i", "we", "you", "they", "he", "she", "it")
IN_CAPITALS = 0.02  # the share of sentences that the CRF also learns in capitals

# The HMM with features is saved with its tables, so it is kept smaller: by whether it has them, the
# count below which a word is left to the guesser, and the settings that prune its contexts.
LEAST_COUNT = {False: 2, True: 3}
PRUNING = {False: {"history_count": 10}, True: {"history_count": 10, "least_count": 3}}
RARE = 20  # an abbreviation that is met more often without its stop is a word too, as "Mr" is
EMOJI = re.compile(r"[\u231a-\u23ff\u2600-\u27bf\u2b00-\u2b5f\ufe0f\U0001f000-\U0001faff]+")

# With so much text, the HMM knows most words, and context is worth more than spelling.
TEMPLATES = [
    "word[0]", "lower[-2]", "lower[-1]", "lower[0]", "lower[1]", "lower[2]",
    "lower[-1] + lower[0]", "lower[0] + lower[1]", "shape[-1]", "shape[0]", "shape[1]",
    "short_shape[-1] + short_shape[0] + short_shape[1]",
    "prefix3[0]", "suffix1[0]", "suffix2[0]", "suffix3[0]", "suffix4[0]",
    "hmm[-3]", "hmm[-2]", "hmm[-1]", "hmm[0]", "hmm[1]", "hmm[2]",
    "hmm[-2] + hmm[-1] + hmm[0]", "hmm[0] + hmm[1] + hmm[2]", "lower[-2] + hmm[-1]",
    "hmm[-1] + lower[0]", "lower[0] + hmm[1]", "hmm[0] + lower[1]", "lower[1] + hmm[2]",
]  # fmt: skip
CRF_TAGGER = {"templates": TEMPLATES, "hmm_weight": 0.3, "c1": 1.0, "max_iterations": 3}
CRF_BEAM = 5.0  # it leaves most words to the HMM alone
LEAST_CRF_WEIGHT = 0.04  # the smaller ones are half of the model, and decide next to nothing


class Corpus(NamedTuple):
    """Sentences end to end. All but `offsets` have an item for each word.

    Attributes:
        labels: Each word's place among the treebank's states, or UNLABELLED.
        weights: How many times the HMMs count it.
        offsets: Where each sentence starts, and where the last ends.
    """

    words: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of_docs(cls, docs, states):
        batch = Batch(docs, spelling=SPELLING)
        (spellings, ids), (found, labels) = batch.types(), gold_states(batch, morph=True)
        words = np.array(spellings, object)[ids]
        labels = np.append(numbered(found, states), UNLABELLED)[labels]
        offsets = np.flatnonzero(batch.boundaries > 0)
        return cls(words, labels, np.ones(len(words)), offsets)

    @classmethod
    def of_clauses(cls, clauses, states):
        """The HMMs count only the core of a made-up sentence."""
        parts = [part for clause in clauses for part in clause]
        words = [word for part in parts for word in part]
        lengths = np.array([len(part) for part in parts]).reshape(-1, 3)
        weights = np.tile([0, MADE_UP_WEIGHT, 0], len(lengths)).repeat(lengths.ravel())
        return cls(
            np.array([SPELLING(word.text) for word in words], object),
            numbered([word[1:] for word in words], states),
            weights,
            np.r_[0, lengths.sum(axis=1).cumsum()],
        )

    @classmethod
    def joined(cls, parts):
        *columns, offsets = zip(*parts, strict=True)
        lengths = np.concatenate([np.diff(each) for each in offsets])
        return cls(*map(np.concatenate, columns), np.r_[0, lengths.cumsum()])

    def take(self, sentences):
        offsets, places = select(self.offsets, sentences)
        return Corpus(*(column[places] for column in self[:-1]), offsets)

    def boundaries(self):
        boundaries = np.full(len(self.words) + 1, -1, np.int8)
        boundaries[self.offsets] = 1
        return boundaries

    def strings(self):
        return Strings(np.fromiter(map(get_string_id, self.words), np.uint64), self.words.item)

    def hashes(self):
        """A number for each sentence, which its copies share in any letter case."""
        keys = np.fromiter((get_string_id(word.lower()) for word in self.words), np.uint64)
        return np.add.reduceat(keys, self.offsets[:-1])


def numbered(found, states):
    """The place of each state that was found among `states`, or UNLABELLED."""
    numbers = {state: number for number, state in enumerate(states)}
    return np.array([numbers.get(state, UNLABELLED) for state in found], np.int32)


def read_shards(folder, vocab):
    paths = sorted(folder.glob("*.spacy"))
    return [doc for path in paths for doc in DocBin().from_disk(path).get_docs(vocab)]


def blank_tagger(vocab, factory, morph, **config):
    tagger = spacy.blank("en", vocab=vocab).add_pipe(factory, config=config | {"morph": morph})
    tagger._model.spelling, tagger._model.distilled = SPELLING, True
    return tagger


def holding(tagger, hmm):
    with tagger._replacing_model() as model:
        model.use(hmm, Tagset(hmm.states))
    return tagger


def counts_of(corpus, states):
    words, ids = corpus.strings().distinct()
    return Counts.of_sequence(words, ids, states, corpus.labels, corpus.boundaries())


def convert(docs, counts):
    """Give Docs that are tagged by other conventions those of the counts, and features too.

    An HMM of the counts keeps each tag that is credible for its word, and fills in the rest.
    """
    tagger = blank_tagger(docs[0].vocab, "hmm_tagger", morph=True, overwrite=False)
    holding(tagger, WordHMM(counts, HMMSettings(), get_string_id))
    tagset = tagger.tagset
    table = np.zeros((len(counts.words) + 1, len(tagset.tags) + 1))  # the last ones for the unknown
    np.add.at(
        table, (counts.events[:, 0], tagset.tag_of_state[counts.events[:, 2]]), counts.weights
    )
    totals = table.sum(axis=1, keepdims=True)
    least_shares = np.where(np.isin([*tagset.tags, ""], DISPUTED), 0.5, SELDOM)
    is_credible = (totals < COMMON) | (table >= least_shares * totals)
    is_credible[:, -1] = False
    rows = {word: row for row, word in enumerate(counts.words)}
    for doc in docs:
        words = [rows.get(SPELLING(token.text), -1) for token in doc]
        tags = [tagset.index_of.get(token.tag_, -1) for token in doc]
        presets = np.zeros((len(doc), 3), np.uint64)
        presets[:, 0] = np.where(is_credible[words, tags], doc.to_array("TAG"), 0)
        doc.from_array(["TAG", "POS", "MORPH"], presets)
    return list(tagger.pipe(docs))


def read_corpus(gold_docs, shards, more, states):
    """All that the taggers learn from. Copies lie together, so that each is in one fold."""
    vocab = gold_docs[0].vocab
    taught_docs = read_shards(shards, vocab)
    gold, taught = Corpus.of_docs(gold_docs, states), Corpus.of_docs(taught_docs, states)
    ours = Corpus.joined([*[gold] * GOLD_WEIGHT, taught])
    more_docs = convert(read_shards(more, vocab), counts_of(ours, states))
    converted = Corpus.of_docs(more_docs, states)
    converted = converted.take(np.flatnonzero(~np.isin(converted.hashes(), ours.hashes())))
    converted = converted._replace(weights=CONVERTED_WEIGHT * converted.weights)

    lemmatizer = spacy.blank("en", vocab=vocab).add_pipe("hmm_lemmatizer")
    grammar = Grammar(lemmatizer.pipe(gold_docs + taught_docs + more_docs))
    made_up = Corpus.of_clauses(grammar.clauses(), states)
    corpus = Corpus.joined([ours, converted, made_up])
    shouted = corpus.take(np.arange(0, len(corpus.offsets) - 1, round(1 / IN_CAPITALS)))
    capitals = np.array([word.upper() for word in shouted.words], object)
    shouted = shouted._replace(words=capitals, weights=np.zeros(len(capitals)))
    print(*(f"{len(part.words):,}" for part in (gold, taught, converted, made_up)), "words")
    corpus = Corpus.joined([corpus, shouted])
    return corpus.take(corpus.hashes().argsort(kind="stable"))


class HMMTrainer:
    """Fits HMMs to a corpus, under its weights and without its rarest words."""

    def __init__(self, corpus, states, gold_docs, morph):
        self.corpus, self.states = corpus, states
        self.strings, self.boundaries = corpus.strings(), corpus.boundaries()
        self.words, self.ids = self.strings.distinct()
        self.least = least_counts(self.words, gold_docs, LEAST_COUNT[morph])
        settings = HMMSettings(case_prior=6, **PRUNING[morph])
        _, self.settings = provided_for(self.counts(corpus.labels, self.least), settings, None)

    def counts(self, labels, least):
        events = np.column_stack([self.ids, with_neighbours(labels, self.boundaries)])
        weights = np.where(labels == UNLABELLED, 0, self.corpus.weights)
        is_kept = (weights > 0) & (np.bincount(self.ids, weights) >= least)[self.ids]
        return Counts.of_events(self.words, self.states, events[is_kept], weights[is_kept])

    def fit(self, labels):
        """The HMM of these labels of the words. Its guesser learns from the rarest words too."""
        plain = HMMSettings(order=1, lexicalised=False)
        guesser = WordHMM(self.counts(labels, 0), plain, get_string_id).guesser
        counts = self.counts(labels, self.least)
        return WordHMM(counts, self.settings, get_string_id, guesser=guesser)


def least_counts(words, gold_docs, least):
    """How often each word must be met. Some must be commoner, lest they hide a better reading.

    An unknown emoji is read as a smiley, and an unknown "Vol" with its stop as the known "Vol.".
    """
    known = {token.lower_ for doc in gold_docs for token in doc}
    cut = {word.removesuffix(".") for word in known} - known
    counts = np.where([word.lower() in cut for word in words], RARE, least)
    return np.where([bool(EMOJI.fullmatch(word)) for word in words], np.inf, counts)


def without_features(corpus, states):
    plain = sorted({(tag, pos, "") for tag, pos, _ in states})
    numbers = np.append(numbered([(tag, pos, "") for tag, pos, _ in states], plain), UNLABELLED)
    return corpus._replace(labels=numbers[corpus.labels].astype(np.int32)), plain


def context_after(word, tag, pos):
    """What a word says of the words after the next."""
    if tag in ("MD", "TO") or (pos == "AUX" and word.lower() in ("do", "does", "did")):
        return "Modal"
    if pos == "AUX":
        return "Auxiliary"
    if tag in ("DT", "PRP$", "POS"):
        return "Determiner"
    return "Noun" if tag in NOMINAL else "Other"


def with_contexts(corpus, states):
    """Split the states of adverbs, and of a question's subject, by the word that they follow.

    The HMM then sees past them to the verb, in "They always eat" as in "Did they ever eat". A
    modifier after a determiner is split too, since the noun is then still to come.
    """
    found, context = [], "Other"
    for word, label, start in zip(corpus.words, corpus.labels, corpus.boundaries(), strict=False):
        context = "Other" if start > 0 or label == UNLABELLED else context
        if label == UNLABELLED:
            found.append(None)
            continue
        tag, pos, features = states[label]
        is_inverted = word.lower() in SUBJECTS and context in ("Modal", "Auxiliary")
        own = "Other"
        if tag == "RB" or (tag == "PRP" and is_inverted):
            own = context
        else:
            own = context if context == "Determiner" and tag in ("JJ", "VBN", "VBG") else own
            context = context_after(word, tag, pos)
        # A state with no features at all would be taken for one whose features are missing.
        if own != "Other" or not features:
            features += f"{HIDDEN}After={own}"
        found.append((tag, pos, features))
    split = sorted(set(found) - {None})
    return corpus._replace(labels=numbered(found, split)), split


def round_floats(array):
    """Keep eight bits of each float32, in place. The rest then compress to nothing."""
    for name in array.dtype.names or ():
        round_floats(array[name])
    if array.dtype == np.float32:
        mantissas, exponents = np.frexp(array)
        array[...] = np.ldexp(np.round(256 * mantissas) / 256, exponents)
    return array


def save_hmm(hmm, vocab, morph):
    """Only the HMM with features has its tables. A wheel has no room for the other's."""
    tagger = holding(blank_tagger(vocab, "hmm_tagger", morph), hmm)
    payload = tagger.to_payload()
    if morph:
        for name, kind in (("tables", Tables), ("lists", ReadyLists)):
            arrays = unpack_record(payload["model"][name], kind)
            payload["model"][name] = pack_record(kind(*(round_floats(a.copy()) for a in arrays)))
    else:
        payload["model"] = hmm.to_small_payload() | {"screen": True}
    tagger.format.write(bundled_path("en", "hmm_tagger", morph), payload)


def train_crf(trainer, vocab):
    """A CRF that has learnt the mistakes of just this kind of HMM."""
    tagger = blank_tagger(vocab, "crf_tagger", morph=True, beam=CRF_BEAM, **CRF_TAGGER)
    with tagger._replacing_model() as model:
        model.label_set = Tagset(trainer.states)
        model.crf = fit_stack(
            FeatureInputs({"word": trainer.strings}),
            trainer.corpus.labels,
            trainer.boundaries,
            model._scheme(model.label_set),
            model.recipe,
            get_string_id,
            fit_hmm=trainer.fit,
        )
    return tagger


def save_crf(tagger):
    """It is saved ready to use, and without its HMM, which is the bundled one with features."""
    tagger.compress(LEAST_CRF_WEIGHT)
    tagger.trained.crf.weights.step = 0
    payload = tagger.to_payload()
    del payload["model"]["hmm"]
    tagger.format.write(bundled_path("en", "crf_tagger"), payload)


def build(treebank, shards, more):
    vocab = spacy.blank("en").vocab
    gold_docs = list(read_docs(treebank, vocab))
    states = gold_tags(Batch(gold_docs), morph=True).label_set.states
    corpus = read_corpus(gold_docs, shards, more, states)
    plain = HMMTrainer(*with_contexts(*without_features(corpus, states)), gold_docs, morph=False)
    save_hmm(plain.fit(plain.corpus.labels), vocab, morph=False)
    tagger = train_crf(HMMTrainer(*with_contexts(corpus, states), gold_docs, morph=True), vocab)
    save_hmm(tagger.trained.hmm, vocab, morph=True)
    save_crf(tagger)


def label(text, shards, teacher_name):
    teacher, raw = Teacher(load_teacher(teacher_name), []), texts(text, 2, N_PASSAGES)
    label_shards(teacher, raw, shards, "teacher", 1, lambda size: None)


if __name__ == "__main__":
    if len(sys.argv) != 5 or sys.argv[1] not in ("label", "build"):
        sys.exit(__doc__)
    {"label": label, "build": build}[sys.argv[1]](*map(Path, sys.argv[2:]))
