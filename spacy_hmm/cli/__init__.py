"""The `spacy-hmm` command, which is also `python -m spacy hmm`."""

from importlib.metadata import version
from typing import Annotated

import spacy.cli
import typer

from .commands import audit, convert, distill, download, evaluate, explain, learn, tag, train
from .console import GuardedGroup, guarded

app = typer.Typer(
    name="hmm",
    cls=GuardedGroup,
    help="Train, run and score fast taggers, entity recognisers and word segmenters.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"spacy-hmm {version('spacy_hmm')} (spaCy {spacy.__version__})")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


for command in (tag, train, learn, distill, evaluate, convert, explain, audit, download):
    app.command()(guarded(command))
spacy.cli.app.add_typer(app)
