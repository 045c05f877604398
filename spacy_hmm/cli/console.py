"""Standard output and standard error while a command runs, and the code that it exits with."""

import errno
import functools
import io
import logging
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO, cast

import typer
from typer.core import TyperGroup

from ..core.options import naming_flags
from ..core.printable import printable
from ..core.reporting import logger

EXIT_FAILED, EXIT_INTERRUPTED = 1, 130


class GuardedStream:
    """Stands in for a standard stream, whoever prints to it.

    It spells out control characters, and it never raises: a command whose reader has gone must
    still save its work. `failure` holds the error after which the rest was discarded.
    """

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream  # None if the command was started with it closed
        self.failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def write(self, text: str) -> int:
        """Only line ends and tabs pass, and the carriage return that redraws a progress bar."""
        rest = text.removeprefix("\r")
        self.write_exactly(text[: len(text) - len(rest)] + printable(rest, keep="\n\t"))
        return len(text)

    def write_exactly(self, text: str) -> None:
        """For data on its way to a file or to another program."""
        if self._stream is None:
            self.failure = OSError(errno.EBADF, "it is closed")
        else:
            self._attempt(self._stream.write, text)

    def flush(self) -> None:
        if self._stream is not None:
            self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            action(*arguments)
        except OSError as error:
            self.failure = self.failure or error
            # Or Python would fail again, and change the exit code, as it flushes on its way out.
            with suppress(OSError), Path(os.devnull).open("w") as nowhere:
                os.dup2(nowhere.fileno(), self.fileno())


def write_data(text: str) -> bool:
    """Print part of a command's data at once. Returns whether anything still reads the output."""
    output = cast(GuardedStream, sys.stdout)
    (output.write if output.isatty() else output.write_exactly)(text)
    output.flush()
    return output.failure is None


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Run a command with guarded streams, and turn its failure into a message and an exit code."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        output, messages = GuardedStream(sys.stdout), GuardedStream(sys.stderr)
        with redirect_stdout(output), redirect_stderr(messages), naming_flags(), _plain_messages():
            code = _exit_code(functools.partial(command, **arguments))
            output.flush()
            if not code and output.failure and not _has_lost_its_reader(output.failure):
                cause = output.failure.strerror
                print(f"Error: cannot write to standard output: {cause}.", file=sys.stderr)
                code = EXIT_FAILED
            messages.flush()
        if code:
            raise typer.Exit(code)

    return run


@contextmanager
def _plain_messages() -> Iterator[None]:
    """Show the package's log, and show warnings without their file and line of source."""
    usual, handler = warnings.formatwarning, logging.StreamHandler()
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"  # type: ignore[assignment]
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        warnings.formatwarning = usual
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)


def _exit_code(command: Callable[[], None]) -> int:
    try:
        command()
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except (ValueError, OSError, ImportError) as error:  # what a user can mend
        print(f"Error: {str(error).strip()}", file=sys.stderr)
        return EXIT_FAILED
    except Exception:  # printed here, while the streams are guarded
        traceback.print_exc()
        return EXIT_FAILED
    return 0


def _has_lost_its_reader(failure: OSError) -> bool:
    """As under `| head`, which is no failure. Windows calls a closed pipe an invalid argument."""
    on_windows = sys.platform == "win32" and failure.errno == errno.EINVAL
    return on_windows or isinstance(failure, BrokenPipeError)


class GuardedGroup(TyperGroup):
    """Usage errors come before a command starts, and may quote a file name that a shell found."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if isinstance(message := vars(error).get("message"), str):
                vars(error)["message"] = printable(message, keep="\n")
            raise
