"""Shows that the stage weaves what it is told to, and takes nothing but a found fault for a catch."""
import signal
import unittest

from mutate import CHECKERS, Run, judge
from weave import Mutant, weave

STARTED = "[ RUN      ] A.B\n"
FAILED = STARTED + "[  FAILED  ] A.B (1 ms)\n"

RUNS = [
    (Run(1, FAILED), True, "A.B"),
    (Run(-signal.SIGSEGV, STARTED), True, "A.B (a crash)"),
    (Run(None, STARTED), False, "A.B (a hang: unexpected)"),
    (Run(0, STARTED), False, "survived"),
    (Run(1, FAILED, reached=False), False, "the mutated code never ran"),
    (Run(127, "No such file"), False, "the checker broke, with status 127"),
    (Run(-signal.SIGKILL, STARTED), False, "the checker broke, with status -9"),
    (Run(None, ""), False, "the checker broke, with status None"),
]


def woven(text: str, *changes: tuple[str, str]) -> str:
    return weave(text, [Mutant(number, "m", [], "f", *change, "stories") for number, change in enumerate(changes, 1)])


class Stage(unittest.TestCase):
    def test_what_is_a_catch(self) -> None:
        for run, caught, how in RUNS:
            self.assertEqual(judge(run, CHECKERS["stories"].failure), (caught, how))

    def test_a_hang_is_a_catch_if_the_mutant_says_why(self) -> None:
        self.assertEqual(judge(Run(None, STARTED), "FAILED", "it spins"), (True, "A.B (a hang: it spins)"))

    def test_one_site_may_hold_another(self) -> None:
        self.assertEqual(woven("a = a;", ("«a»;", "b"), ("a = a;", "")),
                         "{ if (::is_mutant(2)) {  } else { a = (::is_mutant(1) ? (b) : (a)); } }")

    def test_a_lock_can_only_be_left_out(self) -> None:
        lock = "const Lock lock(m);"
        self.assertEqual(woven(lock, (lock, "")),
                         f"std::optional<decltype(Lock(m))> lock; if (!::is_mutant(1)) lock.emplace(m); /*{lock}*/")
        self.assertRaises(SystemExit, woven, lock, (lock, "const Lock lock(other);"))

    def test_the_compiler_must_give_the_contracts_reason(self) -> None:
        for error, caught in (("because 'kDeclared<Usage>' evaluated to false", True),
                              ("core/rule.hpp:1:1: error: static assertion failed: Key has no ==", True),
                              ("error: expected ';'", False)):
            self.assertEqual(judge(Run(1, error), CHECKERS["compile-fail"].failure)[0], caught)

    def test_a_text_must_occur_once(self) -> None:
        for find in ("a", "b"):
            self.assertRaises(SystemExit, woven, "a = a;", (find, "c"))


if __name__ == "__main__":
    unittest.main()
