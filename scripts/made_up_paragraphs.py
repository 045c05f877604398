"""Made-up English paragraphs with what real text shows too seldom, or a teacher gets wrong.

Each is some ordinary sentences, one of which has been changed to hold an abbreviation, a speech
tag, a footnote mark or the like. Half of the abbreviations are invented, so that the model learns
what one looks like as well as the usual ones.
"""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import tomllib
from spacy.tokens import Span

LISTS = {
    name: words.split() if isinstance(words, str) else words
    for name, words in tomllib.loads(
        Path(__file__).with_name("english_abbreviations.toml").read_text("utf-8")
    ).items()
}
SPEECH_VERBS = """
said asked cried shouted whispered replied answered exclaimed demanded called yelled screamed
muttered murmured wondered inquired enquired snapped laughed gasped added repeated continued begged
pleaded insisted roared growled hissed sighed barked groaned protested urged warned teased sobbed
stammered shrieked bellowed ventured interrupted echoed offered suggested prompted says asks shouts
cries whispers replies yells
"""
INTERJECTIONS = "Oh Ah Aw Eh Er Ha Hm Hmm Mm Mhm Shh Ugh Uh Um Wow Yep Yeah Yes No Nah Hi Ok Thx"
SPEECH_PHRASES = ("wanted to know", "called out", "went on", "put in", "broke in", "had asked")
AFTER_SPEECH = (
    "",
    "",
    "",
    "",
    " her",
    " him",
    " them",
    " again",
    " softly",
    " at last",
    ", smiling",
)
SPEAKERS = ("I", "I", "I", "Mom", "Dad", "Mother", "Father", "Granny", "Grandpa", "Uncle Joe")
QUOTES = ('""', '""', "“”", "“”", "‘’", "''", "«»")
NOTES = (
    "[2]",
    "[17]",
    "[5][6]",
    "[b]",
    "[note 1]",
    "[dead link]",
    "³",
    "¹²",
    "⁵,⁶",
    "‡",
    "*",
    "7,8",
    "3-5",
)
TITLED = ("WORK_OF_ART", "EVENT", "LAW", "ORG", "PRODUCT")
ORDINARY = re.compile(r"[A-Z0-9][\w ,'’-]*[a-z]{2}[.?!]")

Paragraph = list[str]  # its sentences, each with any space after it


class Writer:
    """Makes paragraphs out of a teacher's sentences, which must have their tags and entities."""

    def __init__(self, sentences: Sequence[Span]) -> None:
        self.rng = random.Random(0)
        plain = [each for each in sentences if len(each) < 30 and ORDINARY.fullmatch(each.text)]
        self.statements = [each for each in plain if each.text[-1] == "." and len(each) > 3]
        self.outbursts = [each.text for each in plain if each.text[-1] != "." and len(each) < 10]
        self.words_alone = [each.text for each in plain if len(each) <= 3]
        self.short = [each for each in self.statements if len(each) < 10]
        entities = [entity for each in self.statements for entity in each.ents]
        self.people = [each for each in entities if each.label_ == "PERSON" and each.text.istitle()]
        self.surnames = sorted({person[-1].text for person in self.people if person[-1].is_alpha})
        self.about_people = [each.sent for each in self.people if each.start == each.sent.start]
        tokens = [token for each in self.statements for token in each[1:-2] if token.whitespace_]
        self.numbers = [token for token in tokens if token.is_digit]
        self.before_lower = [token for token in tokens if token.is_alpha and token.nbor().is_lower]
        self.before_preposition = [each for each in self.before_lower if each.nbor().pos_ == "ADP"]
        self.long_words = [
            each for each in self.before_lower if len(each) > 6 and each.pos_ == "NOUN"
        ]
        self.subjects = [
            each
            for each in self.before_lower
            if each.pos_ in ("NOUN", "PROPN") and each.nbor().tag_ in ("VBD", "VBZ", "IN")
        ]
        self.names = [token for token in self.before_lower if token.pos_ == "PROPN"]
        self.before_any_word = [token for token in tokens if token.is_alpha]
        phrases = (chunk for each in self.statements for chunk in each.noun_chunks)
        self.topics = [
            [token.text for token in phrase if token.pos_ != "DET"]
            for phrase in phrases
            if phrase.root.pos_ == "NOUN" and all(token.is_alpha for token in phrase)
        ]
        self.with_titles = [
            each.sent.text
            for each in entities
            if each.start > each.sent.start and len(each) > 1 and each.label_ in TITLED
        ]

    def paragraphs(self, n: int) -> Iterator[Paragraph]:
        """Yield n paragraphs. Each kind is as frequent as its number here says."""
        kinds: dict[Callable[[], Paragraph], int] = {
            self.title: 6,
            self.name_at_end: 5,
            self.reference: 6,
            self.amount: 2,
            self.unit: 4,
            self.shortened_word: 4,
            self.after_name: 2,
            self.citation: 1,
            self.abbreviation_at_end: 4,
            self.number_at_start: 2,
            self.short_sentence: 4,
            self.careless: 4,
            self.speech_tag: 4,
            self.speech_alone: 4,
            self.inner_mark: 4,
            self.label: 1,
            self.ellipsis: 2,
            self.footnote: 2,
            self.no_space: 2,
            self.items_in_line: 2,
            self.heading: 3,
            self.temperature: 1,
        }
        for kind in self.rng.choices(list(kinds), list(kinds.values()), k=n):
            yield [self.sentence() + " ", *kind()] if self.chance(0.3) else kind()

    # The parts

    def pick(self, *choices):
        return self.rng.choice(choices[0] if len(choices) == 1 else choices)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def sentence(self) -> str:
        return self.pick(self.statements).text

    def number(self) -> str:
        number = str(self.rng.randint(1, self.pick(9, 9, 30, 300, 2000)))
        return number + self.pick(["", "", "", "", "", "", ".2", "a", "B"])

    def abbreviation(self, kind: str, invented: float) -> str:
        """One from a list, or else a long word that is cut short or has lost its vowels."""
        if not self.chance(invented):
            return self.pick(LISTS[kind])
        word = self.pick(self.long_words).lower_
        if self.chance(0.5):
            return word[: self.rng.randint(3, 5)].rstrip("aeiouy") or word[:3]
        return word[0] + re.sub("[aeiouy]", "", word[1:])[: self.rng.randint(1, 3)]

    def topic(self, in_title_case: bool) -> str:
        words = self.pick(self.topics)
        if self.chance(0.4):
            words = [*words, self.pick("of", "and", "in", "for"), *self.pick(self.topics)]
        return " ".join(
            word[0].upper() + word[1:] if k == 0 or (in_title_case and len(word) > 3) else word
            for k, word in enumerate(words)
        )

    def after(self, token, text: str) -> Paragraph:
        """The token's sentence, with a text put just after the token."""
        sentence = token.sent
        end = token.idx + len(token) - sentence.start_char
        return [sentence.text[:end] + text + sentence.text[end:]]

    def ending_in(self, text: str, following: str | None = None) -> Paragraph:
        """A sentence with this text in place of its period, and then another."""
        return [f"{self.sentence()[:-1]}{text} ", following or self.sentence()]

    def somewhere(self, text: str) -> Paragraph:
        """A phrase inside a sentence, or now and then at its end."""
        if self.chance(0.25):
            return self.ending_in(text.removesuffix(".") + ".")
        return self.after(self.pick(self.before_preposition), text)

    # The kinds of paragraph

    def title(self) -> Paragraph:
        person = self.pick(self.people)
        titles = [self.abbreviation("before_names", 0.3) for _ in range(self.pick(1, 1, 1, 1, 2))]
        name = self.pick(person.text, self.pick(self.surnames), self.pick(self.surnames))
        titled = "".join(f"{title.capitalize()}. " for title in titles) + name
        sentence, text = person.sent, person.doc.text
        before, after = text[sentence.start_char : person.start_char], text[person.end_char :]
        return [before + titled + after[: sentence.end_char - person.end_char]]

    def name_at_end(self) -> Paragraph:
        """A name or a number is no title, though a name follows."""
        name = self.pick(self.pick(self.people).text, self.pick(self.surnames))
        name = self.number() if self.chance(0.25) else name
        following = self.pick(self.about_people).text if self.chance(0.6) else None
        return self.ending_in(f" {self.pick('with', 'to', 'for', 'by')} {name}.", following)

    def reference(self) -> Paragraph:
        word = self.abbreviation(self.pick(*["before_numbers"] * 7, "months"), 0.25)
        named = f"{word.capitalize() if self.chance(0.55) else word}. {self.number()}"
        if self.chance(0.1):
            return [f"{named[0].upper()}{named[1:]} shows that the {self.sentence().lower()}"]
        frames = (
            " in {}",
            " in {}",
            " on {}",
            " ({})",
            " (see {})",
            ", {},",
            " at {}",
            " {}",
            " as {}",
        )
        phrase = self.pick(frames).format(named)
        if phrase.endswith(","):
            return self.after(self.pick(self.before_preposition), phrase)
        return self.somewhere(phrase)

    def amount(self) -> Paragraph:
        return self.after(
            self.pick(self.numbers).nbor(-1), f" {self.pick(LISTS['before_amounts'])}."
        )

    def unit(self) -> Paragraph:
        unit = self.abbreviation("units", 0.15)
        if self.chance(0.5):
            return self.after(self.pick(self.numbers), f" {unit}.{self.pick('', '', ' of')}")
        if self.chance(0.3):
            return self.after(
                self.pick(self.before_preposition), f" for {self.number()} {unit}. and"
            )
        return self.somewhere(f" {self.pick('for', 'by', 'at')} {self.number()} {unit}.")

    def shortened_word(self) -> Paragraph:
        word = self.abbreviation("inside_sentences", 0.5)
        if self.chance(0.3):
            return self.after(self.pick(self.before_preposition), f", {word}.")
        place = self.pick(self.long_words).nbor(-1)
        return self.after(place, f" {word.capitalize() if self.chance(0.2) else word}.")

    def after_name(self) -> Paragraph:
        word = self.abbreviation("after_names", 0.1)
        word = f" {word[0].upper()}{word[1:]}."
        if self.chance(0.6):
            return self.after(self.pick(self.names), word)
        return self.ending_in(f" {self.pick('on', 'at', 'to')} {self.pick(self.surnames)}{word}")

    def citation(self) -> Paragraph:
        year = self.rng.randint(1950, 2025)
        where = self.pick(f" ({year})", f" ({year})", f" [{year % 40}]", f" {year}", "")
        authors = f"{self.pick(self.surnames)} et al.{where}"
        if self.chance(0.5):
            return [f"{authors} {self.pick('found', 'report', 'say')} {self.sentence().lower()}"]
        return self.somewhere(f" {self.pick('by', 'of', 'in')} {authors}")

    def abbreviation_at_end(self) -> Paragraph:
        """What follows starts with a common word, since a name might go on from it."""
        letter = f"in {self.pick(LISTS['before_letters'])} {self.pick('ABCDEFKXYZ')}"
        listed = self.pick(LISTS["ending_sentences"])
        phrase = self.pick(listed, listed, listed, letter, letter, "than I", "as was I")
        while (following := self.pick(self.statements))[0].pos_ in ("PROPN", "NUM", "NOUN", "ADJ"):
            pass
        return self.ending_in(f" {phrase}.", following.text)

    def temperature(self) -> Paragraph:
        """Its letter is no initial, whatever follows."""
        scale = self.pick("°", " °", "", " ", " degrees ") + self.pick("CF")
        return self.ending_in(f" {self.pick('at', 'to')} {self.rng.randrange(20, 500, 5)}{scale}.")

    def heading(self) -> Paragraph:
        """One that has lost its line break. Then come capitals that start no sentence."""
        heading = self.topic(in_title_case=self.chance(0.7))
        work = f" {self.pick('The', 'The', 'The', 'A', 'My', 'All', 'In')} {self.topic(True)}"
        [with_work] = self.after(self.pick(self.subjects), work)
        address = self.pick(" {}@example.org", " https://example.org/{}").format(self.number())
        [with_address] = self.after(self.pick(self.before_any_word), address)
        rest = self.sentence(), self.pick(self.with_titles), with_work, with_address
        return [f"{each} " for each in (heading, *rest)]

    def number_at_start(self) -> Paragraph:
        number = self.pick(self.numbers)
        rest = number.doc[number.i : number.sent.end].text
        brand = f"{self.pick('ie')}{self.pick(self.long_words).text.capitalize()} {rest}"
        return self.ending_in(".", brand if self.chance(0.15) else rest)

    def short_sentence(self) -> Paragraph:
        """Without these, a stop after a sentence's first word would always follow a title."""
        first = self.pick(self.pick(self.words_alone), self.pick(self.outbursts))
        if self.chance(0.4):
            first = f"{self.pick(self.pick(self.surnames), self.pick(INTERJECTIONS.split()))}."
        return [f"{first} ", self.pick(self.sentence(), self.pick(self.words_alone))]

    def careless(self) -> Paragraph:
        """A word in lower case after a stop does not always go on with the sentence."""
        first, second = (self.pick(self.sentence(), self.pick(self.outbursts)) for _ in range(2))
        return [f"{self.pick(first, first.lower())} ", second[0].lower() + second[1:]]

    def quotation(self) -> str:
        opening, closing = self.pick(QUOTES)
        return f"{opening}{self.pick(self.outbursts)}{closing} "

    def speech_tag(self) -> Paragraph:
        name = self.pick(self.surnames)
        speaker = self.pick(name, name, self.pick(self.people).text, self.pick(SPEAKERS))
        speaker = f"{self.pick('Mr.', 'Mrs.', 'Aunt')} {name}" if self.chance(0.1) else speaker
        verb = self.pick(SPEECH_PHRASES if self.chance(0.15) else SPEECH_VERBS.split())
        verb = self.pick("said", "asked") if self.chance(0.2) else verb
        tag = f"{speaker} {verb}{self.pick(AFTER_SPEECH)}."
        return [f"{self.quotation()}{tag} ", self.sentence()]

    def speech_alone(self) -> Paragraph:
        """What follows the quotation says nothing of speaking."""
        verbs = SPEECH_VERBS.split()
        while True:
            following = self.pick(self.pick(self.short, self.about_people, self.statements))
            if not any(token.lower_ in verbs for token in following[:5]):
                return [self.quotation(), following.text]

    def inner_mark(self) -> Paragraph:
        mark, outburst = self.pick("!?"), self.pick(self.outbursts)
        aside = self.pick(" ({})", " -- {} --", " — {} —", ' "{}"')
        if self.chance(0.5):
            place = self.pick(self.before_lower)
            return self.after(place, aside.format(self.pick(outburst, outburst.lower())))
        title = f" {outburst.title() if self.chance(0.7) else outburst.lower()}"
        return self.after(
            self.pick(self.subjects), self.pick(f" {self.pick(self.surnames)}{mark}", title)
        )

    def label(self) -> Paragraph:
        """The treebank often ends a sentence at a colon, where its source had a line break."""
        label = " ".join(self.pick(self.long_words).text for _ in range(self.pick(1, 1, 2)))
        value = self.pick(self.number(), f"{self.number()} minutes", self.pick(self.people).text)
        return [f"{label.capitalize()}: {self.pick(value, value, self.sentence())}"]

    def ellipsis(self) -> Paragraph:
        if self.chance(0.3):
            return self.ending_in(self.pick("....", ". . . .", "...", "…"))
        return self.after(
            self.pick(self.before_lower), self.pick(" . . .", " . . .", "...", "…", " ...")
        )

    def footnote(self) -> Paragraph:
        return self.ending_in(f".{self.pick(NOTES)}")

    def no_space(self) -> Paragraph:
        first = self.pick(self.sentence(), self.sentence(), self.pick(self.outbursts))
        if self.chance(0.2):
            first = (
                f"{self.sentence()[:-1]} in {self.pick(self.number(), self.pick(self.surnames))}."
            )
        return [first, self.sentence()]

    def items_in_line(self) -> Paragraph:
        frame = self.pick("{}.", "{}.", "{})", "({})")
        labels = self.pick("1234", "1234", "abcd")
        frame = f"{self.pick('Step', 'Rule', 'Tip', 'Note')} {{}}." if self.chance(0.1) else frame
        first, *rest = (f"{frame.format(label)} {self.pick(self.short).text} " for label in labels)
        return [f"{self.sentence()[:-1]}: {first}" if self.chance(0.3) else first, *rest]
