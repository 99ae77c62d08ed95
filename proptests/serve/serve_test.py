"""`ecache serve` against mock_api.py. It also runs the tests of preempt_test.py."""
from __future__ import annotations

import os
import socket
import sys
import threading
import time
import unittest
from typing import Any

import cluster
from harness import NO_CPU, NODE, OTHER_NODE, PROVISIONED, SELECTED, TOKEN, Harness, lease, nominated, pod, user
from lab import Object
from mock_api import DROP, HANG, Answer, Call
from preempt_test import PreemptTest
from workload import rules

__all__ = ["PreemptTest", "ServeTest"]

# For the pod that is nested as deep as the API server allows.
sys.setrecursionlimit(50_000)
threading.stack_size(32 << 20)


class ServeTest(Harness):
    # SERVE-LIST, SERVE-OWN
    def test_the_last_page_counts_and_other_schedulers_waiting_pods_do_not_SERVE_OWN(self) -> None:
        self.script("LIST csinodes", (503, {}))
        theirs = [pod("a", 0, "other"), pod("runs", 500, "other", nodeName=NODE)]
        self.start(pod("big", 500), pod("a?b #", 500), pod("gated", 0, schedulingGates=[{"name": "g"}]), *theirs)
        self.assertEqual((self.node_of("a?b #"), self.message_of("big")), (NODE, NO_CPU))
        self.assertEqual([call.body["metadata"]["uid"] for call in self.calls("POST pods")], ["uid-a?b #"])
        self.assertEqual(len(self.calls("LIST pods")), 3)
        order = [call.what for call in self.mock.calls]
        self.assertNotIn("LIST csinodes", order[order.index("POST pods/a?b #/binding"):])
        self.assertEqual({call.what for call in self.calls("PATCH")}, {"PATCH pods/big/status"})

    def test_a_watch_resumes_at_its_bookmark_and_a_410_deletes_what_vanished_SERVE_LIST(self) -> None:
        self.start(pod("old", nodeName=NODE), pod("new"))
        self.assertEqual(self.message_of("new"), NO_CPU)
        bookmark: Object = {}
        self.mock.emit("pods", "BOOKMARK", bookmark)
        resumed = self.calls("WATCH pods", 2)[1]
        self.assertEqual(resumed.query["resourceVersion"], bookmark["metadata"]["resourceVersion"])
        del self.mock.objects["pods"]["old"]
        self.mock.emit("pods", "ERROR", {"code": 410})
        self.assertEqual(self.node_of("new"), NODE)

    # SERVE-LIST
    def test_a_list_starts_again_when_its_continue_token_expires(self) -> None:
        def expire(_: Call) -> Answer:
            del self.mock.objects["pods"]["old"]
            return 410, {}

        self.mock.scripts["LIST pods"] += [self.mock.answer, expire]
        self.start(pod("old", nodeName=NODE), pod("x"), pod("y"))
        self.assertEqual(self.node_of("x"), NODE)
        self.assertEqual(["continue" in call.query for call in self.calls("LIST pods")], [False, True, False])

    # SERVE-LIST
    def test_a_server_that_is_starting_denies_a_watch_then_puts_it_off_and_then_expires_it(self) -> None:
        self.script("WATCH pods", (403, {"message": "cannot watch pods"}), (429, {}), (410, {}))
        self.start(path="/behind/a/proxy/")
        for line in ["403 cannot watch pods", "429", "the watch expired"]:
            self.logged(f"/api/v1/pods: {line}")
        self.calls("LIST pods", 4)

    # SERVE-LIST
    def test_nothing_is_bound_between_a_failed_watch_and_the_next_list(self) -> None:
        self.mock.scripts["LIST nodes"].append(self.mock.answer)
        self.script("LIST nodes", (503, {"headers": {"Retry-After": "3"}}))
        self.script("WATCH nodes", (403, {}))
        self.start(cluster.node(1, "steady", 1))
        self.calls("LIST nodes", 2)
        self.mock.delete("nodes", NODE)
        self.mock.add(pod("a"))
        self.assert_binds_nothing()
        self.assertEqual(self.node_of("a"), OTHER_NODE)

    # SERVE-LIST, SERVE-RECHECK
    def test_a_binding_that_was_queued_when_a_watch_failed_is_looked_at_again(self) -> None:
        self.script("POST pods/a/binding", (429, {"headers": {"Retry-After": "2"}}))
        self.start(pod("a"), cluster.node(1, "steady", 1))
        self.calls("POST pods/a/binding", 1)
        del self.mock.objects["nodes"][NODE]
        self.mock.emit("nodes", "ERROR", {"code": 410})
        self.assertEqual(self.node_of("a"), OTHER_NODE)

    # SERVE-LIST
    def test_a_page_that_is_cut_off_is_asked_for_smaller(self) -> None:
        self.script("LIST pods", (200, {"cut": 3}))
        self.start(pod("a"))
        self.assertEqual(self.node_of("a"), NODE)
        self.assertEqual([call.query["limit"] for call in self.calls("LIST pods")], ["500", "125"])

    def test_another_schedulers_nominee_keeps_its_room_and_its_terms_SERVE_NOMINATED(self) -> None:
        nominee = nominated(pod("nominee", 600, "other", **rules("anti-affinity", "shunned")))
        # With no term of its own, and none among the placed pods, RULE-REPELLED would be left out (spec/preemption.md).
        self.start(nominee, pod("big", 600), pod("shunned", 0, **rules("anti-affinity", "nobody")))
        self.assertEqual(self.message_of("big"), NO_CPU)
        self.assertIn("existing pods anti-affinity", self.message_of("shunned"))
        self.mock.patch("pods", "nominee", {"status": {"nominatedNodeName": None}})
        self.assertEqual((self.node_of("big"), self.node_of("shunned")), (NODE, NODE))

    # SERVE-NOMINATED
    def test_our_own_nominee_keeps_its_room_and_then_takes_it(self) -> None:
        self.start(pod("victim", 500))
        self.node_of("victim")
        self.mock.add(nominated(pod("nominee")), pod("a", 500))
        self.assertEqual((self.message_of("a"), self.message_of("nominee")), (NO_CPU, NO_CPU))
        self.mock.delete("pods", "victim")
        self.assertEqual((self.node_of("nominee"), self.calls("POST pods/a/")), (NODE, []))

    # SERVE-NOMINATED
    def test_another_schedulers_nominee_is_not_placed_and_gives_way_to_a_higher_priority(self) -> None:
        self.start(nominated(pod("nominee", 600, "other", priority=5)), pod("equal", 600, priority=5))
        self.assertEqual(self.message_of("equal"), NO_CPU)
        self.mock.add(pod("higher", 600, priority=6))
        self.assertEqual(self.node_of("higher"), NODE)
        self.assertEqual([call.what for call in self.mock.calls if "nominee" in call.what], [])

    # SERVE-NOMINATED, SERVE-UNREADABLE
    def test_a_nominee_that_cannot_be_read_keeps_its_room(self) -> None:
        self.start(nominated(pod("nominee", 600, "other", tolerations=[{"operator": "Novel"}])), pod("a", 600))
        self.assertEqual(self.message_of("a"), NO_CPU)

    # SERVE-NOMINATED
    def test_a_nominee_keeps_its_room_while_it_backs_off(self) -> None:
        self.script("POST pods/nominee/binding", (403, {}), (403, {}))
        self.start(nominated(pod("nominee")), pod("a"))
        self.assertEqual((self.node_of("nominee"), self.calls("POST pods/a/")), (NODE, []))

    def test_a_429_is_sent_again_and_keeps_the_room_SERVE_BIND(self) -> None:
        self.script("POST pods/a/binding", (429, {"headers": {"Retry-After": "1"}}))
        self.start(pod("a"), pod("b"))
        self.assertEqual((self.node_of("a"), self.message_of("b")), (NODE, NO_CPU))

    # SERVE-BIND
    def test_a_refusal_frees_the_room_and_the_pod_is_tried_again(self) -> None:
        self.script("POST pods/a/binding", (403, {}))
        self.start(pod("a"), pod("b"))
        self.assertEqual(self.node_of("b"), NODE)
        self.assertEqual(self.waits_with("a", NO_CPU)["reason"], "Unschedulable")

    def test_after_a_refusal_the_other_nodes_are_tried_and_then_all_again_SERVE_AVOID(self) -> None:
        hung = {"message": 'Internal error occurred: failed calling webhook "w": context deadline exceeded'}
        self.script("POST pods/a/binding", (403, {"message": "not there"}), (500, hung))
        self.start(pod("a"), cluster.node(1, "steady", 1))
        self.assertEqual(self.waits_with("a", "was not bound to")["reason"], "SchedulerError")
        self.assertEqual(self.node_of("a"), NODE)
        self.assertEqual([call.body["target"]["name"] for call in self.calls("POST pods")], [NODE, OTHER_NODE, NODE])

    # SERVE-AVOID
    def test_a_pod_that_every_node_refuses_does_not_race_through_them(self) -> None:
        self.script("POST pods/a/binding", *[(403, {"message": "no"})] * 20)
        self.start(pod("a"), *(cluster.node(i, "steady", 1) for i in range(1, 20)))
        self.calls("POST pods", 1)
        time.sleep(1)
        self.assertLess(len(self.calls("POST pods")), 6)

    def test_hung_writes_in_one_namespace_do_not_delay_another_SERVE_FAIR(self) -> None:
        for i in range(100):
            self.script(f"POST pods/a{i}/binding", HANG)
            self.script(f"PATCH pods/b{i}/status", HANG)
            self.mock.add(pod(f"a{i}", 0), pod(f"b{i}", 2000))
        self.start()
        self.calls("POST pods", 64)
        self.calls("PATCH pods", 32)
        began = time.monotonic()
        for other in [pod("fits", 0), pod("waits", 2000)]:
            other["metadata"]["namespace"] = "other"
            self.mock.add(other)
        self.assertEqual((self.node_of("fits"), self.message_of("waits")), (NODE, NO_CPU))
        self.assertLess(time.monotonic() - began, 10)
        self.assertEqual(len(self.calls("POST pods/a")), 64)

    def test_a_binding_whose_answer_is_lost_keeps_its_room_through_the_409_SERVE_DOUBT(self) -> None:
        def lose(call: Call) -> Answer:
            self.mock.muted = True
            self.mock.answer(call)
            return DROP

        self.mock.scripts["POST pods/a/binding"].append(lose)
        self.start(pod("a"), pod("b"))
        self.calls("GET pods/a", 2)
        self.mock.unmute()
        self.logged("default/a is bound")
        self.assertEqual((self.message_of("b"), self.calls("POST pods/b")), (NO_CPU, []))

    # SERVE-DOUBT
    def test_doubt_ends_when_the_server_shows_a_refused_pod_unbound(self) -> None:
        self.script("POST pods/a/binding", (500, {}), (403, {}))
        self.start(pod("a"), pod("b"))
        self.assertEqual(self.node_of("b"), NODE)
        binds = [call.what for call in self.mock.calls if call.what.startswith(("POST pods", "GET pods"))]
        self.assertEqual(binds, ["POST pods/a/binding"] * 2 + ["GET pods/a", "POST pods/b/binding"])

    # SERVE-DOUBT
    def test_doubt_lasts_while_the_pod_cannot_be_read_and_the_log_says_why(self) -> None:
        self.script("POST pods/a/binding", (500, {}), (403, {}))
        self.script("GET pods/a", (403, {"message": "cannot get pods"}))
        self.start(pod("a"), pod("b"))
        self.assertEqual((self.node_of("a"), self.calls("POST pods/b")), (NODE, []))
        self.logged("cannot get pods")

    def test_a_condition_is_written_only_when_it_changes_SERVE_CONDITION(self) -> None:
        self.start(pod("a", 2000))
        self.assertEqual(self.message_of("a"), NO_CPU)
        self.stop()
        self.start(pod("b", 2000))
        self.assertEqual(self.message_of("b"), NO_CPU)
        self.mock.add(pod("joins", 2000))
        self.assertEqual(self.message_of("joins"), NO_CPU)
        self.mock.add(cluster.node(1, "steady", 1))
        self.assertEqual(self.message_of("a", 2), "0/2 nodes are available: 2 Insufficient cpu.")
        self.assertTrue(all({"uid", "resourceVersion"} <= call.body["metadata"].keys() for call in self.calls("PATCH")))

    # SERVE-CONDITION
    def test_every_pod_gets_a_condition_while_the_message_keeps_changing(self) -> None:
        def grow(call: Call) -> Answer:
            self.mock.add(cluster.node(len(self.mock.objects["nodes"]), "steady", 1))
            time.sleep(0.01)
            return self.mock.answer(call)

        names = [f"p{i:03}" for i in range(120)]
        for name in names:
            self.mock.scripts[f"PATCH pods/{name}/status"] += [grow] * 100
        self.start(*(pod(name, 2000) for name in names))
        first = self.calls("PATCH pods", 140)[:140]
        self.assertEqual(len({call.what for call in first}), len(names))

    def test_events_say_where_a_pod_went_or_why_it_waits_SERVE_EVENTS(self) -> None:
        self.script("POST events", (429, {}))
        self.start(pod("a"), pod("b"))
        self.calls("POST events", 3)
        self.assert_binds_nothing()
        events = [(e["involvedObject"]["uid"], e["type"], e["reason"], e["message"])
                  for e in self.mock.objects["events"].values()]
        self.assertCountEqual(events, [("uid-a", "Normal", "Scheduled", f"Successfully assigned default/a to {NODE}"),
                                       ("uid-b", "Warning", "FailedScheduling", NO_CPU)])

    def park(self, count: int) -> list[str]:
        """Starts with pods that fit nowhere, and waits until each has its condition and its Event."""
        names = [f"p{i}" for i in range(count)]
        self.start(*(pod(name, 2000) for name in names))
        self.calls("PATCH pods", count)
        self.calls("POST events", count)
        return names

    def test_rewrites_trickle_out_SERVE_REWRITE(self) -> None:
        self.park(150)
        before = len(self.calls("PUT leases"))
        self.mock.add(cluster.node(1, "steady", 1))
        self.calls("PATCH pods", 300)
        self.calls("POST events", 300)
        # The Lease is renewed once for every 100 rewrites, or more often if the server is slow.
        self.assertGreaterEqual(len(self.calls("PUT leases")) - before, 2)
        self.assertEqual((len(self.calls("PATCH pods")), len(self.calls("POST events"))), (300, 300))

    # SERVE-REWRITE, SERVE-FAIR
    def test_hung_rewrites_hold_up_no_binding_and_no_first_condition(self) -> None:
        for name in self.park(40):
            self.script(f"PATCH pods/{name}/status", HANG)
        self.mock.add(cluster.node(1, "steady", 1))
        self.calls("PATCH pods", 44)
        self.mock.add(pod("fits"), pod("new", 2000))
        self.assertEqual(self.node_of("fits"), NODE)
        self.assertIn("0/2 nodes", self.message_of("new"))
        self.assertEqual(len(self.calls("PATCH pods/p")), 44)

    def holder(self) -> Any:
        return self.mock.objects["leases"]["ecache"]["spec"]["holderIdentity"]

    def test_a_replica_waits_for_the_lease_to_expire_and_gives_it_up_when_it_stops_SERVE_LEASE(self) -> None:
        self.start(lease("rival", 3), pod("a"))
        self.logged("held by rival")
        self.assert_binds_nothing()
        self.assertEqual(self.node_of("a"), NODE)
        self.assertIn("resourceVersion", self.calls("PUT leases/ecache")[0].body["metadata"])
        self.assertTrue(self.holder().startswith(socket.gethostname()))
        self.stop()
        self.assertEqual(self.holder(), "")

    # SERVE-LEASE
    def test_a_leader_that_loses_the_lease_stops(self) -> None:
        self.start()
        self.logged("held by this replica")
        self.mock.patch("leases", "ecache", lease("rival", 60))
        self.logged("held by rival")
        self.mock.add(pod("a"))
        self.assert_binds_nothing()
        self.stop()
        self.assertEqual(self.holder(), "rival")
        self.start(flag="--leader-elect=false")
        self.assertEqual(self.node_of("a"), NODE)

    # SERVE-LEASE
    def test_a_leader_that_cannot_renew_stops_before_the_lease_expires(self) -> None:
        self.script("PUT leases/ecache", *[(500, {"message": "down"})] * 20)
        self.start()
        self.logged("held by this replica")
        time.sleep(10)
        self.mock.add(pod("a"))
        self.assert_binds_nothing()

    # SERVE-LEASE
    def test_only_a_server_without_leases_is_served_without_one(self) -> None:
        self.script("POST leases", (403, {}), (404, {"message": 'namespaces "kube-system" not found'}), (404, {}))
        self.start(pod("a"))
        self.assertEqual(self.node_of("a"), NODE)
        self.assertEqual(len(self.calls("POST leases")), 3)
        self.logged("has no Leases")

    def test_a_log_that_nobody_reads_stalls_nothing_and_is_bounded_SERVE_LOG(self) -> None:
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        noisy = [pod(f"x{i}", 0, tolerations=[{"operator": "N" * 50_000}]) for i in range(40)]
        for last in ["read", "never read"]:
            self.start(*noisy, pod(last, 0), stderr=writer)
            self.assertEqual(self.node_of(last), NODE)
            text = b""
            while last == "read" and b"were dropped" not in text:
                self.assertLess(len(text), 1_500_000)
                text += os.read(reader, 1 << 16)
            self.stop()

    def test_the_deepest_pod_that_the_server_stores_stops_nothing_SERVE_UNREADABLE(self) -> None:
        fields: Object = {}
        for _ in range(9990):
            fields = {"f:a": fields}
        deep = pod("deep", 0, tolerations=[{"operator": "Novel"}])
        deep["metadata"]["managedFields"] = [{"fieldsV1": fields}]
        self.start(deep, pod("a"))
        self.assertEqual(self.node_of("a"), NODE)
        self.assertIn("spec.tolerations[0].operator", self.message_of("deep"))

    # SERVE-UNREADABLE
    def test_a_pod_that_cannot_be_read_keeps_its_terms(self) -> None:
        odd = pod("odd", 0, nodeName=NODE, overhead={"cpu": "much"}, **rules("anti-affinity", "shunned"))
        self.start(odd, pod("shunned", 0))
        self.assertIn("existing pods anti-affinity", self.message_of("shunned"))

    # SERVE-UNREADABLE
    def test_a_pod_that_cannot_be_read_fills_its_node_or_waits(self) -> None:
        self.mock.add(cluster.node(1, "steady", 1))
        strange = pod("y", 0, tolerations=[{"operator": "Novel"}])
        self.start(pod("x", 0, nodeName=NODE, overhead={"cpu": "much"}), strange, pod("z"))
        self.assertEqual(self.node_of("z"), OTHER_NODE)
        self.assertIn("cannot read Pod default/y: spec.tolerations[0].operator", self.message_of("y"))

    def start_with_claim(self, *objects: Object) -> None:
        self.start(*objects, cluster.claim("data"), user("a", "data"))

    def bind_claim(self, volume: str) -> None:
        done = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
        self.mock.patch("persistentvolumeclaims", "data", {"metadata": done, "spec": {"volumeName": volume}})

    def test_a_static_volume_is_bound_before_the_pod_SERVE_VOLUMES(self) -> None:
        self.script("PATCH persistentvolumes/disk", (409, {}))
        self.start_with_claim(cluster.LOCAL, cluster.volume("disk", NODE))
        patch = self.calls("PATCH persistentvolumes/disk", 2)[1].body
        self.assertEqual(patch["spec"]["claimRef"]["uid"], "uid-data")
        self.assertEqual(patch["metadata"]["annotations"], {"pv.kubernetes.io/bound-by-controller": "yes"})
        self.assertIn("resourceVersion", patch["metadata"])
        self.assertEqual(self.calls("POST pods"), [])
        self.bind_claim("disk")
        self.assertEqual(self.node_of("a"), NODE)

    # SERVE-VOLUMES
    def test_a_volume_goes_to_one_claim_and_all_of_that_claims_pods_wait_for_it(self) -> None:
        rival = [cluster.claim("rival"), user("c", "rival")]
        self.start_with_claim(cluster.LOCAL, cluster.volume("disk", NODE), user("b", "data"), *rival)
        self.assertIn("didn't find available persistent volumes", self.message_of("c"))
        patches = self.calls("PATCH persistentvolumes/disk", 1)
        self.assertEqual({call.body["spec"]["claimRef"]["name"] for call in patches}, {"data"})
        self.assertEqual(self.calls("POST pods"), [])
        self.bind_claim("disk")
        self.assertEqual((self.node_of("a"), self.node_of("b")), (NODE, NODE))

    # SERVE-VOLUMES, SERVE-AVOID
    def test_a_provisioner_gives_up_and_then_makes_a_volume_elsewhere(self) -> None:
        self.start_with_claim(PROVISIONED, cluster.node(1, "steady", 1))
        self.calls("PATCH persistentvolumeclaims/data", 1)
        self.mock.patch("persistentvolumeclaims", "data", {"metadata": {"annotations": {SELECTED: None}}})
        again = self.calls("PATCH persistentvolumeclaims/data", 2)[1]
        self.assertEqual(again.body["metadata"]["annotations"], {SELECTED: OTHER_NODE})
        self.bind_claim("made")
        self.mock.add(cluster.volume("made", NODE))
        self.assertEqual(self.node_of("a"), NODE)

    def provision(self) -> None:
        self.mock.add(cluster.volume("made", NODE))
        self.bind_claim("made")

    def test_a_rival_that_came_while_the_volume_was_made_stops_the_binding_SERVE_RECHECK(self) -> None:
        self.start(PROVISIONED, cluster.claim("data"), user("a", "data", **rules("anti-affinity", "rival")))
        self.calls("PATCH persistentvolumeclaims/data", 1)
        self.mock.add(pod("rival", 0, "other", nodeName=NODE), pod("witness", 2000))
        self.message_of("witness")
        self.provision()
        self.waits_with("a", "anti-affinity")
        self.assertEqual(self.calls("POST pods"), [])

    # SERVE-RECHECK
    def test_the_second_look_does_not_lose_the_pod_its_room(self) -> None:
        self.start(PROVISIONED, cluster.claim("data"), user("a", "data", 1000), flag="--workers=4")
        self.calls("PATCH persistentvolumeclaims/data", 1)
        self.mock.add(pod("urgent", priority=1000))
        self.assertEqual(self.message_of("urgent"), NO_CPU)
        self.provision()
        self.assertEqual(self.node_of("a"), NODE)
        self.assert_binds_nothing()
        self.assertEqual(self.calls("POST pods/urgent"), [])

    def test_sigterm_does_not_wait_for_an_answer_SERVE_STOP(self) -> None:
        def stop(_: Call) -> Answer:
            self.ecache.terminate()
            self.ecache.wait()
            return DROP

        for what in ["LIST pods", "POST pods/a/binding"]:
            self.mock.scripts[what].append(stop)
            with self.mock.changed:  # No call is answered until self.ecache is this process.
                self.start(pod("a"))
            self.assertEqual(self.ecache.wait(20), 0)

    def test_the_token_rotates_is_not_logged_and_follows_no_redirect_SERVE_TRUST(self) -> None:
        elsewhere = {"Location": f"https://127.0.0.1:{self.mock.server_port}/api/v1/elsewhere"}
        self.script("LIST nodes", (307, {"headers": elsewhere, "message": "first-secret"}))
        self.start()
        self.logged("every list is complete")
        TOKEN.write_text("second-secret")
        self.mock.add(pod("a"))
        tokens = [self.mock.calls[0].token, self.calls("POST pods", 1)[0].token]
        self.assertEqual(tokens, ["first-secret", "second-secret"])
        self.assertEqual(self.calls("LIST elsewhere"), [])

    # SERVE-TRUST
    def test_a_server_that_is_not_trusted_hears_nothing(self) -> None:
        for trusted, host in [(False, "127.0.0.1"), (True, "localhost")]:
            self.start(trusted=trusted, host=host)
            self.logged("certificate")
            self.stop()
        self.assertEqual(self.mock.calls, [])

    # SERVE-TRUST
    def test_a_proxy_is_used_for_all_but_loopback(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as proxy:
            proxy.settimeout(30)
            env = {"HTTPS_PROXY": f"http://127.0.0.1:{proxy.getsockname()[1]}"}
            self.start(pod("a"), env=env)
            self.assertEqual(self.node_of("a"), NODE)
            self.stop()
            self.start(host="cluster.invalid", env=env)
            with proxy.accept()[0] as connection:
                self.assertTrue(connection.recv(4096).startswith(b"CONNECT cluster.invalid:"))


if __name__ == "__main__":
    unittest.main(verbosity=2)
