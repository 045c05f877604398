"""Starts the `spacy-hmm` command, so that Ctrl-C is quiet even while spaCy is being imported."""

import signal
import sys


def main() -> None:
    """Run the command that `sys.argv` names, and exit with its code."""
    try:
        from .cli import app
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    app(prog_name="spacy-hmm")


if __name__ == "__main__":
    main()
