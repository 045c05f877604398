import pytest
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_hmm.pipeline.taggers.scoring import score_tags

XPOS, UPOS = ["DT", "NN", "VBZ", "RB"], ["DET", "NOUN", "VERB", "ADV"]
WRONG_XPOS, WRONG_UPOS = ["DT", "NNS", "VBP", "JJ"], ["DET", "NOUN", "VERB", "ADJ"]


@pytest.mark.parametrize(
    ("predicted", "gold", "accuracy"),
    [
        (WRONG_XPOS, XPOS, 0.25),
        (WRONG_XPOS, UPOS, 0.75),
        (WRONG_UPOS, XPOS, 0.75),
        (WRONG_UPOS, UPOS, 0.75),
        (WRONG_XPOS, None, None),
    ],
)
def test_tags_are_compared_with_tags_of_their_own_kind(predicted, gold, accuracy):
    vocab, words = Vocab(), ["The", "dog", "runs", "fast"]
    example = Example(
        Doc(vocab, words, tags=predicted, pos=WRONG_UPOS), Doc(vocab, words, tags=gold, pos=UPOS)
    )
    assert score_tags([example])["tag_acc"] == accuracy
