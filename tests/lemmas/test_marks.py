import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_hmm.lemmas.marks import Marks, find_marks

# Each is a corpus of "word lemma expected", with a bar between one and the next.
CORPORA = {
    "punctuation": ". $. .|, $, ,|? $? ?|$ $$ $|US$ US$ US$",
    "compounds": "kotimaat koti#maa kotimaa|työajat työ#aika työaika|EU-maat EU#maa EU-maa|"
    "talon talo talo|#talot #talo #talo|C# C# C#",
    "particles": "afgelast af_last aflast|belt op_bellen opbellen|uitging uit_gaan uitgaan|"
    "my_name my_name my_name|_ _ _",
    "abbreviations": "NB nota_bene nota bene|f.eks. for_eksempel for eksempel|ds do_spraw do spraw",
    "endings": "집은 집+은 집|책을 책+을 책|먹었다 먹+었+다 먹|+ + +|C++ C++ C++|"
    "잡았다 잡+었+다 잡|종교개혁을 종교+개혁+을 종교개혁|불평등은 불+평등+은 불평등|간 가+ㄴ 가",
    "homonyms": "stál stát-1 stát|an an(II) an|est sum1 sum|MP3s MP3 MP3|m² m2 m2|two 2 2",
    "none": "etc etc. etc.|ie i.e. i.e.|eg e.g. e.g.|a_b a_b a_b|c_d c_d c_d|gh g_h g_h|"
    "2.5 2,5 2,5|3.5 3,5 3,5|4.5 4,5 4,5",
}


@pytest.mark.parametrize("name", CORPORA)
def test_marks_are_found_and_real_signs_are_kept(name):
    rows = [row.split(" ", 2) for row in CORPORA[name].split("|")]
    marks = find_marks([(word, lemma) for word, lemma, _ in rows])
    assert Marks.from_payload(marks.to_payload()) == marks
    assert [[word, lemma, marks.strip(word, lemma)] for word, lemma, _ in rows] == rows


@given(*[st.text("a#_+1-", min_size=1)] * 2)
def test_no_lemma_is_left_empty(word, lemma):
    assert Marks("#", "_", "+", True).strip(word, lemma)
