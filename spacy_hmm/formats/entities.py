"""Entity labels in any of the usual schemes (IOB1, IOB2, BILUO, BIOES, BMES)."""

import re
from collections.abc import Iterable, Sequence

MISSING = ("", "_", "-")

_LABEL = re.compile(r"O|[BILUESM]-[^-].*", re.IGNORECASE)


def look_like_entities(labels: Iterable[str]) -> bool:
    """Whether most are entity labels: a few typos must not turn the rest into tags."""
    given = [label for label in labels if label not in MISSING]
    if "O" in given and set(given) <= {"B", "I", "O"}:  # entities of one unnamed type
        return True
    matches = [label for label in given if _LABEL.fullmatch(label)]
    # Positional tags such as "n-s---mn-" can have the shape too, but have no "O" or "B-" with them.
    return 2 * len(matches) > len(given) and any(label[0] in "OoBIU" for label in matches)


def is_label(label: str) -> bool:
    return label in MISSING or _LABEL.fullmatch(label) is not None


def to_iob2(labels: Sequence[str]) -> list[str]:
    """The same entities, each starting at a "B-". An unannotated word has ""."""
    converted = []
    open_type = None
    for label in labels:
        prefix, kind = label[:1].upper(), label[2:]
        if not kind:
            converted.append("O" if prefix == "O" else "")
        elif prefix in "IMLE" and kind == open_type:
            converted.append(f"I-{kind}")
        else:
            converted.append(f"B-{kind}")
        open_type = kind if prefix in "BIM" else None
    return converted


def spread(label: str, n_words: int) -> list[str]:
    """The labels of the words of a token that has this label."""
    if label[1:2] != "-":
        return [label] * n_words
    first = "B" if label[0] in "BUS" else "I"
    return [first + label[1:]] + ["I" + label[1:]] * (n_words - 1)


def spans(labels: Sequence[str]) -> list[tuple[int, int, str]]:
    """The (start, end, type) of each entity among IOB2 labels."""
    found: list[tuple[int, int, str]] = []
    for i, label in enumerate(labels):
        if label.startswith("I-") and found and found[-1][1:] == (i, label[2:]):
            found[-1] = (found[-1][0], i + 1, label[2:])
        elif label[2:]:
            found.append((i, i + 1, label[2:]))
    return found
