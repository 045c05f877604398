"""How a long job reports: through `logging`, and with progress bars while someone is watching."""

import logging
import shutil
import sys
from collections.abc import Iterable
from typing import Any

# With no handler set up, Python shows the warnings and hides the rest.
logger = logging.getLogger("spacy_hmm")


def progress(items: Iterable | None, label: str, unit: str, **options: Any) -> Any:
    """Return tqdm's bar, over any `items`. It shows only on a terminal or in a notebook."""
    from tqdm import tqdm

    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    # tqdm draws nothing where a terminal gives its size as zero, as in some containers.
    size = {"ncols": (shutil.get_terminal_size().columns or 80) - 1, "nrows": 24}
    return tqdm(
        items, label, unit=f" {unit}", disable=not is_watched, leave=False, **size, **options
    )
