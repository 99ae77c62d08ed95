"""Starts `ecache serve` against mock_api.py. The environment variable ECACHE names the program."""
from __future__ import annotations

import atexit
import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

import cluster
from lab import Object, certificate, wait_for
from mock_api import Answer, Call, Mock

FOLDER = tempfile.TemporaryDirectory()
atexit.register(FOLDER.cleanup)
KEY, CERT = certificate(Path(FOLDER.name))
TOKEN, LOG = Path(FOLDER.name, "token"), Path(FOLDER.name, "log")
NODE, OTHER_NODE = "node-0000", "node-0001"
NO_CPU = "0/1 nodes are available: 1 Insufficient cpu."
SELECTED = "volume.kubernetes.io/selected-node"
PROVISIONED = cluster.LOCAL | {"provisioner": "example.com/disks"}


def pod(name: str, millis: int = 1000, scheduler: str = "ecache", /, **spec: Any) -> Object:
    """By default it fills a node."""
    return cluster.pod(name, name, millis, scheduler, **spec)


def user(name: str, claim: str, millis: int = 0, **spec: Any) -> Object:
    return pod(name, millis, volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": claim}}], **spec)


def nominated(nominee: Object) -> Object:
    return nominee | {"status": {"nominatedNodeName": NODE}}


def lease(holder: str, seconds: int) -> Object:
    spec = {"holderIdentity": holder, "leaseDurationSeconds": seconds}
    return {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "ecache"}, "spec": spec}


class Harness(unittest.TestCase):
    def setUp(self) -> None:
        self.mock = Mock(KEY, CERT)
        self.addCleanup(self.mock.server_close)
        self.addCleanup(self.mock.shutdown)
        self.mock.add(cluster.node(0, "steady", 1))
        TOKEN.write_text("first-secret\n")

    def start(self, *objects: Object, trusted: bool = True, host: str = "127.0.0.1", path: str = "",
              flag: str = "--workers=1", env: dict[str, str] | None = None, stderr: int | None = None) -> None:
        self.mock.add(*objects)
        flags = [f"--server=https://{host}:{self.mock.server_port}{path}", f"--token-file={TOKEN}", *flag.split()]
        with LOG.open("w") as log:
            command = [os.environ["ECACHE"], "serve", *flags, *[f"--ca-file={CERT}"] * trusted]
            self.ecache = subprocess.Popen(command, stdout=log, stderr=stderr or log, env=env)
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

    def waits_with(self, name: str, text: str) -> Any:
        def condition() -> Any:
            conditions = self.mock.objects["pods"][name].get("status", {}).get("conditions", [])
            return next((each for each in conditions if text in each["message"]), None)

        return wait_for(condition, f"{name} to say {text}", 30)

    def assert_binds_nothing(self) -> None:
        before = len(self.calls("POST pods"))
        time.sleep(1)
        self.assertEqual(self.calls("POST pods")[before:], [])

    def logged(self, text: str) -> None:
        wait_for(lambda: text in LOG.read_text(), text, 30)
