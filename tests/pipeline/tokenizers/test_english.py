"""The bundled English tokenizer, on text as people type it."""

import pickle

import pytest
import spacy
from spacy.tokens import Doc

from spacy_hmm.formats import Corpus, to_conllu
from spacy_hmm.pipeline.bundled_models import bundled_path
from spacy_hmm.pipeline.tokenizers.rule_based import Tokenizer

# In each chunk, "|" stands where it is to be cut.
CUTS = {
    "capitals": "HE|'D ARE|N'T CA|N'T|, SHOULD|N'T|'VE That|'LL LET|'S DID|NT GON|NA y'|all Y'|ALL",
    "capitals and a stop": "CA|N'T|. ANN|’S|. I|'M|.|\" HE|´D|. WE|'RE|.",
    "any host": "Ines|'ll|, bus|'d kids|'re Lee|'d|'ve 747|'ll in|-|laws|'ve Inc.|'ll",
    "apostrophes": "ca|n´t Wo|n`t she|ʼd|ʼve they|′re I|‘m Omar|´s IS|NʼT boys|ʼ (|you|`ll|)",
    "no contraction": "ID Id shell whys O'Dell ma'am Hawaiʼi OK'd rock'n'roll 1980's ne'er Qur'an",
    "dashes": "1914|–|18 it|'s|—|no U.S.|—|and 5|%|—|“|so|” so|--|\"|no why|?|—|Ed|'ll no|!|--|or",
    "brackets": 'town|(|1066|) (|re|)|use a|[|i|] hot|;|tea 3|;|four no|,|"|he said|:|"|go',
    "footnotes": 'war|.|[|2|]|[|b|] Inc.|[|9|] end|.|"|[|4|] '
    "rats|.|⁵,⁶ rats|.|‡ lung|.|12,13 (|2001|)|.|7 cells|³",
    "run together": "slow|.|Staff 1999|.|Prices NHS|.|They Oslo|.|We "
    "why|?|Nobody ok|!|thanks bad|.|I|'m (|sic|)|.|Next is|n't|.|It",
    "names": "VB.NET Math.Floor java.util.List Notes.TXT notes.txt v2.1.0 "
    "km² P!nk A.B.Smith lib.so.6 img(2).png",
    "addresses": "Jo.Ames@example.org example.org/a;b(c)d?Q=1 "
    "[|map|]|(|https://example.org/a(b)c|) example.org|—|a",
    "dates": "2020-1-5 3-5-2020 04-Jul-1999 2020-01-05T10:00:00Z 1/5/2020|. 5.1.2020 1990|-|1995",
    "money": "HK$|40 ৳|90 50|¢ $|5|-|$|9 USD|12 12|EUR Rs|80 ~|£|3 Ke$ha AMD64",
    "marks": "cafe\u0301|. Zoe\u0308|'ll ❤\ufe0f|yes",
    "emoticons": "tl;dr ;-) fun|:) (-: ok|;)",
}


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer(spacy.blank("en").vocab).from_disk(bundled_path("en", "tokenizer"))


@pytest.mark.parametrize("kind", CUTS)
def test_where_it_cuts(tokenizer, kind):
    wanted = CUTS[kind].split()
    found = ["|".join(t.text for t in tokenizer(chunk.replace("|", ""))) for chunk in wanted]
    assert found == wanted


def test_the_pieces_have_the_usual_norms(tokenizer):
    doc = tokenizer("WON'T, Ines'll can´t They’Re Omar`s so—shan't")
    assert (
        " ".join(t.norm_ for t in doc)
        == "will not , ines will can not they are omar 's so - shall not"
    )


def test_breaks_are_pickled_and_explained(tokenizer):
    explained = pickle.loads(pickle.dumps(tokenizer)).explain("(hot;tea")
    assert explained == [("PREFIX", "("), ("BREAK", "hot"), ("BREAK", ";"), ("BREAK", "tea")]


def test_conllu_has_range_lines_and_reads_back(tokenizer, tmp_path):
    text = "I don't, CANNOT 'go' at 5pm to the boys' den; Lee'd've gone."
    doc = tokenizer(text)
    tags = ["POS" if doc[t.i - 1].text == "boys" else "NN" for t in doc]
    doc = Doc(doc.vocab, [t.text for t in doc], [bool(t.whitespace_) for t in doc], tags=tags)
    (path := tmp_path / "out.conllu").write_text(to_conllu(doc), "utf-8")
    (sentence,) = Corpus(path)
    assert [token.text for token in sentence.multiwords] == ["don't", "CANNOT", "boys'", "Lee'd've"]
    assert (sentence.text, sentence.words) == (text, [token.text for token in doc])
