import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_hmm.core.spelling import compose

# Marks of several classes, and letters that decompose into marks or compose with each other.
LETTERS = "ae\u0301\u0323\u0315\u0345\u0f73\u0344\uff9e\u304b\u1100\u1161ﬁǻ"


@pytest.mark.parametrize("form", ["NFC", "NFKC"])
@given(st.text(LETTERS, min_size=201, max_size=300))
def test_a_long_word_is_composed_as_unicode_says(form, word):
    assert compose(word, form) == unicodedata.normalize(form, word)
