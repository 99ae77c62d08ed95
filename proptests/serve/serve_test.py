"""`ecache serve` against mock_api.py. The environment variable ECACHE names the program."""
from __future__ import annotations

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import cluster
from lab import Object, certificate, wait_for
from mock_api import DROP, Answer, Call, Mock

FOLDER = tempfile.TemporaryDirectory()
unittest.addModuleCleanup(FOLDER.cleanup)
KEY, CERT = certificate(Path(FOLDER.name))
TOKEN, LOG = Path(FOLDER.name, "token"), Path(FOLDER.name, "log")
NODE, OTHER_NODE = "node-0000", "node-0001"
NO_CPU = "0/1 nodes are available: 1 Insufficient cpu."
SELECTED = "volume.kubernetes.io/selected-node"


def pod(name: str, millis: int = 1000, scheduler: str = "ecache", /, **spec: Any) -> Object:
    """By default it fills a node."""
    return cluster.pod(name, name, millis, scheduler, **spec)


def user(name: str, claim: str) -> Object:
    return pod(name, 0, volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": claim}}])


class ServeTest(unittest.TestCase):
    def setUp(self) -> None:
        self.mock = Mock(KEY, CERT)
        self.addCleanup(self.mock.server_close)
        self.addCleanup(self.mock.shutdown)
        self.mock.add(cluster.node(0, "steady", 1))
        TOKEN.write_text("first-secret\n")

    def start(self, *objects: Object, trusted: bool = True, host: str = "127.0.0.1", path: str = "") -> None:
        self.mock.add(*objects)
        flags = [f"--server=https://{host}:{self.mock.server_port}{path}", f"--token-file={TOKEN}"]
        with LOG.open("w") as log:
            command = [os.environ["ECACHE"], "serve", *flags, *[f"--ca-file={CERT}"] * trusted]
            self.ecache = subprocess.Popen(command, stdout=log, stderr=log)
        self.addCleanup(self.stop)

    # SERVE-STOP, SERVE-TRUST: every test ends so.
    def stop(self) -> None:
        self.ecache.terminate()
        try:
            self.assertEqual(self.ecache.wait(60), 0, LOG.read_text())
        finally:
            self.ecache.kill()
        self.assertNotIn("secret", LOG.read_text())

    def script(self, what: str, *answers: Answer) -> None:
        left = iter(answers)
        self.mock.scripts[what] += [lambda _: next(left)] * len(answers)

    def calls(self, what: str, at_least: int = 0) -> list[Call]:
        def made() -> list[Call]:
            return [call for call in self.mock.calls if call.what.startswith(what)]

        wait_for(lambda: len(made()) >= at_least, what, 30)
        return made()

    def node_of(self, name: str) -> Any:
        return wait_for(lambda: self.mock.objects["pods"][name]["spec"].get("nodeName"), f"{name}'s binding", 30)

    def message_of(self, name: str, count: int = 1) -> Any:
        return self.calls(f"PATCH pods/{name}/status", count)[-1].body["status"]["conditions"][0]["message"]

    def logged(self, text: str) -> None:
        wait_for(lambda: text in LOG.read_text(), text, 30)

    # SERVE-LIST, SERVE-OWN
    def test_the_last_page_counts_and_other_schedulers_waiting_pods_do_not(self) -> None:
        self.script("LIST csinodes", (503, {}))
        theirs = [pod("a", 0, "other"), pod("runs", 500, "other", nodeName=NODE)]
        self.start(pod("big", 500), pod("a?b #", 500), pod("gated", 0, schedulingGates=[{"name": "g"}]), *theirs)
        self.assertEqual((self.node_of("a?b #"), self.message_of("big")), (NODE, NO_CPU))
        self.assertEqual([call.body["metadata"]["uid"] for call in self.calls("POST")], ["uid-a?b #"])
        self.assertEqual(len(self.calls("LIST pods")), 3)
        order = [call.what for call in self.mock.calls]
        self.assertNotIn("LIST csinodes", order[order.index("POST pods/a?b #/binding"):])
        self.assertEqual({call.what for call in self.calls("PATCH")}, {"PATCH pods/big/status"})

    # SERVE-LIST
    def test_a_watch_resumes_at_its_bookmark_and_a_410_deletes_what_vanished(self) -> None:
        self.start(pod("old", nodeName=NODE), pod("new"))
        self.assertEqual(self.message_of("new"), NO_CPU)
        self.mock.emit("pods", "BOOKMARK", {})
        self.assertEqual(self.calls("WATCH pods", 2)[1].query["resourceVersion"], str(len(self.mock.events)))
        del self.mock.objects["pods"]["old"]
        self.mock.emit("pods", "ERROR", {"code": 410})
        self.assertEqual(self.node_of("new"), NODE)

    # SERVE-LIST
    def test_a_list_starts_again_when_its_continue_token_expires(self) -> None:
        def expire(_: Call) -> Answer:
            del self.mock.objects["pods"]["old"]
            return 410, {}

        self.mock.scripts["LIST pods"] += [self.mock.answer, expire]
        self.start(pod("old", nodeName=NODE), pod("a"), pod("b"))
        self.assertEqual(self.node_of("a"), NODE)
        self.assertEqual(["continue" in call.query for call in self.calls("LIST pods")], [False, True, False])

    # SERVE-LIST
    def test_a_server_that_is_starting_denies_a_watch_then_puts_it_off_and_then_expires_it(self) -> None:
        self.script("WATCH pods", (403, {"message": "cannot watch pods"}), (429, {}), (410, {}))
        self.start(path="/behind/a/proxy/")
        for line in ["403 cannot watch pods", "429; trying again in 1 s", "the watch expired"]:
            self.logged(f"/api/v1/pods: {line}")
        self.calls("LIST pods", 2)

    # SERVE-BIND
    def test_a_429_is_sent_again_and_keeps_the_room(self) -> None:
        self.script("POST pods/a/binding", (429, {"headers": {"Retry-After": "1"}}))
        self.start(pod("a"), pod("b"))
        self.assertEqual((self.node_of("a"), self.message_of("b")), (NODE, NO_CPU))

    # SERVE-BIND
    def test_a_refusal_frees_the_room_and_the_pod_is_tried_again(self) -> None:
        self.script("POST pods/a/binding", (403, {}))
        self.start(pod("a"), pod("b"))
        self.assertEqual((self.node_of("b"), self.message_of("a")), (NODE, NO_CPU))

    # SERVE-DOUBT
    def test_a_binding_whose_answer_is_lost_keeps_its_room_through_the_409(self) -> None:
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
        binds = [call.what for call in self.mock.calls if call.what.startswith(("POST", "GET"))]
        self.assertEqual(binds, ["POST pods/a/binding"] * 2 + ["GET pods/a", "POST pods/b/binding"])

    # SERVE-DOUBT
    def test_doubt_lasts_while_the_pod_cannot_be_read_and_the_log_says_why(self) -> None:
        self.script("POST pods/a/binding", (500, {}), (403, {}))
        self.script("GET pods/a", (403, {"message": "cannot get pods"}))
        self.start(pod("a"), pod("b"))
        self.assertEqual((self.node_of("a"), self.calls("POST pods/b")), (NODE, []))
        self.logged("cannot get pods")

    # SERVE-CONDITION
    def test_a_condition_is_written_only_when_it_changes(self) -> None:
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

    # SERVE-UNREADABLE
    def test_a_pod_that_cannot_be_read_fills_its_node_or_waits(self) -> None:
        strange = {"tolerations": [{"operator": "Novel"}]}
        self.mock.add(cluster.node(1, "steady", 1))
        self.start(pod("x", 0, nodeName=NODE, **strange), pod("y", 0, **strange), pod("z"))
        self.assertEqual(self.node_of("z"), OTHER_NODE)
        self.assertIn("cannot read Pod default/y: spec.tolerations[0].operator", self.message_of("y"))

    def start_with_claim(self, *objects: Object) -> None:
        self.start(*objects, cluster.claim("data"), user("a", "data"))

    def bind_claim(self, volume: str) -> None:
        done = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
        self.mock.patch("persistentvolumeclaims", "data", {"metadata": done, "spec": {"volumeName": volume}})

    # SERVE-VOLUMES
    def test_a_static_volume_is_bound_before_the_pod(self) -> None:
        self.script("PATCH persistentvolumes/disk", (409, {}))
        self.start_with_claim(cluster.LOCAL, cluster.volume("disk", NODE))
        patch = self.calls("PATCH persistentvolumes/disk", 2)[1].body
        self.assertEqual(patch["spec"]["claimRef"]["uid"], "uid-data")
        self.assertEqual(patch["metadata"]["annotations"], {"pv.kubernetes.io/bound-by-controller": "yes"})
        self.assertIn("resourceVersion", patch["metadata"])
        self.assertEqual(self.calls("POST"), [])
        self.bind_claim("disk")
        self.assertEqual(self.node_of("a"), NODE)

    # SERVE-VOLUMES
    def test_a_volume_goes_to_one_claim_and_all_of_that_claims_pods_wait_for_it(self) -> None:
        rival = [cluster.claim("rival"), user("c", "rival")]
        self.start_with_claim(cluster.LOCAL, cluster.volume("disk", NODE), user("b", "data"), *rival)
        self.assertIn("didn't find available persistent volumes", self.message_of("c"))
        patches = self.calls("PATCH persistentvolumes/disk", 1)
        self.assertEqual({call.body["spec"]["claimRef"]["name"] for call in patches}, {"data"})
        self.assertEqual(self.calls("POST"), [])
        self.bind_claim("disk")
        self.assertEqual((self.node_of("a"), self.node_of("b")), (NODE, NODE))

    # SERVE-VOLUMES
    def test_a_provisioner_gives_up_and_then_makes_a_volume_elsewhere(self) -> None:
        self.start_with_claim(cluster.LOCAL | {"provisioner": "example.com/disks"}, cluster.node(1, "steady", 1))
        self.calls("PATCH persistentvolumeclaims/data", 1)
        self.mock.patch("persistentvolumeclaims", "data", {"metadata": {"annotations": {SELECTED: None}}})
        again = self.calls("PATCH persistentvolumeclaims/data", 2)[1]
        self.assertEqual(again.body["metadata"]["annotations"], {SELECTED: NODE})
        self.bind_claim("made")
        self.mock.add(cluster.volume("made", OTHER_NODE))
        self.assertEqual(self.node_of("a"), OTHER_NODE)

    # SERVE-STOP
    def test_sigterm_does_not_wait_for_an_answer(self) -> None:
        def stop(_: Call) -> Answer:
            self.ecache.terminate()
            self.ecache.wait()
            return DROP

        for what in ["LIST pods", "POST pods/a/binding"]:
            self.mock.scripts[what].append(stop)
            with self.mock.changed:  # No call is answered until self.ecache is this process.
                self.start(pod("a"))
            self.assertEqual(self.ecache.wait(20), 0)

    # SERVE-TRUST
    def test_the_token_rotates_is_not_logged_and_follows_no_redirect(self) -> None:
        elsewhere = {"Location": f"https://127.0.0.1:{self.mock.server_port}/api/v1/elsewhere"}
        self.script("LIST nodes", (307, {"headers": elsewhere, "message": "first-secret"}))
        self.start()
        self.logged("every list is complete")
        TOKEN.write_text("second-secret")
        self.mock.add(pod("a"))
        self.assertEqual([self.mock.calls[0].token, self.calls("POST", 1)[0].token], ["first-secret", "second-secret"])
        self.assertEqual(self.calls("LIST elsewhere"), [])

    # SERVE-TRUST
    def test_a_server_that_is_not_trusted_hears_nothing(self) -> None:
        for trusted, host in [(False, "127.0.0.1"), (True, "localhost")]:
            self.start(trusted=trusted, host=host)
            self.logged("certificate")
            self.stop()
        self.assertEqual(self.mock.calls, [])


if __name__ == "__main__":
    unittest.main()
