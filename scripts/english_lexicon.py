"""The lexicon of the bundled English lemmatizer: WordNet's words, inflected, and a text's words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

Entry = tuple[str, str, str]  # a form, its lemma and its UPOS

PARTS_OF_SPEECH = {"noun": "NOUN", "verb": "VERB", "adj": "ADJ", "adv": "ADV"}
LEAST_COUNT = 3  # for a word of the text to be more than a slip
COMMON_COUNT = 30
RARER = 5  # an acronym is left out if it is this many times rarer than the word in lower case

WORD = re.compile(r"(?<![\w'’-])[^\W\d_]+(?![\w-])")
INFINITIVE = re.compile(r"\bto [a-z]+")
IN_SENTENCE = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]+\b(?! [A-Z]{2})")
DRAWN_OUT = re.compile(r"([a-z]+?)([a-z])\2{2,}([a-z]*)")
LOOKS_INFLECTED = re.compile(r".*(?:[^s]s|ed|ing|er|est|children|...men)")
LAST_CONSONANT = re.compile(r"(?:.*[^aeiou]|.*qu)?[aeiou][^aeiouwxy]")


def wordnet_words(folder: Path) -> Iterator[tuple[str, str]]:
    """Yield each word of one piece with its UPOS. The name of an individual is a PROPN."""
    for name, pos in PARTS_OF_SPEECH.items():
        for line in (folder / f"data.{name}").read_text("utf-8").splitlines():
            if line[:8].isdigit():
                fields = line.partition("|")[0].split()
                words = (w.partition("(")[0] for w in fields[4 : 4 + 2 * int(fields[3], 16) : 2])
                for word in filter(str.isalpha, words):
                    yield word, "PROPN" if "@i" in fields and word.istitle() else pos


def wordnet_exceptions(folder: Path) -> Iterator[Entry]:
    for name, pos in PARTS_OF_SPEECH.items():
        for line in (folder / f"{name}.exc").read_text("utf-8").splitlines():
            form, *lemmas = line.split()
            yield from ((form, lemma, pos) for lemma in lemmas if (form + lemma).isalpha())


def n_syllables(word: str) -> int:
    return len(re.findall("[aeiouy]+", word.removesuffix("e")))


def with_s(word: str) -> list[str]:
    if re.search("[^aeiou]y$", word) and word.islower():
        return [f"{word[:-1]}ies"]
    if word.endswith("sis"):
        return [f"{word[:-2]}es"]
    if word.endswith(("s", "x", "z", "sh")):
        return [f"{word}es"]
    if word.endswith("man"):
        return [f"{word}s", f"{word[:-2]}en"]
    return [f"{word}s", f"{word}es"] if word.endswith(("i", "o", "ch")) else [f"{word}s"]


def with_ending(word: str, ending: str) -> list[str]:
    """The ways to add "ed", "ing", "er" or "est". Where the stress would decide, both."""
    if ending == "ing" and word.endswith("e"):
        if word.endswith("ie"):
            return [f"{word[:-2]}ying"]
        return [f"{word}ing"] if word[-2:-1] in "eoy" else [f"{word[:-1]}ing", f"{word}ing"]
    if word.endswith("e"):
        return [word[:-1] + ending]
    if re.search("[^aeiou]y$", word) and ending != "ing":
        return [f"{word[:-1]}i{ending}"]
    if LAST_CONSONANT.fullmatch(word):
        doubled = word + ("k" if word.endswith("c") else word[-1]) + ending
        return [doubled] if n_syllables(word) == 1 else [doubled, word + ending]
    return [word + ending]


def regular_forms(word: str, pos: str, has_own_past: bool) -> list[str]:
    """A form that nobody writes does no harm, unless it is another word, as "singed" is."""
    if pos == "NOUN" and len(word) > 2 and word[1:].islower():
        return with_s(word)
    if pos == "VERB":
        past = [] if has_own_past else with_ending(word, "ed")
        return [*with_s(word), *with_ending(word, "ing"), *past]
    if pos == "ADJ" and word.islower() and n_syllables(word) <= 2:
        return [] if word.endswith(("ed", "ing", "ic", "al", "s", "ish")) else comparisons(word)
    return []


def comparisons(word: str) -> list[str]:
    return [*with_ending(word, "er"), *with_ending(word, "est")]


def inflected(words: set[tuple[str, str]], irregular: set[Entry], counts: Counter) -> set[Entry]:
    """Each inflected form, with its commonest lemma where it could be of several."""
    past = {lemma for form, lemma, pos in irregular if not form.endswith(("ing", "s", "ed"))}
    lemmas = defaultdict(set)
    for form, lemma, pos in irregular:
        is_on_its_own = pos == "NOUN" and counts[form] > COMMON_COUNT * (counts[lemma] + 1)
        if (lemma, pos) in words:  # few know that "capita" is of "caput"
            lemmas[form, pos].add(form if is_on_its_own else lemma)
    for word, pos in words:
        # "Stairs" is a plural already, but "lens" is not.
        is_doubtful = re.search("[^aiosu]s$", word)
        for form in regular_forms(word, pos, word in past):
            if counts[form] or not is_doubtful:
                lemmas[form, pos].add(word)
    for word, pos in words:  # "burned" beside "burnt"
        for form in with_ending(word, "ed") if pos == "VERB" and word in past else ():
            if counts[form] and (form, pos) not in words:
                lemmas[form, pos] = lemmas[form, pos] or {word}

    def commonness(lemma: str, pos: str) -> tuple[int, int, int, str]:
        """An infinitive shows that a word is a verb. A tie goes to "-ie", and not to "-y"."""
        return counts[f"to {lemma}"] if pos == "VERB" else 0, counts[lemma], len(lemma), lemma

    return {
        (form, max(rivals, key=lambda lemma: commonness(lemma, pos)), pos)
        for (form, pos), rivals in lemmas.items()
    }


def pet_names(counts: Counter, listed: set[str]) -> Iterator[Entry]:
    """Any short word may take "-ie", so a new plural such as "besties" is not of "besty"."""
    for word, count in counts.items():
        if count >= COMMON_COUNT and word.islower() and word.isalpha() and len(word) <= 5:
            for lemma in with_ending(word, "ie"):
                if f"{lemma}s" not in listed:
                    yield f"{lemma}s", lemma, "NOUN"


def respellings(counts: Counter, entries: set[Entry]) -> Iterator[Entry]:
    """The text's words that are spelt as they are spoken, such as "sooo" and "walkin"."""
    listed = {form for form, _, _ in entries}
    for form, lemma, pos in entries:
        if pos == "VERB" and form.endswith("ing") and counts[form[:-1]] and form[:-1] not in listed:
            yield form[:-1], lemma, pos
    for word in counts:
        if (match := DRAWN_OUT.fullmatch(word.lower())) and match[0] not in listed:
            start, letter, end = match.groups()
            lemma = max(start + letter + end, start + letter * 2 + end, key=counts.__getitem__)
            if counts[lemma] >= COMMON_COUNT and len(lemma) > 1 and lemma in listed:
                yield from ((start + letter * n + end, lemma, "") for n in range(3, 9))


def english_entries(wordnet: Path, texts: Iterable[Path]) -> list[Entry]:
    """Return the entries, from a folder of WordNet's data files and from files of raw text."""
    counts, capitalised = Counter(), Counter()
    for path in texts:
        text = path.read_text("utf-8")
        counts.update(WORD.findall(text) + INFINITIVE.findall(text))
        capitalised.update(IN_SENTENCE.findall(text))

    def is_acronym(word: str) -> bool:
        """So "AIDS" is one. "CAT" is more likely to be a cat in a headline."""
        return RARER * (capitalised[word] + 1) > counts[word.lower()]

    def is_usual(word: str, pos: str) -> bool:
        """A "Badger" is from Wisconsin, but one that opens a sentence is most likely an animal."""
        if word.isupper():
            return is_acronym(word)
        if word.islower():  # "drosophila" is nearly always "Drosophila"
            is_name = (word.title(), pos) in every and pos == "NOUN"
            return not is_name or capitalised[word.title()] < RARER * (counts[word] + 1)
        is_rivalled = word.istitle() and (word.lower(), pos) in every
        return not is_rivalled or capitalised[word] > counts[word.lower()]

    every = set(wordnet_words(wordnet))
    words = {(word, pos) for word, pos in every if is_usual(word, pos)}
    irregular = set(wordnet_exceptions(wordnet))
    listed = {word for word, _ in words} | {
        entry[0] for entry in inflected(words, irregular, counts)
    }
    for word, count in counts.items():
        is_new = word.isalpha() and word.islower() and word not in listed
        is_respelt = DRAWN_OUT.fullmatch(word) or (word.endswith("in") and f"{word}g" in listed)
        if is_new and not is_respelt and not LOOKS_INFLECTED.fullmatch(word):
            is_noun = len(word) > 3 and counts[f"{word}s"] > 0 and f"{word}s" not in listed
            if count >= LEAST_COUNT or is_noun:
                words.add((word, "NOUN" if is_noun else ""))
    for word, count in capitalised.items():
        if word.isupper() and count > 1 and is_acronym(word):
            words.add((word, "NOUN"))
        # Only a name that looks like a plural is at risk.
        is_unlisted = word not in listed and word.lower() not in listed
        if word.istitle() and word.endswith("s") and is_unlisted and counts[word[:-1]] < count:
            words.add((word, "PROPN"))
    entries = {(word, word, pos) for word, pos in words} | inflected(words, irregular, counts)
    forms = {form.lower() for form, _, _ in entries}
    return sorted(entries.union(pet_names(counts, forms), respellings(counts, entries)))
