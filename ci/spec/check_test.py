"""Shows that check.py and named.py pass what is sound, and fail each way that they should."""
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOUND = {
    "spec/invalidation.md": "### TOY-ONE\n\n| Rule | Key reads | Node reads |\n|---|---|---|\n| `Fit` | | `A` `B`↓ |\n",
    "src/fit.hpp": "// TOY-ONE, in UTF-8\n",
    "proptests/fit_test.cpp": "// TOY-ONE\nTEST(Fit, Works) {}\n",
    "ci/mutants/fit.toml": '[[mutant]]\nname = "m"\nids = ["TOY-ONE"]\nfile = "src/fit.hpp"\nfind = "in «UTF»"\n',
    "declared": "| `Fit` | | `B`↓ `A` |\n",
}

# In this file, replace this with that, and expect this complaint.
FAULTS = [
    ("ci/mutants/fit.toml", '["TOY-ONE"]', "[]", "TOY-ONE has no mutant"),
    ("ci/mutants/fit.toml", '"]', '", "TOY-TWO"]', "fit.toml:3: TOY-TWO is not in the spec"),
    ("src/fit.hpp", "in UTF", "as UTF", "the text of m occurs 0 times in src/fit.hpp"),
    ("src/fit.hpp", "-8", " or in UTF", "the text of m occurs 2 times in src/fit.hpp"),
    ("src/fit.hpp", "ONE", "TWO", "src/fit.hpp:1: TOY-TWO is not in the spec"),
    ("proptests/fit_test.cpp", "{}", "{}  // TOY-TWO", "fit_test.cpp:2: TOY-TWO is not in the spec"),
    ("spec/invalidation.md", "\n\n", "\nSee TOY-TWO.\n\n", "invalidation.md:2: TOY-TWO is not in the spec"),
    ("spec/invalidation.md", "\n\n", "\n### TOY-ONE\n\n", "TOY-ONE has 2 headings"),
    ("spec/invalidation.md", "↓", "", "`Fit` has [ | `A` `B`], and declares [ | `A` `B`↓]"),
    ("spec/invalidation.md", "| | `A`", "| `A` |", "`Fit` has [`A` | `B`↓]"),
    ("declared", "\n", "\n| `New` | | |\n", "`New` has [no row]"),
    ("declared", "| `Fit`", "", "declares [no rule]"),
]


def check(files: dict[str, str]) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text, "utf-8")
        command = [sys.executable, str(Path(__file__).with_name("check.py")), root, "cat", f"{root}/declared"]
        return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)


class Check(unittest.TestCase):
    def test_a_sound_tree_passes(self) -> None:
        self.assertEqual(check(SOUND).returncode, 0)

    def test_each_fault_fails(self) -> None:
        for name, old, new, complaint in FAULTS:
            with self.subTest(complaint):
                result = check(SOUND | {name: SOUND[name].replace(old, new)})
                self.assertEqual(result.returncode, 1)
                self.assertIn(complaint, result.stdout)
                self.assertIn("\n1 faults", result.stdout)


class Named(unittest.TestCase):
    def accepts(self, log: str) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "page.md").write_text("### TOY-ONE\n")
            Path(folder, "log").write_text(log)
            command = [sys.executable, "-B", str(Path(__file__).with_name("named.py")), folder, f"{folder}/log"]
            return subprocess.run(command, capture_output=True, check=False).returncode == 0

    def test_a_test_that_passed_and_is_named_for_the_id(self) -> None:
        for log in ("1: [       OK ] Fit.Works_TOY_ONE (0 ms)",
                    "1: [       OK ] Fit.Works_TOY_TWO_and_TOY_ONE/3 (0 ms)",
                    "2: test_fit_TOY_ONE (__main__.Fit.test_fit_TOY_ONE) ... ok"):
            self.assertTrue(self.accepts(log), log)

    def test_no_other(self) -> None:
        for log in ("1: [ RUN      ] Fit.Works_TOY_ONE", "1: [  SKIPPED ] Fit.Works_TOY_ONE", "1: // TOY-ONE TOY_ONE",
                    "1: [  FAILED  ] Fit.Works_TOY_ONE", "1: [       OK ] Fit.Works_TOY_ONE_MORE (0 ms)",
                    "2: test_fit_TOY_ONE (__main__.Fit.test_fit_TOY_ONE) ... skipped 'no'"):
            self.assertFalse(self.accepts(log), log)


if __name__ == "__main__":
    unittest.main()
