"""What the scripts that fit the bundled sentence boundaries share."""

from itertools import accumulate

import numpy as np

from spacy_hmm.core.storage import pack_record
from spacy_hmm.hmm.search.boundary_model import BoundaryModel
from spacy_hmm.hmm.search.boundary_weights import conventions
from spacy_hmm.pipeline.bundled_models import bundled_path
from spacy_hmm.pipeline.migrations import FORMATS
from spacy_hmm.pipeline.models.boundaries import fit_weights


def with_conventions(nlp):
    """Return a bundled pipeline's HMM without the weights of an earlier build, and its spelling."""
    model = nlp.get_pipe("hmm_tagger").trained
    return model.hmm.with_boundary_model(BoundaryModel(conventions())), model.spelling


def marked(nlp, sentences):
    """A Doc of made-up sentences, or None if the tokenizer leaves two of them joined.

    Few of them lack a stop. Where none does, the gaps after words and commas are left unmarked,
    or they would teach that no sentence ever ends there.
    """
    doc = nlp.make_doc("".join(sentences))
    is_start = np.isin(doc.to_array("IDX"), list(accumulate(map(len, sentences[:-1]), initial=0)))
    if is_start.sum() < len(sentences):
        return None
    is_open = np.array(
        [token.text[-1].isalnum() or token.text in ",，" for token in doc[:-1]], bool
    )
    inner = np.where(is_open & ~(is_open & is_start[1:]).any(), 0, -1)
    return doc.from_array("SENT_START", np.where(is_start, 1, [1, *inner]).astype(np.uint64))


def fit_and_save(lang, gaps, c1, c2):
    weights, path = fit_weights(gaps, conventions(), c1, c2), bundled_path(lang, "boundaries")
    FORMATS["boundaries"].write(path, pack_record(weights, compress=True))
    print(f"{path}: {len(weights.keys):,} weights, {path.stat().st_size:,} bytes")
