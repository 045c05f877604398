"""Text from a corpus, a model or a file name, made safe to show on a terminal."""

import re

# Control characters, line separators, the marks that reorder a line, and undecodable bytes.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, keep: str = "") -> str:
    r"""Spell out each character that a terminal would obey, other than those in `keep`.

    The escape character becomes `\u001b`. That is JSON's spelling too, so JSON keeps its meaning.
    """
    return _UNSAFE.sub(lambda m: m[0] if m[0] in keep else f"\\u{ord(m[0]):04x}", text)
