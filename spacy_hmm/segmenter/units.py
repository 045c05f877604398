"""Units: the pieces of text that no word boundary may cut.

A unit is a URL, an e-mail address, a run of digits and letters of a script that is written with
spaces (which includes a Vietnamese syllable), or else one grapheme cluster.
"""

import unicodedata
from enum import IntEnum

import regex

MAX_FORM_CHARACTERS = 200  # normalising a long pile of accents takes quadratic time
NUMERALS = "〇零一二三四五六七八九十百千万萬亿億两兩"


class Kind(IntEnum):
    """All that a model knows of a unit that it has not seen. The numbers are saved in models."""

    BREAK = 0  # pads the ends of a line
    NUMBER = 1
    LOWER_CASE = 2
    TITLE_CASE = 3
    UPPER_CASE = 4
    NUMERAL = 5
    HAN = 6
    HIRAGANA = 7
    KATAKANA = 8
    LETTER = 9
    PUNCTUATION = 10
    SYMBOL = 11


def _in_both_widths(characters: str) -> str:
    wide = "".join(chr(ord(character) + 0xFEE0) for character in characters)
    return f"[{regex.escape(characters + wide)}]"


_ALNUM = "[0-9A-Za-z０-９Ａ-Ｚａ-ｚ]"
_LETTER = r"[\p{L}&&[\p{Latin}\p{Line_Break=AL}\p{Line_Break=HL}]]"
_DOT, _SLASH, _DASH = map(_in_both_widths, [".", "/", "-_"])
_HOST = rf"(?:{_ALNUM}(?:{_ALNUM}|{_DASH}){{0,62}}+{_DOT}){{1,8}}[A-Za-zＡ-Ｚａ-ｚ]{{2,24}}+"
# Full-width commas and brackets belong to the sentence around a URL, and so does its last dot.
_BRACKETED = r"\([!-'*-~]{0,200}\)|\[[!-Z^-~]{0,200}\]|\{[!-z|~]{0,200}\}"
_URL_LAST = rf"(?:{_ALNUM}|{_in_both_widths('/#=&%+_-~@$*')}|{_BRACKETED})"
_URL_REST = rf"(?:(?:[,;!'|]|{_in_both_widths('.:?')}){{0,3}}+{_URL_LAST})"
_NAME = rf"(?:{_ALNUM}|[\p{{Latin}}&&\p{{L}}]\p{{M}}*+)"
_LINK = rf"""
    (?:[A-Za-z][A-Za-z0-9]{{1,9}}://|[Ａ-Ｚａ-ｚ]{{2,10}}：／／|[wWｗＷ]{{3}}{_DOT}){_URL_REST}++
  | {_HOST}(?:{_in_both_widths(":")}\d{{1,5}})?(?={_SLASH}{_ALNUM}){_URL_REST}++
  | {_HOST}{_in_both_widths(":")}\d{{2,5}}+(?!\d)
  | {_NAME}(?:{_NAME}|{_in_both_widths(".%+-_'")}){{0,63}}+{_in_both_widths("@")}{_HOST}
"""
_JOINER = rf"""
    (?<=\d)[.．:：](?=\d)
  | (?<=(?<!\d)\d{{1,3}}),(?=\d{{3}}(?!\d))             # 1,000
  | (?<=(?<![\d,])\d{{1,9}}),(?=\d{{1,9}}(?!,?\d))      # 3,5 but not 1,2,3
  | (?<=(?<!\d)[０-９]{{1,3}})，(?=[０-９]{{3}}(?!\d))
  | (?<!\d){_DASH} | {_DASH}(?!\d)                      # Wi-Fi, but not 1990-1995
  | (?<!\d)['’＇&＆]
  | \u00ad                                               # a soft hyphen
  | (?<!\p{{Ll}}\p{{M}}*){_DOT} | {_DOT}(?!\p{{Lu}})    # U.S and node.js, but not one.Two
"""
_RUN = rf"(?:(?={_LETTER}|\d)(?!https?://[A-Za-z0-9])\X)++"
_SYNTAX = regex.VERSION1 | regex.VERBOSE
_DRAWN_OUT = r"(?:(?=[.…—-])(?P<mark>.)(?:(?=(?P=mark))\X)++)"  # an ellipsis or a dash
# \X finds flags too, but in time that grows with the square of the length of a row of them.
_FLAG = r"\p{RI}{1,2}+[\p{GCB=Extend}\p{GCB=SpacingMark}\u200d]*+"
UNIT = regex.compile(
    rf"(?P<link>{_LINK}) | {_RUN}(?:(?:{_JOINER}){_RUN})*+ | {_DRAWN_OUT} | {_FLAG} | \X", _SYNTAX
)
_ALONE = regex.compile(
    r"[\p{Emoji_Presentation}\p{Cc}\p{Cf}]|.[\ufe0f\u20e3]|[\p{Extended_Pictographic}--\p{Po}]",
    _SYNTAX,
)
_KINDS = regex.compile(
    r"(?P<HIRAGANA>\p{Hiragana}) | (?P<KATAKANA>[\p{Katakana}ー]) | (?P<HAN>\p{Han})"
    r"| (?P<LETTER>\p{L}) | (?P<PUNCTUATION>\p{P})",
    _SYNTAX,
)


def describe(unit: str) -> tuple[str, Kind, bool]:
    """Its form with width, case and composition folded; its kind; whether it is always a word."""
    normal = unicodedata.normalize("NFKC", unit[:MAX_FORM_CHARACTERS])
    match = UNIT.match(unit)
    is_link = bool(match and match["link"])
    return normal.lower(), _kind(normal), is_link or bool(_ALONE.match(unit))


def _kind(unit: str) -> Kind:
    if unit[0].isdecimal():
        return Kind.NUMBER
    if unit[0].islower():
        return Kind.LOWER_CASE
    if unit[0].isupper():
        return Kind.UPPER_CASE if unit.isupper() else Kind.TITLE_CASE
    if unit[0] in NUMERALS:
        return Kind.NUMERAL
    match = _KINDS.match(unit)
    return Kind[match.lastgroup] if match and match.lastgroup else Kind.SYMBOL


def is_plain(character: str) -> bool:
    """Whether it is a whole unit unless the next character attaches to it."""
    return len(UNIT.findall(f"{character}{character}中")) == 3


def attaches(character: str) -> bool:
    """Whether it can extend the unit of a plain character: a mark, a joiner, a Hangul jamo."""
    return len(UNIT.findall("가" + character)) == 1


def split_units(word: str) -> list[str]:
    """The units of a word, without any whitespace between them."""
    return [match[0] for piece in word.split() for match in UNIT.finditer(piece)]
