import pytest

from spacy_hmm.formats import Corpus


@pytest.fixture
def corpus_of(tmp_path):
    """Makes a Corpus of some text, with reading options."""

    def make(content, **options):
        path = tmp_path / "corpus.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Corpus(path, **options)

    return make
