"""Made-up sentences for the bundled English taggers, put together from pieces of tagged ones.

Text has too few verbs in the present tense to show each of them with each person, and so a tagger
takes "We often cook" for an infinitive. It has few of the clitics 's and 'd, too.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from spacy.tokens import Doc, Token

LONGEST_PHRASE = 7  # words, with the verb
LEAST_COUNT = 2  # a verb or an adverb that is rarer may be a mistake of the teacher's
# A word is drawn by such a power of its count, so that the rare ones come too.
VERB_POWER, OTHER_POWER = 0.7, 0.5
MODALS = ("will", "would", "can", "could", "should", "must", "may", "might")
AUXILIARIES = {"VBN": ("has", "have", "had", "'ve"), "VBG": ("is", "are", "was", "were")}
PRONOUNS = {
    "I": "Number=Sing|Person=1",
    "we": "Number=Plur|Person=1",
    "you": "Number=Sing|Person=2",
    "they": "Number=Plur|Person=3",
    "he": "Number=Sing|Person=3",
    "she": "Number=Sing|Person=3",
    "it": "Number=Sing|Person=3",
}
SINGULAR, PLURAL = PRONOUNS["it"], PRONOUNS["they"]


class Word(NamedTuple):
    text: str
    tag: str
    pos: str
    features: str

    @classmethod
    def of(cls, token: Token) -> "Word":
        return cls(token.text, token.tag_, token.pos_, str(token.morph) or "_")


Words = tuple[Word, ...]

STOP, QUESTION_MARK = Word(".", ".", "PUNCT", "_"), Word("?", ".", "PUNCT", "_")
NOT = Word("n't", "RB", "PART", "Polarity=Neg")
TO = Word("to", "TO", "PART", "_")


class Clause(NamedTuple):
    """A made-up sentence. Only `core` is new: the words around it have met in real text."""

    opening: Words
    core: Words
    rest: Words

    @classmethod
    def of(cls, opening: Words, middle: Words, phrase: Words, stop: Word = STOP) -> "Clause":
        """The core is the middle, the verb that starts the phrase, and the word after it."""
        first, *others = opening
        first = first._replace(text=first.text[0].upper() + first.text[1:])
        phrase = *phrase, stop
        return cls((first, *others), (*middle, *phrase[:2]), phrase[2:])


class Grammar:
    """Joins the subjects, adverbs and verb phrases of annotated Docs into new clauses."""

    def __init__(self, docs: Iterable[Doc]) -> None:
        self.rng = random.Random(0)
        pieces: dict[tuple[str, str], list[Words]] = defaultdict(list)
        pronouns: Counter[Word] = Counter()
        for doc in docs:
            for kind, key, tokens in _pieces_of(doc):
                words = tuple(map(Word.of, tokens))
                if kind == "PRP":
                    pronouns[words[0]] += 1
                elif all(word.tag and "Typo" not in word.features for word in words):
                    if kind == "VB":
                        words = Word(key, "VB", "VERB", "VerbForm=Inf"), *words[1:]
                    pieces[kind, key].append(words)
        self.pronouns = {word.text: word for word, _ in reversed(pronouns.most_common())}
        self.pools: dict[str, list[list[Words]]] = defaultdict(list)
        for (kind, _), group in pieces.items():
            if len(group) >= LEAST_COUNT:
                power = VERB_POWER if kind.startswith("VB") else OTHER_POWER
                self.pools[kind] += [group] * round(len(group) ** power)

    def clauses(self) -> Iterator[Clause]:
        """Every verb in the present tense with each person, and sentences of the other kinds."""
        for group in self.pools["VB"]:
            phrase = self.rng.choice(group)
            yield from (
                self.present(subjects, phrase) for subjects in ("I", "we", "you", "they NNS")
            )
            yield self.rng.choices((self.infinitive, self.question, self.clitic), (2, 4, 3))[0]()

    def present(self, subjects: str, phrase: Words) -> Clause:
        """As in "We often cook rice"."""
        subject, person = self._subject(subjects)
        verb = _finite(phrase[0].text, "VBP", "VERB", person)
        return Clause.of(subject, self._adverbs(), (verb, *phrase[1:]))

    def infinitive(self) -> Clause:
        """The same verbs after the same adverbs, as in "We should often cook rice"."""
        subject, person = self._subject("I we you they NNS")
        do = _finite("do", "VBP", "AUX", person)
        want = _finite(self.rng.choice(("want", "need", "try")), "VBP", "VERB", person)
        middles = (_modal(self.rng.choice(MODALS)),), (do, NOT), (want, TO)
        middle = self.rng.choices(middles, (4, 1, 1))[0]
        return Clause.of((*subject, *middle), self._adverbs(), self._draw("VB"))

    def question(self) -> Clause:
        """As in "Do we often cook rice?". An HMM cannot see past a noun, which gives no core."""
        subject, person = self._subject("I we you you they he she NNS")
        do = ("does", "VBZ") if person == SINGULAR else ("do", "VBP")
        auxiliaries = _finite(*do, "AUX", person), _finite("did", "VBD", "AUX", person)
        first = self.rng.choice((*auxiliaries, _modal(self.rng.choice(MODALS))))
        clause = Clause.of((first, *subject), self._adverbs(), self._draw("VB"), QUESTION_MARK)
        if subject[-1].tag == "PRP":
            return clause
        return Clause(clause.opening, (), clause.core + clause.rest)

    def clitic(self) -> Clause:
        """With 's or 'd, for "has" or "had" before a past participle, and else "is" or "would"."""
        forms = ("'s", "VBN"), ("'s", "VBG"), ("'d", "VBN"), ("'d", "VB")
        text, kind = self.rng.choices(forms, (3, 1, 3, 2))[0]
        subject, person = self._subject("he she it NN" if text == "'s" else "I we you they she NN")
        tag = "VBZ" if text == "'s" else "VBD"
        clitic = _modal(text) if kind == "VB" else _finite(text, tag, "AUX", person)
        adverbs = self.rng.choice(((), self._adverbs()))
        return Clause.of(subject, (clitic, *adverbs), self._draw(kind))

    def _draw(self, kind: str) -> Words:
        return self.rng.choice(self.rng.choice(self.pools[kind]))

    def _subject(self, choices: str) -> tuple[Words, str]:
        """One of these pronouns, or a noun phrase for NN or NNS, with its number and person."""
        choice = self.rng.choice(choices.split())
        if choice in PRONOUNS:
            return (self.pronouns[choice],), PRONOUNS[choice]
        return self._draw(choice), PLURAL if choice == "NNS" else SINGULAR

    def _adverbs(self) -> Words:
        n = self.rng.choices((0, 1, 2), (2, 15, 1))[0]
        return tuple(word for _ in range(n) for word in self._draw("RB"))


def _modal(text: str) -> Word:
    return Word(text, "MD", "AUX", "VerbForm=Fin")


def _finite(text: str, tag: str, pos: str, person: str) -> Word:
    tense = "Past" if tag == "VBD" else "Pres"
    return Word(text, tag, pos, f"Mood=Ind|{person}|Tense={tense}|VerbForm=Fin")


def _pieces_of(doc: Doc) -> Iterator[tuple[str, str, Iterable[Token]]]:
    """Yield the kind, the key and the tokens of each piece that could stand in another clause."""
    tags, words = [token.tag_ for token in doc], [token.text for token in doc]
    for i in range(1, len(doc) - 1):
        before, tag, after = tags[i - 1 : i + 2]
        word = words[i]
        if tag == "PRP" and word in PRONOUNS and after in ("VBP", "VBZ", "VBD"):
            yield "PRP", word, [doc[i]]
        elif tag == "RB" and after.startswith("VB") and before in ("PRP", "NNS", "MD"):
            if word.islower() and doc[i].pos_ == "ADV":
                yield "RB", word, [doc[i]]
        elif tag in ("NN", "NNP", "NNS") and after in ("VBP", "VBZ", "VBD"):
            kind, is_bare = "NNS" if tag == "NNS" else "NN", tag != "NN"
            if before == "PRP$" or words[i - 1].lower() == "the":
                yield kind, word, doc[i - 1 : i + 1]
            elif is_bare and before in (".", ",", "IN"):
                yield kind, word, [doc[i]]
        elif tag.startswith("VB") and word.islower() and doc[i].pos_ == "VERB":
            end = i + 1
            while end < len(doc) and words[end][0].isalnum():
                end += 1
            if end - i <= LONGEST_PHRASE and doc[i].lemma_ != "be":
                if tag in ("VBN", "VBG") and words[i - 1] in AUXILIARIES[tag]:
                    yield tag, word, doc[i:end]
                if tag != "VBN":
                    yield "VB", doc[i].lemma_, doc[i:end]
