"""Turns spec/protocol.m into programs: Rumur's verifier, and the replayer of traces."""
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/model"
CC = os.environ.get("CC", "clang-19")
MODEL = ROOT / "spec/protocol.m"
SETTINGS = {"WITHOUT": "Omission", "READERS": "0..1", "EVENTS": "0..EVENTS"}  # With their types.
MOST_EVENTS = 3  # The verifier's variables have room for this many.


@dataclass(frozen=True)
class Search:
    readers: int
    events: int
    without: str = "NOTHING"


def replace_once(text: str, pattern: str, replacement: str) -> str:
    edited, count = re.subn(pattern, replacement, text)
    if count != 1:
        raise SystemExit(f"{pattern} occurs {count} times in the model or in its C, and should once.")
    return edited


def with_constant(model: str, name: str, value: object) -> str:
    return replace_once(model, rf"(?m)^  {name}: \w+;", f"  {name}: {value};")


def switches(model: str) -> list[str]:
    """In the order of their numbers. The first leaves nothing out."""
    return re.findall(r"\b[A-Z_]{3,}\b", model.partition("type Omission")[2].partition("\n")[2].partition("}")[0])


def c_name(name: str) -> str:
    """What murphi2c calls a rule or an invariant."""
    return re.sub(r"\W", "_", name)


def run(folder: Path, *command: str) -> None:
    subprocess.run(command, cwd=folder, check=True)


def folder_for(name: str, model: str) -> Path:
    folder = BUILD / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "protocol.m").write_text(model)
    return folder


def build_verifier(model: str) -> Path:
    """One program for every search, since to compile it takes longer than most searches do.

    Rumur folds constants into its C. So in the rules, each setting becomes a call to a function, and in the C that
    function returns an environment variable."""
    declarations, heading, rules = with_constant(model, "EVENTS", MOST_EVENTS).partition("\n---- ")
    for name, kind in SETTINGS.items():
        declarations += f"function get_{name}(): {kind}; begin return {name}; end;"
        rules = re.sub(rf"\b{name}\b", f"get_{name}()", rules)
    folder = folder_for("verifier", declarations + heading + rules)
    # One thread searches breadth first, and so finds a shortest counterexample. PROMISE-WAKE says when rest is wrong.
    run(folder, "rumur", "--quiet", "--threads=1", "--deadlock-detection=off", "--colour=off", "--output=verifier.c",
        "protocol.m")
    source = (folder / "verifier.c").read_text()
    for name in SETTINGS:
        source = replace_once(source, rf"(static [^\n]* ru_get_{name}\([^;{{]*\{{)",
                              rf'\1 static int set = -1; if (set < 0) set = atoi(getenv("{name}")); return set;')
    (folder / "verifier.c").write_text(source)
    run(folder, "ccache", CC, "-std=c11", "-O2", "-w", *(["-mcx16"] * (os.uname().machine == "x86_64")), "-c",
        "verifier.c")
    run(folder, CC, "verifier.o", "-pthread", "-o", "verifier")
    return folder / "verifier"


def search(verifier: Path, model: str, bounds: Search) -> subprocess.CompletedProcess[str]:
    assert bounds.events <= MOST_EVENTS
    settings = {"WITHOUT": switches(model).index(bounds.without), "READERS": bounds.readers, "EVENTS": bounds.events}
    environment = {name: str(value) for name, value in settings.items()}
    return subprocess.run([verifier], env=environment, capture_output=True, text=True)


def build_replayer(name: str, model: str, optimised: bool) -> Path:
    folder = folder_for(name, model)
    run(folder, "murphi2c", "--source", "--output=protocol.c", "protocol.m")
    declared = re.findall(r"(?m)^  (\w[\w, ]*):", model.partition("\nvar\n")[2].partition("\n---- ")[0])
    variables = " ".join(f"X({name})" for names in declared for name in names.split(", "))
    invariants = " && ".join(f"{c_name(name)}()" for name in re.findall(r'invariant "(.+?)"', model))
    run(folder, "ccache", CC, "-O1" if optimised else "-O0", "-Wall", "-Werror", "-isystem", ".",
        f"-DMODEL_VARIABLES(X)={variables}", f"-DMODEL_INVARIANTS={invariants}",
        "-c", str(ROOT / "stress/trace/replay.c"))
    run(folder, CC, "replay.o", "-o", "replay")
    return folder / "replay"
