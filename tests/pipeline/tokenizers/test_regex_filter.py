import itertools
import random
import re

import pytest

from spacy_hmm.pipeline.tokenizers.patterns import pattern_of
from spacy_hmm.pipeline.tokenizers.regex_automaton import prepare
from spacy_hmm.pipeline.tokenizers.regex_filter import FilteredRegex

STRINGS = ["".join(s) for n in range(4) for s in itertools.product("aB1.\n", repeat=n)]
ATOMS = ["a", "b", "B", "1", r"\.", ".", "[^a]", "[a-c1]", r"[^\W\d]", r"\s", r"\D"]
ANCHORS = ["^", "$", r"\b", r"\A", r"\Z"]
GROUPS = ["({})", "(?:{})?", "(?:{})*", "(?:{})+?", "(?:{}){{2}}", "(?={})", "(?!{})", "(?i:{})"]


def random_pattern(rng, depth=2):
    def item():
        kind = rng.random()
        if kind < 0.15:
            return rng.choice(ANCHORS)
        if kind < 0.3:
            return f"(?<{rng.choice('=!')}{''.join(rng.choices(ATOMS, k=rng.randint(1, 2)))})"
        if kind < 0.6 and depth:
            return rng.choice(GROUPS).format(random_pattern(rng, depth - 1))
        return rng.choice(ATOMS)

    lengths = rng.choices([1, 2, 3], k=rng.randint(1, 2))
    return "|".join("".join(item() for _ in range(n)) for n in lengths)


def span(match):
    return match and match.span()


@pytest.mark.parametrize("backward", [False, True])
def test_it_finds_what_re_finds(backward):
    rng = random.Random(0)
    odd = [r"(a)\1", r"(a)?(?(1)B|1)$", "(?m)^a$", "(?i)b$", r"(?a)\w$", "(?s).$", ""]
    for pattern in [*odd, *(random_pattern(rng) for _ in range(250))]:
        for method in (re.compile(pattern).search, re.compile(pattern).match):
            for given in (method, pattern_of(method)):
                filtered = FilteredRegex(given, backward)
                wrong = [s for s in STRINGS if span(filtered(s)) != span(method(s))]
                assert wrong == [], pattern


@pytest.mark.parametrize(
    ("pattern", "backward", "possible", "ruled_out"),
    [
        (r"^\(|^US\$", False, "US$5", "a(US$"),
        (r"\.\.+$|'s$", True, "so...", "it's."),
        (r"(?<=\d)(?=pm\b)", False, "9pm", "rpm9"),
    ],
)
def test_the_automaton_rules_strings_out(pattern, backward, possible, ruled_out):
    _, automaton = prepare(re.compile(pattern).search, backward)

    def accepts(string):
        characters = reversed(string) if backward else string
        states = itertools.accumulate(characters, automaton.step, initial=automaton.start)
        return any(map(automaton.accepts, states))

    assert accepts(possible) and not accepts(ruled_out)


def test_an_expression_of_too_many_states_is_left_to_re():
    search = re.compile("a" + "[ab]" * 14 + "c").search
    filtered, rng = FilteredRegex(search), random.Random(0)
    strings = ["".join(rng.choices("ab", k=60)) + "c" for _ in range(200)]
    assert [span(filtered(s)) for s in strings] == [span(search(s)) for s in strings]
