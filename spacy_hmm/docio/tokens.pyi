from collections.abc import Iterable

import numpy as np
from spacy.tokens import Doc

ALL_ATTRS: list[int]
in_place: bool

def read_all(docs: Iterable[Doc]) -> tuple[np.ndarray, np.ndarray]: ...
def has_expected_layout(doc: Doc) -> bool: ...
