"""Each mistake in a profile fails to compile, and the first error names it.  usage: contract_test.py COMPILER"""
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCES = HERE.parents[1] / "src"
PROFILE = (HERE / "contract.cpp").read_text()
LONGEST_ERROR = 300  # Characters. Clang spends up to 230 on the condition of a static_assert.

# Where each optional member is declared.
OPTIONAL = [("Profile", "Reservation"), ("Filter", "kJoinsPrevious"), ("Filter", "Narrow"), ("Filter", "narrows"),
            ("Filter", "topics"), ("Score", "normalise"), ("TeamSize", "topics"), ("TeamSize", "Index"),
            ("BusyCores", "Eligibility"), ("Filter", "only_node"), ("Profile", "Preemption"), ("Profile", "nominate"),
            ("Profile", "weights"), ("Bump", "protect"), ("Bump", "is_leaving"), ("Bump", "only_helps"),
            ("Bump", "resolvable")]
REQUIRED = {"Profile": "Pod Facets Filters Scores move reserve release", "Filter": "kName Key key refuses kReasons",
            "Score": "kName Key key score kWeight", "TeamSize": "Key Topology count", "ByRack": "domain",
            "Anywhere": "key_in", "TallyFilter": "figure refuses reason", "TallyScore": "figure score raw",
            "Bump": "Key key may_evict cost"}

# A filter of Kubernetes' profile, which reads one field of the pods on a node.
READS_A_RESIDENT = """
#include "rules/facets.hpp"
using ecache::kube::Pods;
bool refuses(ecache::View<Pods> node) { return sizeof(node.get<Pods>()[0].resident->FIELD) > 0; }
"""


def edited(struct: str, pattern: str, replacement: str) -> str:
    """The profile, with one match replaced inside one struct."""
    start = PROFILE.index(f"struct {struct} ")
    end = PROFILE.index("\n};", start)
    body, count = re.subn(pattern, replacement, PROFILE[start:end], count=1)
    assert count == 1, f"{struct} has no {pattern}"
    return PROFILE[:start] + body + PROFILE[end:]


def misspelt(struct: str, member: str) -> str:
    """The member is declared under another name. Its mention in kOptional is left alone."""
    return edited(struct, rf"(?<= ){member}(?=\(| =|\{{)", member[:-1] + "_")


class Contract(unittest.TestCase):
    compiler: str
    command: list[str]

    @classmethod
    def setUpClass(cls) -> None:
        # The core is parsed once, and each compilation stops at its first error.
        header = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "core.hpp"
        header.write_text('#include "core/scheduler.hpp"\n')
        command = [cls.compiler, "-std=c++20", "-w", "-Wfatal-errors", f"-I{SOURCES}"]
        subprocess.run([*command, "-xc++-header", header, "-o", f"{header}.gch"], check=True)
        cls.command = [*command, "-fsyntax-only", "-include", str(header), "-xc++", "-"]

    def errors(self, source: str) -> str:
        run = subprocess.run(self.command, input=source, capture_output=True, text=True,
                             env=os.environ | {"LC_ALL": "C"})
        self.assertEqual(run.returncode == 0, "error: " not in run.stderr, run.stderr)
        return run.stderr

    def refused(self, source: str, *words: str) -> None:
        with self.subTest(words):
            first = re.search(r"error: (.*)", self.errors(source))
            if first is None:
                self.fail("It compiles.")
            for word in words:
                self.assertRegex(first[1], rf"\b{word}\b")
            self.assertLessEqual(len(first[1]), LONGEST_ERROR, first[1])

    def test_the_right_profile_compiles(self) -> None:
        self.assertEqual(self.errors(PROFILE), "")

    def test_every_optional_member_is_tried(self) -> None:
        known = re.findall(r"^ +ECACHE_OPTIONAL\((\w+),", (SOURCES / "core/rule.hpp").read_text(), re.MULTILINE)
        self.assertEqual(set(known), {member for _, member in OPTIONAL})

    def test_a_misspelt_optional_member(self) -> None:
        for struct, member in OPTIONAL:
            self.refused(misspelt(struct, member), member)

    def test_a_member_that_is_misspelt_in_the_list_too(self) -> None:
        self.refused(PROFILE.replace("kJoinsPrevious", "kJoinsPrior"), "kOptional has a misspelt name")

    def test_normalize(self) -> None:
        self.refused(PROFILE.replace("normalise", "normalize"), "normalize must be spelt normalise")

    def test_the_likeliest_slips_where_the_list_is_forgotten_too(self) -> None:
        for struct, right, wrong in (("Score", "normalise", "normalize"), ("Filter", "topics", "topic"),
                                     ("Filter", "narrows", "narrow"), ("Filter", "kJoinsPrevious", "kJoinPrevious")):
            unlisted = edited(struct, ".*kOptional.*", "")
            self.refused(unlisted.replace(f" {right}", f" {wrong}", 1), f"{wrong} must be spelt {right}")

    def test_an_optional_member_that_is_not_listed(self) -> None:
        self.refused(edited("Score", "kOptional", "kOptionals"), "normalise must be listed in kOptional")

    def test_an_optional_member_that_would_do_nothing(self) -> None:
        self.refused(edited("Filter", "= true", "= false"), "kJoinsPrevious is true, or left out")
        on_a_score = '"normalise", "kJoinsPrevious"}; static constexpr bool kJoinsPrevious = true;'
        self.refused(edited("Score", '"normalise"};', on_a_score), "kJoinsPrevious", "no effect")

    def test_a_missing_member(self) -> None:
        for struct, members in REQUIRED.items():
            for member in members.split():
                self.refused(misspelt(struct, member), member)

    def test_a_weight_that_is_too_large(self) -> None:
        self.refused(edited("Score", "kWeight = 2", "kWeight = 328"), "kWeight", "over 327")

    def test_a_pod_that_inherits_its_comparison(self) -> None:
        self.refused(edited("Job", ".*operator==.*", ""), "Pod needs an operator== of its own")

    def test_a_pod_whose_own_field_fits_in_the_padding_of_its_base(self) -> None:
        derived = "struct Pod : Job { int memory; }; static_assert(sizeof(Pod) == sizeof(Job));"
        self.refused(edited("Profile", "using Pod = Job;", derived), "Pod needs an operator== of its own")

    def test_a_pod_that_inherits_a_comparison_that_is_a_friend(self) -> None:
        base = "struct Base : PodBase { friend bool operator==(const Base&, const Base&) = default; };"
        source = edited("Job", ".*operator==.*", "").replace("struct Job : PodBase", f"{base} struct Job : Base")
        self.refused(source, "Pod needs an operator== of its own")

    def test_a_misspelt_eligibility_beside_an_index(self) -> None:
        self.refused(misspelt("TeamSize", "Eligibility"), "Eligibility")

    def test_setting_a_topical_facet(self) -> None:
        self.refused(edited("Profile", "set<Busy>", "set<Teams>"), "names the topics")

    def test_an_undeclared_read_PROMISE_READS(self) -> None:
        """PROMISE-READS. Clang names the facet only in the line that it quotes."""
        for declared, other in (("Teams", "Busy"), ("Quotas", "Prices")):
            errors = self.errors(edited("Filter", f"get<{declared}>", f"get<{other}>"))
            self.assertRegex(errors.partition("error: ")[2], r"^no matching (member )?function .*\bget\b")
            self.assertRegex(errors, rf"get<(contract::)?{other}>")

    def test_a_read_of_the_wrong_kind_of_facet(self) -> None:
        self.refused(edited("Filter", "View<Quotas>", "View<Quotas, Busy>"), "key reads only the pod and cluster")
        self.refused(edited("TeamSize", "View<Teams>", "View<Teams, Prices>"), "count reads only node facets")
        self.refused(edited("ByRack", "View<Rack>", "View<Rack, Prices>"), "domain reads only node facets")

    def test_a_residents_request(self) -> None:
        """PROMISE-READS. A resize is no change to Pods, so Pods must not show it."""
        self.assertEqual(self.errors(READS_A_RESIDENT.replace("FIELD", "labels")), "")
        self.refused(READS_A_RESIDENT.replace("FIELD", "request"), "Resident", "no member named", "request")


if __name__ == "__main__":
    Contract.compiler = sys.argv.pop(1)
    unittest.main(verbosity=2)
