from spacy.tokens import Doc

in_place: bool

def has_expected_layout(doc: Doc) -> bool: ...
