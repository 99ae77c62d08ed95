"""Writes the model as one file, with each of misreadings.toml behind a switch.

usage: misread.py OUTPUT SOURCE...
"""
import json
import sys
import tomllib
from pathlib import Path

from weave import Mutant, weave


def main(output: str, *sources: str) -> None:
    mutants: list[Mutant] = []
    listed = []
    for rule, misreadings in tomllib.loads(Path(__file__).with_name("misreadings.toml").read_text()).items():
        for what, (file, find, replace, *run) in misreadings.items():
            mutants.append(Mutant(len(mutants) + 1, what, [rule], file, find, replace, checker=""))
            words = [rule, what, run[0] if run else "default"]
            listed.append("{" + ", ".join(json.dumps(word) for word in words) + "}")

    parts = ['#include "proptests/conform/faults/misreadings.hpp"']
    for source in map(Path, sources):
        parts.append(weave(source.read_text(), [mutant for mutant in mutants if mutant.file == source.name]))
    parts.append("std::vector<ecache::model::Misreading> ecache::model::misreadings() {")
    parts.append("return {" + ",\n".join(listed) + "};\n}\n")
    Path(output).write_text("\n".join(parts))


if __name__ == "__main__":
    main(*sys.argv[1:])
