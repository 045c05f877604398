"""`token._.words`, and the `tag_confidence`, `ent_confidence` and `chunk_confidence` under `._`.

Each value lies in `doc.user_data`, where spaCy keeps any extension's, so it survives DocBin and
`n_process`. Beside it lies a stamp, such as the tag that a confidence was given for. The value
holds only while its token or span still has that stamp.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from spacy.tokens import Doc, Span, Token

from .chunks import stored_chunks
from .sentence import Word

Place = tuple[int, int | None]  # a token's first character and None, or a span's two ends


class Extension:
    """One of our attributes under `._`. A subclass says how a token or span is stamped.

    Args:
        owner: `Token` or `Span`.
        name: The attribute's name.
        stamp_name: The name under which the stamps are stored. Saved Docs hold both names.
    """

    def __init__(self, owner: Any, name: str, stamp_name: str) -> None:
        self.owner, self.name, self._stamp_name = owner, name, stamp_name

    def locate(self, item: Any) -> tuple[Place, int]:
        """Where a token or span is, and the stamp that it has now."""
        raise NotImplementedError

    def items(self, doc: Doc) -> Iterable[Any]:
        """The tokens or spans that may have a value."""
        return doc if self.owner is Token else doc.ents

    def register(self) -> None:
        """Tell spaCy of the attribute, unless the program has one of that name."""
        if not self.owner.has_extension(self.name):
            self.owner.set_extension(self.name, getter=self.get, setter=self.set)

    def get(self, item: Any) -> Any:
        """The value of a token or span, or None if it has none that holds."""
        (start, end), stamp = self.locate(item)
        data = item.doc.user_data
        holds = data.get(("._.", self._stamp_name, start, end), stamp) == stamp
        return data.get(("._.", self.name, start, end)) if holds else None

    def set(self, item: Any, value: Any) -> None:
        """Give a token or span a value."""
        self.record(item.doc, [(*self.locate(item), value)])

    def record(self, doc: Doc, found: Iterable[tuple[Place, int, Any]]) -> None:
        """Store each (place, stamp, value)."""
        self.register()  # a component that was unpickled has not done so
        data: Any = doc.user_data
        name, stamp_name = self.name, self._stamp_name
        for (start, end), stamp, value in found:
            data["._.", name, start, end], data["._.", stamp_name, start, end] = value, stamp

    def places(self, doc: Doc) -> list[Place]:
        """Where values are stored, whether or not they hold."""
        prefix = "._.", self._stamp_name
        keys: Any = doc.user_data
        return [key[2:] for key in keys if isinstance(key, tuple) and key[:2] == prefix]

    def forget(self, doc: Doc) -> None:
        """Remove every value."""
        data: Any = doc.user_data
        for place in self.places(doc) if data else ():
            del data[("._.", self._stamp_name, *place)]
            data.pop(("._.", self.name, *place), None)

    def drop_lapsed(self, doc: Doc) -> bool:
        """Remove the values that no longer hold, and return whether any are left."""
        if not self.places(doc):
            return False
        items = self.items(doc)
        held = [(*self.locate(i), value) for i in items if (value := self.get(i)) not in (None, ())]
        self.forget(doc)
        self.record(doc, held)
        return bool(held)


class _TagConfidence(Extension):
    def locate(self, token: Token) -> tuple[Place, int]:
        return (token.idx, None), token.tag


class _EntityConfidence(Extension):
    def locate(self, span: Span) -> tuple[Place, int]:
        # A slice such as `doc[2:4]` has no label, so it goes by the entity that lies there.
        return (span.start_char, span.end_char), span.label or (span[0].ent_type if span else 0)


class _ChunkConfidence(Extension):
    def locate(self, span: Span) -> tuple[Place, int]:
        return (span.start_char, span.end_char), 0  # chunks are all of one type

    def items(self, doc: Doc) -> Iterable[Span]:
        return [doc[start:end] for start, end in stored_chunks(doc) or ()]


class _Words(Extension):
    """The words of a contraction. They lapse if the token is merged or split."""

    def locate(self, token: Token) -> tuple[Place, int]:
        return (token.idx, None), token.orth

    def get(self, token: Token) -> tuple[Word, ...]:
        return tuple(map(Word._make, super().get(token) or ()))

    def set(self, token: Token, words: Iterable[str | Sequence[str]]) -> None:
        given = tuple(Word(word) if isinstance(word, str) else Word(*word) for word in words)
        if isinstance(words, str) or len(given) == 1 or not all(word.text for word in given):
            raise ValueError(
                f"A token's words are a list of two or more, or of none; got {words!r}."
            )
        super().set(token, given)


TAG_CONFIDENCE = _TagConfidence(Token, "tag_confidence", "tag_confidence_label")
ENT_CONFIDENCE = _EntityConfidence(Span, "ent_confidence", "ent_confidence_label")
CHUNK_CONFIDENCE = _ChunkConfidence(Span, "chunk_confidence", "chunk_confidence_label")
WORDS = _Words(Token, "words", "words_orth")
EXTENSIONS = TAG_CONFIDENCE, ENT_CONFIDENCE, CHUNK_CONFIDENCE, WORDS


def register_extensions() -> None:
    """Take the names. Importing must not, since every spaCy program imports this package."""
    for extension in EXTENSIONS:
        extension.register()
