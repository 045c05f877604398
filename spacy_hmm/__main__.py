"""Starts the `spacy-hmm` command, so that Ctrl-C is quiet even while spaCy is being imported."""

import signal
import sys


def main() -> None:
    try:
        from .cli import app
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    app(prog_name="spacy-hmm")


if __name__ == "__main__":
    main()
