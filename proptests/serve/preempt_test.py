"""`ecache serve --preempt` against mock_api.py."""
from __future__ import annotations

import json
import time
from typing import Any, Callable

import cluster
from harness import LOG, NO_CPU, NODE, OTHER_NODE, PROVISIONED, Harness, lease, nominated, pod, user
from lab import Object, wait_for
from mock_api import DROP, HANG, Answer, Call
from scenario import make
from workload import rules


def running(name: str, millis: int = 1000, priority: int = 1, node: str = NODE) -> Object:
    return pod(name, millis, "other", nodeName=node, priority=priority)


HIGH = pod("high", priority=10)
HALVES = [running("a", 500), running("b", 500)]
DEARER = [cluster.node(1, "steady", 1), running("dear", priority=5, node=OTHER_NODE)]
STEPS = ["PATCH pods/high/status", "PATCH pods/a/status", "PATCH pods/b/status",
         "GET pods/high", "DELETE pods/a", "GET pods/high", "DELETE pods/b"]


class PreemptTest(Harness):
    def preempt(self, *objects: Object) -> None:
        self.start(*objects, flag="--preempt --workers=2 --leader-elect=false")

    def after(self, what: str, action: Callable[[], object], answer: Answer | None = None) -> None:
        """The next such call takes effect, and then `action` runs before it is answered."""
        def script(call: Call) -> Answer:
            proper = self.mock.answer(call)
            action()
            return answer or proper

        self.mock.scripts[what].append(script)

    def hold_up(self, what: str) -> None:
        """The call is to be sent again in a second, which leaves time for the cluster to change."""
        self.script(what, (429, {}))

    def let_go(self, *victims: str) -> None:
        """As the kubelet does, once each has been deleted."""
        for name in victims:
            wait_for(lambda: "deletionTimestamp" in self.mock.objects["pods"][name]["metadata"], f"{name} to end", 30)
            self.mock.delete("pods", name)

    def evicted(self) -> set[str]:
        return {call.what.split("/")[1] for call in self.calls("DELETE")}

    def nomination_of(self, name: str) -> Any:
        return self.mock.objects["pods"][name].get("status", {}).get("nominatedNodeName")

    def assert_evicts_nobody(self) -> None:
        time.sleep(0.6)
        self.assertEqual(self.evicted(), set())

    def test_without_the_flag_nobody_is_evicted_and_budgets_are_not_read_SERVE_PREEMPT(self) -> None:
        self.start(HIGH, *HALVES)
        self.assertEqual(self.message_of("high"), NO_CPU)
        self.assert_evicts_nobody()
        self.assertEqual((self.nomination_of("high"), self.calls("LIST poddisruptionbudgets")), (None, []))

    # SERVE-PREEMPT
    def test_a_profile_without_default_preemption_evicts_nobody(self) -> None:
        profile = {"schedulerName": "ecache", "plugins": {"postFilter": {"disabled": [{"name": "DefaultPreemption"}]}}}
        kind = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
        config = LOG.with_name("config.json")
        config.write_text(json.dumps(kind | {"profiles": [profile]}))
        self.start(HIGH, *HALVES, flag=f"--preempt --config={config}")
        self.assertEqual(self.message_of("high"), NO_CPU)
        self.assert_evicts_nobody()

    # SERVE-PREEMPT
    def test_it_nominates_marks_deletes_and_waits_for_the_victims(self) -> None:
        self.preempt(HIGH, *HALVES, *DEARER)
        self.waits_with("high", "2 Insufficient cpu")
        writes = [call for call in self.mock.calls if " pods/" in call.what][:len(STEPS)]
        self.assertEqual([call.what for call in writes], STEPS)
        self.assertEqual(writes[0].body["status"], {"nominatedNodeName": NODE})
        mark = writes[1].body["status"]["conditions"][0]
        self.assertEqual((mark["type"], mark["status"], mark["reason"]),
                         ("DisruptionTarget", "True", "PreemptionByScheduler"))
        self.assertEqual((writes[1].body["metadata"], writes[4].body["preconditions"]), ({"uid": "uid-a"},) * 2)

        self.let_go("a")
        self.mock.add(pod("replacement", 500, priority=1))
        self.waits_with("replacement", "2 Insufficient cpu")
        self.let_go("b")
        self.assertEqual((self.node_of("high"), len(self.calls("DELETE"))), (NODE, 2))
        events = [(event["involvedObject"]["uid"], event["type"], event["message"])
                  for event in list(self.mock.objects["events"].values()) if event["reason"] == "Preempted"]
        text = f"Preempted by pod uid-high on node {NODE}"
        self.assertCountEqual(events, [("uid-a", "Normal", text), ("uid-b", "Normal", text)])

    # SERVE-PREEMPT
    def test_a_budget_turns_it_to_a_dearer_victim(self) -> None:
        budget = make("PodDisruptionBudget", "a", "policy/v1", metadata={"namespace": "default"},
                      spec={"selector": {"matchLabels": {"app": "a"}}}, status={"disruptionsAllowed": 0})
        self.preempt(HIGH, running("a"), *DEARER, budget)
        self.let_go("dear")
        self.assertEqual((self.node_of("high"), self.evicted()), (OTHER_NODE, {"dear"}))

    # SERVE-PREEMPT, SERVE-LIST
    def test_nobody_is_evicted_until_the_budgets_can_be_read(self) -> None:
        self.script("LIST poddisruptionbudgets", *[(403, {"message": "cannot list budgets"})] * 100)
        self.preempt(HIGH, running("a"))
        self.logged("cannot list budgets")
        self.assert_evicts_nobody()

    # SERVE-PREEMPT
    def test_two_pods_share_one_victim(self) -> None:
        self.preempt(pod("x", 500, priority=10), pod("y", 500, priority=10), running("a"), *DEARER)
        self.waits_with("x", "Insufficient cpu")
        self.waits_with("y", "Insufficient cpu")
        self.let_go("a")
        self.assertEqual((self.node_of("x"), self.node_of("y"), self.evicted()), (NODE, NODE, {"a"}))

    # SERVE-PREEMPT
    def test_two_pods_do_not_both_count_on_one_victims_room(self) -> None:
        self.preempt(HIGH, pod("twin", priority=10), running("a"), *DEARER)
        self.let_go("a", "dear")
        self.assertCountEqual([self.node_of("high"), self.node_of("twin")], [NODE, OTHER_NODE])

    # SERVE-PREEMPT
    def test_replicas_that_preempt_on_one_node_evict_no_more_than_they_need(self) -> None:
        replicas = [pod(f"r{i}", 250, priority=10) for i in range(3)]
        self.preempt(*replicas, *(running(name, 250) for name in "abcd"))
        self.let_go("b", "c", "d")
        self.assertEqual([self.node_of(f"r{i}") for i in range(3)], [NODE] * 3)
        self.assertEqual(self.evicted(), {"b", "c", "d"})

    # SERVE-PREEMPT, SERVE-NEEDED
    def test_a_victim_in_an_anti_affine_zone_is_evicted_with_the_one_that_takes_the_cpu(self) -> None:
        zone = {"matchLabels": {"app": "a"}}
        term = {"labelSelector": zone, "topologyKey": "pool"}
        shuns = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
        self.preempt(pod("high", priority=10, affinity=shuns), running("a", 0), running("b"),
                     cluster.node(1, "steady", 1))
        self.waits_with("high", "0/2 nodes")
        self.let_go("b", "a")
        self.assertEqual(self.node_of("high"), NODE)

    # SERVE-PREEMPT
    def test_a_victim_that_was_already_terminating_is_marked_once_and_waited_for(self) -> None:
        ending = running("a")
        ending["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:00Z"
        self.preempt(HIGH, ending)
        self.waits_with("high", NO_CPU)
        self.let_go("a")
        self.assertEqual((self.node_of("high"), len(self.calls("PATCH pods/a/"))), (NODE, 1))

    def test_a_sigkill_after_any_step_costs_no_more_victims_SERVE_RECOVER(self) -> None:
        def kill() -> None:
            self.ecache.kill()
            self.ecache.wait()

        for step, what in enumerate(STEPS):
            with self.subTest(killed_after=STEPS[:step + 1]):
                self.doCleanups()
                self.setUp()
                self.mock.scripts[what] += [self.mock.answer] * STEPS[:step].count(what)
                self.after(what, kill, DROP)
                with self.mock.changed:  # No call is answered until self.ecache is this process.
                    self.preempt(HIGH, *HALVES, *DEARER)
                self.calls(what, STEPS[:step + 1].count(what))
                self.preempt(pod("replacement", 500, priority=1))
                self.let_go("a", "b")
                self.assertEqual((self.node_of("high"), self.evicted()), (NODE, {"a", "b"}))
                self.assertEqual(self.calls("POST pods/replacement"), [])

    # SERVE-RECOVER
    def test_a_failure_at_any_step_is_reported_and_tried_again(self) -> None:
        failures = [(409, "it was not nominated"), (403, "default/a was not marked"), (500, "it was not read"),
                    (403, "default/a was not deleted"), (409, "default/b was not deleted")]
        for what, (status, text) in zip([STEPS[i] for i in (0, 1, 3, 4, 6)], failures):
            with self.subTest(what):
                self.doCleanups()
                self.setUp()
                self.script(what, (status, {"message": "no"}))
                self.preempt(HIGH, *HALVES, *DEARER)
                said = f"default/high did not preempt on {NODE}: {text}: {status} no"
                self.logged(said)
                self.let_go("a", "b")
                self.assertEqual((self.node_of("high"), self.evicted()), (NODE, {"a", "b"}))
                self.assertIn(said, str([call.body for call in self.calls("PATCH pods/high")]))

    # SERVE-RECOVER
    def test_a_deletion_that_is_always_forbidden_backs_off_and_the_pod_takes_other_room(self) -> None:
        self.script("DELETE pods/a", *[(403, {"message": "cannot delete pods"})] * 100)
        self.preempt(HIGH, running("a"))
        self.assertEqual(self.waits_with("high", "cannot delete pods")["reason"], "SchedulerError")
        time.sleep(1)
        self.assertLess(len(self.calls("DELETE")), 6)
        self.mock.add(cluster.node(1, "steady", 1))
        self.assertEqual(self.node_of("high"), OTHER_NODE)

    # SERVE-RECOVER
    def test_a_deletion_whose_answer_is_lost_is_waited_for(self) -> None:
        self.after("DELETE pods/a", lambda: None, (504, {}))
        self.preempt(HIGH, running("a"), *DEARER)
        self.waits_with("high", "Insufficient cpu")
        self.let_go("a")
        self.assertEqual((self.node_of("high"), len(self.calls("DELETE"))), (NODE, 1))

    # SERVE-RECOVER
    def test_a_hung_deletion_keeps_the_room_and_holds_up_no_other_pod(self) -> None:
        self.script("DELETE pods/a", HANG)
        self.preempt(HIGH, running("a", 500), *DEARER)
        self.calls("DELETE", 1)
        self.mock.add(pod("small", 500), pod("twin", priority=10))
        self.let_go("dear")
        self.assertEqual((self.node_of("twin"), self.calls("POST pods/small")), (OTHER_NODE, []))

    # SERVE-RECOVER
    def test_it_does_not_choose_again_until_the_watch_shows_its_victims_leaving(self) -> None:
        self.mock.scripts["DELETE pods/a"].append(self.unseen)
        self.preempt(HIGH, running("a"))
        self.calls("DELETE", 1)
        time.sleep(1)
        self.assertEqual((len(self.calls("DELETE")), len(self.calls("PATCH pods/high"))), (1, 1))
        self.mock.unmute()
        self.let_go("a")
        self.assertEqual(self.node_of("high"), NODE)

    def unseen(self, call: Call) -> Answer:
        self.mock.muted = True
        return self.mock.answer(call)

    def test_nobody_is_evicted_for_a_pod_that_was_bound_or_deleted_unseen_SERVE_NEEDED(self) -> None:
        changes: list[Object] = [{"spec": {"nodeName": OTHER_NODE}}, {"metadata": {"uid": "another"}},
                                 {"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}},
                                 {"status": {"nominatedNodeName": OTHER_NODE}}]
        for change in changes:
            with self.subTest(change):
                self.doCleanups()
                self.setUp()
                self.mock.scripts["PATCH pods/high/status"].append(self.unseen)
                self.after("PATCH pods/a/status", lambda: self.mock.patch("pods", "high", change))
                self.preempt(HIGH, running("a"))
                self.logged("it no longer waits for that node")
                self.logged("it was not nominated: 409")
                self.assertEqual((self.evicted(), len(self.calls("PATCH pods/a/"))), (set(), 1))

    # SERVE-NEEDED
    def test_nobody_is_evicted_for_a_pod_that_is_deleted_just_before(self) -> None:
        self.hold_up("DELETE pods/a")
        self.preempt(HIGH, running("a"))
        self.calls("DELETE", 1)
        self.mock.delete("pods", "high")
        time.sleep(1.5)
        self.assertEqual(len(self.calls("DELETE")), 1)

    # SERVE-NEEDED
    def test_nobody_is_evicted_once_a_rival_has_taken_the_node(self) -> None:
        self.hold_up("GET pods/high")
        self.preempt(pod("high", priority=10, **rules("anti-affinity", "rival")), running("a"))
        self.calls("GET pods/high", 1)
        self.mock.add(running("rival", 0, priority=20))
        self.logged("its victims alone no longer make room")
        wait_for(lambda: not self.nomination_of("high"), "the nomination to be cleared", 30)
        self.assertEqual(self.evicted(), set())

    # SERVE-NEEDED
    def test_nobody_is_evicted_once_there_is_room_elsewhere(self) -> None:
        self.hold_up("GET pods/high")
        self.preempt(HIGH, running("a"), *DEARER)
        self.calls("GET pods/high", 1)
        self.mock.delete("pods", "dear")
        self.assertEqual((self.node_of("high"), self.evicted()), (OTHER_NODE, set()))

    # SERVE-NEEDED
    def test_a_victim_is_spared_when_another_pod_has_left(self) -> None:
        self.hold_up("GET pods/high")
        self.preempt(pod("high", 600, priority=10), running("a", 300), running("b", 300), running("keeps", 400, 20))
        self.calls("GET pods/high", 1)
        self.mock.delete("pods", "keeps")
        self.let_go("b")
        self.assertEqual((self.node_of("high"), self.evicted()), (NODE, {"b"}))

    # SERVE-NEEDED
    def test_a_new_pod_with_a_victims_name_is_not_deleted(self) -> None:
        def replace() -> None:
            self.mock.muted = True
            self.mock.patch("pods", "a", {"metadata": {"uid": "new"}, "spec": {"priority": 20}})

        self.after("GET pods/high", replace)
        self.preempt(HIGH, running("a"))
        self.logged("default/a was not deleted: 409")
        self.assertNotIn("deletionTimestamp", self.mock.objects["pods"]["a"]["metadata"])

    # SERVE-NEEDED, SERVE-LIST
    def test_nobody_is_evicted_on_a_stale_view(self) -> None:
        self.hold_up("GET pods/high")
        self.preempt(HIGH, running("a"))
        self.calls("GET pods/high", 1)
        self.script("LIST nodes", (503, {"headers": {"Retry-After": "1"}}))
        self.mock.objects["nodes"][NODE]["spec"]["unschedulable"] = True
        self.mock.emit("nodes", "ERROR", {"code": 410})
        self.waits_with("high", "were unschedulable")
        self.assertEqual(self.evicted(), set())

    # SERVE-NEEDED, SERVE-LEASE
    def test_nobody_is_evicted_once_the_lease_is_lost(self) -> None:
        self.script("GET pods/high", (429, {"headers": {"Retry-After": "3"}}))
        self.start(HIGH, running("a"), flag="--preempt")
        self.calls("GET pods/high", 1)
        self.mock.patch("leases", "ecache", lease("rival", 60))
        self.logged("held by rival")
        self.logged("429; trying again")
        self.assert_evicts_nobody()

    # SERVE-NEEDED, SERVE-AVOID
    def test_a_pod_whose_binding_is_refused_does_not_empty_another_node(self) -> None:
        self.script("POST pods/high/binding", (403, {}), (403, {}))
        self.preempt(HIGH, *DEARER)
        self.assertEqual((self.node_of("high"), self.evicted()), (NODE, set()))

    def test_an_outbid_pod_of_ours_loses_its_nomination_and_another_schedulers_is_left_alone_SERVE_OUTBID(self) -> None:
        leaving = running("a")
        leaving["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:00Z"
        mark = {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}
        leaving["status"] = {"conditions": [mark]}
        self.preempt(leaving, nominated(pod("ours", 500, priority=5)), nominated(pod("theirs", 500, "x", priority=5)))
        self.waits_with("ours", NO_CPU)
        self.assertEqual(self.nomination_of("ours"), NODE)
        self.mock.add(HIGH)
        wait_for(lambda: not self.nomination_of("ours"), "the nomination to be cleared", 30)
        self.let_go("a")
        self.assertEqual((self.node_of("high"), self.evicted()), (NODE, set()))
        self.assertEqual([call.what for call in self.mock.calls if "theirs" in call.what], [])

    # SERVE-OUTBID
    def test_a_nominee_that_no_eviction_would_help_gives_up_its_room(self) -> None:
        self.script("PATCH pods/high/status", (500, {}))
        self.preempt(nominated(HIGH), running("keeps", 500, 20), pod("small", 500, priority=5))
        self.assertEqual(self.node_of("small"), NODE)
        wait_for(lambda: not self.nomination_of("high"), "the nomination to be cleared", 30)

    def test_a_victim_that_waits_for_its_volume_is_withdrawn_and_not_deleted_SERVE_WITHDRAW(self) -> None:
        self.preempt(PROVISIONED, cluster.claim("data"), user("a", "data", 1000))
        self.calls("PATCH persistentvolumeclaims/data", 1)
        self.mock.add(HIGH)
        self.logged(f"default/a gave way to default/high on {NODE}")
        self.assertEqual(self.node_of("high"), NODE)
        self.waits_with("a", NO_CPU)
        self.assertEqual((self.evicted(), self.calls("POST pods/a/")), (set(), []))

    # SERVE-WITHDRAW, SERVE-DOUBT
    def test_a_victim_whose_binding_is_in_doubt_keeps_its_room_until_it_is_seen_bound(self) -> None:
        self.script("POST pods/a/binding", HANG)
        self.preempt(pod("a"))
        self.calls("POST pods/a/binding", 1)
        self.mock.add(HIGH)
        self.waits_with("high", "the binding of default/a is under way")
        self.assertEqual((self.evicted(), self.calls("POST pods/high")), (set(), []))
        self.mock.patch("pods", "a", {"spec": {"nodeName": NODE}})
        self.let_go("a")
        self.assertEqual(self.node_of("high"), NODE)
