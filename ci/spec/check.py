"""Ties the spec to the code and the mutants.  usage: check.py ROOT READS_PROGRAM"""
import re
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

HEADING = re.compile(r"^### ([A-Z]+(?:-[A-Z0-9]+)+)$", re.MULTILINE)
WORD = re.compile(r"\b[A-Z]+(?:-[A-Z0-9]+)+\b")
# A word that starts like one of these, or like a heading, is a citation.
FAMILIES = {"CACHE", "COMMIT", "INV", "ORD", "PROMISE", "QUEUE", "RULE", "SCORE"}
TABLE = "spec/invalidation.md"


def texts(root: Path) -> dict[str, str]:
    """Every source file and page, by its path from the root."""
    paths = [*root.glob("*.md")]
    for folder in ("ci", "proptests", "spec", "src", "stress"):
        paths += (path for path in (root / folder).rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(root).as_posix(): path.read_text("utf-8", "replace") for path in sorted(paths)}


def id_faults(files: dict[str, str]) -> Iterator[str]:
    """IDs that are defined twice, that lack a mutant, or that are cited and not defined. Stale mutants."""
    ids = Counter(found for path, text in files.items() if re.fullmatch(r"spec/.+\.md", path)
                  for found in HEADING.findall(text))
    families = FAMILIES | {known.split("-")[0] for known in ids}
    mutated: set[str] = set()
    for path, text in files.items():
        if re.fullmatch(r"ci/mutants/[^/]+\.toml", path):
            for mutant in tomllib.loads(text)["mutant"]:
                mutated.update(mutant["ids"])
                if (count := files.get(mutant["file"], "").count(re.sub("[«»]", "", mutant["find"]))) != 1:
                    yield f"{path}: the text of {mutant['name']} occurs {count} times in {mutant['file']}"
        for number, line in enumerate(text.splitlines(), 1):
            for word in WORD.findall(line):
                if word not in ids and word.split("-")[0] in families:
                    yield f"{path}:{number}: {word} is not in the spec"
    yield from (f"{known} has {count} headings" for known, count in ids.items() if count > 1)
    yield from (f"{known} has no mutant" for known in ids if known not in mutated)


def reads(table: str) -> dict[str, str]:
    """For each row, the rule in its first cell and the reads in its last two, in a fixed order."""
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines() if line.startswith("| `"))
    return {row[0]: " | ".join(" ".join(sorted(set(cell.split()))) for cell in row[-2:]) for row in rows}


def read_faults(page: str, declarations: str) -> Iterator[str]:
    """Rules whose row in the page's table of reads is not what they declare."""
    table = page.partition("| Key reads | Node reads |")[2].partition("\n\n")[0]
    listed, declared = reads(table), reads(declarations)
    for rule in sorted(listed.keys() | declared.keys()):
        if listed.get(rule) != declared.get(rule):
            yield f"{TABLE}: {rule} has [{listed.get(rule, 'no row')}], and declares [{declared.get(rule, 'no rule')}]"


def main(root: str, *reads_program: str) -> int:
    files = texts(Path(root))
    declarations = subprocess.check_output(reads_program, encoding="utf-8")
    faults = [*id_faults(files), *read_faults(files[TABLE], declarations)]
    print(*faults, f"{len(faults)} faults in {len(files)} files and {len(reads(declarations))} rules.", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
