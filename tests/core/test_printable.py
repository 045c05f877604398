import json
import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from spacy_hmm.core.printable import printable


@given(st.text(st.sampled_from('\0\t\n\r\x1b\x7f\x9b\u202e\u2028\udc9b"\\aé字')))
def test_no_control_character_is_left_and_json_means_the_same(text):
    assert not {unicodedata.category(c) for c in printable(text)} & {"Cc", "Cf", "Cs", "Zl"}
    assert json.loads(printable(json.dumps(text, ensure_ascii=False))) == text


def test_ordinary_text_is_unchanged():
    text = "Čaj 字 10\xa0000 می\u200cخواهم 👩\u200d🔬\n"
    assert printable(text, keep="\n") == text
