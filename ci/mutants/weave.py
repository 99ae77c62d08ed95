"""Reads the mutants, and writes them into source text. README.md describes both."""
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

LOCK = re.compile(r"const (\S+) lock\((.+)\);")
STATEMENT = re.compile(r";\s*}?$")


@dataclass(frozen=True)
class Mutant:
    number: int
    name: str
    ids: list[str]
    file: str
    find: str
    replace: str
    checker: str
    recompile: bool = False
    hang: str = ""

    def tests(self) -> dict[str, str]:
        """For each of its checkers, the one test to run, or "" for all."""
        return {word.partition(":")[0]: word.partition(":")[2] for word in self.checker.split()}

    def site(self, text: str) -> tuple[int, int]:
        """Where the text to be replaced starts and ends: all of `find`, or the part of it between « and »."""
        before, marked, after = re.split("[«»]", self.find) if "«" in self.find else ("", self.find, "")
        if (count := text.count(before + marked + after)) != 1:
            raise SystemExit(f"{self.name}: its text occurs {count} times in {self.file}")
        start = text.index(before + marked + after) + len(before)
        return start, start + len(marked)

    def applied(self, text: str) -> str:
        start, end = self.site(text)
        return text[:start] + self.replace + text[end:]


def load(folder: Path) -> list[Mutant]:
    tables = [table for path in sorted(folder.glob("*.toml")) for table in tomllib.loads(path.read_text())["mutant"]]
    return [Mutant(number, **table) for number, table in enumerate(tables, 1)]


def switch(mutant: Mutant, old: str) -> tuple[str, str]:
    """What to put before and after the old text, so that the mutant's text runs in its place when it is chosen."""
    chosen = f"::is_mutant({mutant.number})"
    if lock := LOCK.fullmatch(old):
        # A lock lasts to the end of its scope, so it cannot be put inside an `if`.
        if mutant.replace:
            raise SystemExit(f"{mutant.name}: a lock can only be left out")
        return f"std::optional<decltype({lock[1]}({lock[2]}))> lock; if (!{chosen}) lock.emplace({lock[2]}); /*", "*/"
    if STATEMENT.search(old):
        return f"{{ if ({chosen}) {{ {mutant.replace} }} else {{ ", " } }"
    return f"({chosen} ? ({mutant.replace}) : (", "))"


def weave(text: str, mutants: list[Mutant]) -> str:
    """The text with each mutant behind its switch. One's site may be another's, or lie inside it."""
    insertions = []
    for mutant in mutants:
        start, end = mutant.site(text)
        opening, closing = switch(mutant, text[start:end])
        insertions += [(start, 1, -end, mutant.number, opening), (end, 0, -start, -mutant.number, closing)]
    for at, *_, inserted in sorted(insertions, reverse=True):
        text = text[:at] + str(inserted) + text[at:]
    return text
