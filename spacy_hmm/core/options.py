"""How a message names an option: as a Python argument or, inside a command, as its flag."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_as_flags = ContextVar("as_flags", default=False)


def option(name: str, value: str | None = None) -> str:
    """The option as its user would type it: `input_format="slash"` or `--input-format slash`."""
    if _as_flags.get():
        flag = f"--{name.replace('_', '-')}"
        return flag if value is None else f"{flag} {value}"
    return f"`{name}`" if value is None else f'`{name}="{value}"`'


@contextmanager
def naming_flags() -> Iterator[None]:
    """Within this block, `option` gives command-line flags."""
    token = _as_flags.set(True)
    try:
        yield
    finally:
        _as_flags.reset(token)
