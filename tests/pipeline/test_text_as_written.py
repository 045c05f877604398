"""What taggers make of spaces, line breaks, quotes, Title Case, emoji and invisible tokens."""

import textwrap

import pytest
import spacy
from spacy.tokens import Doc
from tagging import ROOT, examples, tagged, tags, trained

from spacy_hmm.docio import tokens
from spacy_hmm.docio.batch import Batch
from spacy_hmm.formats import read_annotations

JOINED, SPACED, WRAPPED, NEW_LINE = range(4)
QUOTED = ['"/OPEN go/V "/CLOSE', 'say/V "/OPEN go/V "/CLOSE', '"/OPEN say/V "/CLOSE go/V'] * 3


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger", config={"sentences": True})
    return nlp


def sentences(doc):
    return [sentence.text.strip() for sentence in doc.sents]


@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.parametrize(
    ("text", "spacing"),
    [
        ("a, b  c", [JOINED, SPACED, SPACED]),
        ("a\nb", [NEW_LINE]),
        ("a" * 60 + "\nb", [WRAPPED]),
        ("a" * 30 + "\n" + "b" * 70, [WRAPPED]),
        ("a" * 30 + "\nb " + "c" * 70, [NEW_LINE, SPACED]),
        ("a" * 300 + "\nb", [NEW_LINE]),
        ("(((a)))", [SPACED] * 6),  # text without spaces does not tell where they belong
    ],
)
def test_spacing_is_read(nlp, monkeypatch, in_place, text, spacing):
    monkeypatch.setattr(tokens, "in_place", in_place)
    doc = nlp.make_doc(text)
    assert Batch([doc]).spacing[1 : len(spacing) + 1].tolist() == spacing
    assert Batch([doc], verbatim=True).spacing is None


@pytest.mark.parametrize(
    "expected",
    [
        ["She left in May.", '"We were sad," he said.', '"It is over."', "Nobody argued."],
        ["She left in May.", "“We were sad,” he said.", "“It is over.”", "Nobody argued."],
        ["It works (we checked.)", "You can try it!!!", "Is it free?"],
        ['"Is it over?" he asked.', "Dr. Smith of the U.S. Army said no."],
        ["He wrote to the Vol. Fire Department, etc. and left."],
    ],
)
def test_punctuation_stays_with_its_sentence(nlp, expected):
    assert sentences(nlp(" ".join(expected))) == expected


def test_a_stop_that_the_corpus_joins_to_a_word_ends_no_sentence():
    corpus = ["Prof./T Lee/N sings/V ./P", "Lee/N sings/V ./P", "Kim/N sees/V Lee/N ./P"]
    nlp, _ = trained(corpus * 3, sentences=True)
    words = ["Kim", "sees", "Prof", ".", "Lee", "sings", "."]
    assert len(sentences(nlp(Doc(nlp.vocab, words)))) == 1
    words[2] = "Pam"
    assert len(sentences(nlp(Doc(nlp.vocab, words)))) == 2


@pytest.mark.parametrize(
    "lines",
    [
        ["Shopping list", "Two large eggs", "A pint of milk", "Some bread"],
        ["Storm Closes Schools as Rivers Keep Rising", "Water covered the roads on Monday."],
    ],
)
def test_a_line_that_was_meant_to_end_ends_its_sentence(nlp, lines):
    assert sentences(nlp("\n".join(lines))) == lines


@pytest.mark.parametrize("width", range(30, 90, 7))
def test_wrapping_changes_nothing(nlp, width):
    text = (
        "On Monday the mayor of New York told Anna Berg that I had left for Paris with John. "
        "She was glad to hear that the Federal Reserve Board and Congress had agreed in March."
    )
    plain, wrapped = nlp(text), nlp(textwrap.fill(text, width))
    found = [(token.tag_, token.is_sent_start) for token in wrapped if not token.is_space]
    assert found == [(token.tag_, token.is_sent_start) for token in plain]


def test_a_language_without_spaces_has_sentences():
    nlp, _ = trained(["我/P 来/V 。/S", "他/P 去/V 。/S", "他/P 来/V 。/S"] * 3, sentences=True)
    doc = nlp(Doc(nlp.vocab, list("我去。他来。我来。"), [False] * 9))
    assert sentences(doc) == ["我去。", "他来。", "我来。"]


@pytest.mark.parametrize("factory", ["hmm_tagger", "crf_tagger"])
@pytest.mark.parametrize("pair", ['""', "“”", "«»", "„“"])
def test_a_quote_has_its_side_though_the_corpus_had_no_spaces(factory, pair):
    nlp = spacy.blank("xx")
    nlp.add_pipe(factory).initialize(examples([tagged(nlp.vocab, line) for line in QUOTED]))
    words = ["go", pair[1], "say", pair[0], "go"]
    doc = nlp(Doc(nlp.vocab, words, [False, True, True, False, False]))
    assert tags(doc) == ["V", "CLOSE", "V", "OPEN", "V"]


def test_quotes_are_paired_where_spaces_are_unknown(nlp):
    words = ["They", "call", "it", "a", "day", ".", '"', "We", "left", ".", '"']
    assert [token.tag_ for token in nlp(Doc(nlp.vocab, words)) if token.is_quote] == ["``", "''"]


def test_a_quote_that_never_closes_does_not_turn_the_rest(nlp):
    said = ["He", "said", ":", '"', "We", "left", ".", '"', "They", "stayed", "."]
    doc = nlp(Doc(nlp.vocab, [*said[:7], *said * 6]))
    assert [token.tag_ for token in doc if token.is_quote] == ["``", *["``", "''"] * 6]


def test_a_stray_tag_is_not_taken_for_the_side_of_a_quote():
    nlp, _ = trained([*['"/Q go/V "/Q', 'go/V "/Q'] * 20, '"/V go/V'])
    assert tags(nlp('go "go" go')) == ["V", "Q", "V", "Q", "V"]


def test_a_headline_is_tagged_as_if_it_had_no_case(nlp):
    headline = "Prices Fall as Banks Cut Interest Rates"
    assert tags(nlp(headline)) == tags(nlp(headline.lower()))
    assert tags(nlp(f"{headline}\nThe news came late."))[:7] == tags(nlp(headline))
    assert tags(nlp("I saw the Federal Reserve Board"))[3:] == ["NNP"] * 3


def test_an_emoji_is_tagged_as_a_smiley(nlp):
    for emoji in ("😀", "🎉", "☕", "🇫🇷"):
        words = ["She", emoji, "it", "and", "we", "do", "too", emoji]
        smileys = [":)" if word == emoji else word for word in words]
        assert tags(nlp(Doc(nlp.vocab, words))) == tags(nlp(Doc(nlp.vocab, smileys)))
    other, _ = trained(["a/N/NOUN runs/V/VERB", "a/N/NOUN %/S/SYM", "b/N/NOUN runs/V/VERB"] * 30)
    assert tags(other("b 😀")) == ["N", "S"]


@pytest.mark.parametrize("invisible", ["\u200b", "\ufeff", "\u200e\u200f", "\u00ad", "\u200d"])
def test_a_token_that_shows_nothing_is_passed_over(nlp, invisible):
    doc = nlp(f"{invisible} They will {invisible} book it. {invisible} We can.")
    plain = nlp("They will book it. We can.")
    assert [token.tag_ for token in doc if token.text != invisible] == tags(plain)
    assert len(sentences(doc)) == 2
    assert "SPACE" not in read_annotations([doc], [("", 1)])[0].layers["pos"]


def test_a_model_of_0_1_reads_none_of_this():
    nlp = spacy.load(ROOT / "tests" / "saved" / "pipelines-0.1.2" / "hmm")
    tagger, doc = nlp.get_pipe("hmm_tagger"), nlp.make_doc('He said."Go\nHome \u200b now."')
    words = Doc(nlp.vocab, [token.text for token in doc if not token.is_space])
    is_word = [not token.is_space for token in doc]
    assert (tagger.marginals(doc)[is_word] == tagger.marginals(words)).all()
