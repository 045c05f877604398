"""Measure again, and rewrite the tables of docs/reference/benchmarks.md in place.

A section is a module of this package. Its `tables` returns each table by the name that the page
gives it, in a comment on the line above.
"""

import argparse
import fcntl
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from .common import ROOT, Table, add_trial_options, machine, markdown, trial_from

PAGE = ROOT / "docs" / "reference" / "benchmarks.md"
SECTIONS = (
    "speed",
    "taggers",
    "english",
    "stand_in",
    "meta",
    "languages",
    "entities",
    "plain",
)


def with_table(page: str, name: str, table: Table) -> str:
    marked = re.compile(rf"(<!-- table: {name} -->\n\n)(\|.*\n)+")
    page, found = marked.subn(lambda match: match[1] + markdown(table), page)
    if found != 1:
        raise SystemExit(f"{PAGE} must have one table under `<!-- table: {name} -->`.")
    return page


def run_section(section: str, arguments: argparse.Namespace) -> None:
    start = time.perf_counter()
    with trial_from(arguments) as trial:
        tables = import_module(f".{section}", __package__).tables(trial)
    print(f"{section} took {time.perf_counter() - start:.0f} s\n")
    print(*map(markdown, tables.values()), sep="\n", flush=True)
    with PAGE.open(encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # another section may end at the same time
        page = file.read()
        for name, table in (tables | {"machine": machine()}).items():
            page = with_table(page, name, table)
        if trial.is_full:
            PAGE.write_text(page, "utf-8")


def run_sections(sections: Sequence[str], arguments: argparse.Namespace) -> None:
    """Give each a process, so that none is timed among another's caches and garbage."""
    command = [sys.executable, "-m", __package__, f"--share={arguments.share}"]
    if arguments.models:
        command.append(f"--models={arguments.models}")
    failed = []

    def run(section: str) -> None:
        if subprocess.call([*command, section]):
            failed.append(section)

    if "speed" in sections:  # it runs alone, since it also times two workers by the wall clock
        run("speed")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, [section for section in sections if section != "speed"]))
    if failed:
        raise SystemExit(f"These failed, and their tables are as they were: {', '.join(failed)}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    add_trial_options(parser)
    arguments = parser.parse_args()
    sections = arguments.sections or SECTIONS
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    if len(sections) == 1:
        run_section(sections[0], arguments)
    else:
        run_sections(sections, arguments)


if __name__ == "__main__":
    main()
