"""Wants, for each ID in the spec, a test that is named for it and that ran.  usage: named.py SPEC_FOLDER CTEST_LOG...

A test is named for QUEUE-PARK if its name ends in _QUEUE_PARK. Two IDs are joined by _and_.
"""
import re
import sys
from pathlib import Path

from check import HEADING

# As GoogleTest and unittest print a test that passed. The latter may put a line of description before the result.
PASSED = re.compile(r"\[       OK \] (\S+)|\b(test_\w+) \([\w.]+\)(?:\n.*)? \.\.\. ok$", re.MULTILINE)


def main(spec: str, *logs: str) -> int:
    ids = [found for page in sorted(Path(spec).rglob("*.md")) for found in HEADING.findall(page.read_text("utf-8"))]
    names = ["".join(groups) for log in logs for groups in PASSED.findall(Path(log).read_text("utf-8", "replace"))]
    named = {found for name in names for found in re.findall(r"_([A-Z]+(?:_[A-Z0-9]+)+)(?=_and_|/|$)", name)}
    lacking = [known for known in ids if known.replace("-", "_") not in named]
    print(*(f"No test that ran is named for {known}" for known in lacking), sep="\n")
    print(f"{len(ids) - len(lacking)} of {len(ids)} IDs have a test, among {len(names)} that passed.")
    return 1 if lacking else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
