#!/usr/bin/env python3
"""A real Kubernetes control plane on loopback: etcd, kube-apiserver and, on request, kube-scheduler.

`lab.py` alone starts one, prints its kubeconfig and stops on Ctrl-C or SIGTERM.
"""
from __future__ import annotations

import http.client
import json
import os
import secrets
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Callable, Iterable

Object = dict[str, Any]

VERSION = "1.34.3"
PREFIX = Path(os.environ.get("KUBE_PREFIX", Path.home() / ".cache" / f"kube-{VERSION}"))
CLUSTER_SCOPED = {"Node", "Namespace", "PersistentVolume", "StorageClass", "PriorityClass", "CSINode"}
CLUSTER_SCOPED |= {"CSIDriver", "VolumeAttachment", "RuntimeClass"}


def program(name: str) -> str:
    if not (PREFIX / "bin" / name).exists():
        packages = [f"kubernetes-server={VERSION}", f"kubernetes-client={VERSION}", "etcd"]
        subprocess.run(
            ["micromamba", "create", "-y", "-q", "-p", str(PREFIX), "-c", "conda-forge", *packages], check=True
        )
    return str(PREFIX / "bin" / name)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_for(check: Callable[[], Any], what: str, seconds: float = 120, every: float = 0.02) -> Any:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if found := check():
                return found
        except (OSError, http.client.HTTPException):
            pass
        time.sleep(every)
    raise TimeoutError(f"gave up waiting for {what}")


def certificate(folder: Path) -> tuple[Path, Path]:
    """Makes a key and a self-signed certificate for 127.0.0.1."""
    key, cert = folder / "key.pem", folder / "cert.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=lab -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", key, "-out", cert], check=True, capture_output=True)
    return key, cert


def collection(obj: Object) -> str:
    kind, version = obj["kind"], obj["apiVersion"]
    root = f"/apis/{version}" if "/" in version else f"/api/{version}"
    scope = "" if kind in CLUSTER_SCOPED else f"/namespaces/{obj['metadata'].get('namespace', 'default')}"
    plural = kind[:-1] + "ies" if kind.endswith("y") else kind + ("es" if kind.endswith("s") else "s")
    return f"{root}{scope}/{plural.lower()}"


class Lab:
    """A context manager that owns its processes and its scratch folder."""

    def __init__(self, *apiserver_flags: str) -> None:
        self._extra_flags = apiserver_flags

    def __enter__(self) -> Lab:
        self.dir = Path(tempfile.mkdtemp(prefix="kube-lab-"))
        self.token, self.port = secrets.token_hex(16), free_port()
        self.kubeconfig = self.dir / "kubeconfig"
        self._processes: list[subprocess.Popen[bytes]] = []
        self._local = threading.local()
        try:
            self._start_control_plane()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._processes):
            process.kill()
            process.wait()
        shutil.rmtree(self.dir)

    def _spawn(self, name: str, *flags: str) -> subprocess.Popen[bytes]:
        return self.adopt(name, program(name), *flags)

    def adopt(self, name: str, *command: str) -> subprocess.Popen[bytes]:
        """Starts a program that ends with the lab, and whose output goes to NAME.log in its folder."""
        with open(self.dir / f"{name}.log", "wb") as log:
            self._processes.append(subprocess.Popen(command, stdout=log, stderr=log))
        return self._processes[-1]

    def _start_control_plane(self) -> None:
        client, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.etcd_url = client
        self._spawn(
            "etcd",
            f"--data-dir={self.dir}/etcd",
            "--unsafe-no-fsync",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        )
        key, self.cert = certificate(self.dir)
        (self.dir / "tokens").write_text(f"{self.token},admin,admin,system:masters\n")
        self._tls = ssl.create_default_context(cafile=self.cert)
        self._apiserver_flags = [
            f"--etcd-servers={client}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            f"--tls-cert-file={self.cert}",
            f"--tls-private-key-file={key}",
            f"--token-auth-file={self.dir}/tokens",
            "--authorization-mode=RBAC",
            f"--service-account-key-file={self.cert}",
            f"--service-account-signing-key-file={key}",
            "--service-account-issuer=lab",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--allow-privileged",
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection",
            *self._extra_flags,
        ]
        self.kubeconfig.write_text(
            json.dumps(
                {
                    "apiVersion": "v1",
                    "kind": "Config",
                    "current-context": "lab",
                    "clusters": [
                        {
                            "name": "lab",
                            "cluster": {
                                "server": f"https://127.0.0.1:{self.port}",
                                "certificate-authority": str(self.cert),
                            },
                        }
                    ],
                    "users": [{"name": "admin", "user": {"token": self.token}}],
                    "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "admin"}}],
                }
            )
        )
        self.start_apiserver()

    def start_apiserver(self) -> None:
        """Also the way to bring it back after `self.apiserver.kill()`."""
        self.apiserver = self._spawn("kube-apiserver", *self._apiserver_flags)
        wait_for(lambda: self.send("GET", "/api/v1/namespaces/default")[0] == 200, "kube-apiserver", every=0.2)

    def start_volume_binder(self) -> subprocess.Popen[bytes]:
        return self.start_controllers("persistentvolume-binder-controller")

    def start_controllers(self, names: str) -> subprocess.Popen[bytes]:
        # It gives up on an API server that is not healthy within ten seconds.
        wait_for(lambda: self.send("GET", "/healthz")[0] == 200, "a healthy kube-apiserver", every=0.2)
        return self._spawn(
            "kube-controller-manager",
            f"--kubeconfig={self.kubeconfig}",
            f"--controllers={names}",
            "--pvclaimbinder-sync-period=2s",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=5000",
            "--kube-api-burst=5000",
        )

    def kubectl(self, *arguments: str) -> bytes:
        flags = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.dir}/kubectl"]
        return subprocess.check_output([program("kubectl"), *flags, *arguments])

    def start_scheduler(
        self, *flags: str, qps: float = 5000, burst: int = 5000, **config: Any
    ) -> subprocess.Popen[bytes]:
        self.scheduler_port = free_port()
        path = self.dir / "scheduler.json"
        path.write_text(
            json.dumps(
                {
                    "apiVersion": "kubescheduler.config.k8s.io/v1",
                    "kind": "KubeSchedulerConfiguration",
                    "clientConnection": {"kubeconfig": str(self.kubeconfig), "qps": qps, "burst": burst},
                    "leaderElection": {"leaderElect": False},
                    **config,
                }
            )
        )
        return self._spawn(
            "kube-scheduler",
            f"--config={path}",
            "--bind-address=127.0.0.1",
            f"--secure-port={self.scheduler_port}",
            f"--tls-cert-file={self.cert}",
            f"--tls-private-key-file={self.dir}/key.pem",
            "--authorization-always-allow-paths=/metrics",
            *flags,
        )

    def scheduler_metrics(self) -> dict[str, float]:
        connection = http.client.HTTPSConnection("127.0.0.1", self.scheduler_port, context=self._tls)
        connection.request("GET", "/metrics")
        lines = connection.getresponse().read().decode().splitlines()
        connection.close()
        return {
            name: float(value)
            for name, value in (line.rsplit(" ", 1) for line in lines if line.startswith(("scheduler_", "process_")))
        }

    def send(self, method: str, path: str, body: Object | None = None) -> tuple[int, bytes]:
        if not hasattr(self._local, "connection"):
            self._local.connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self._tls)
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        try:
            self._local.connection.request(
                method,
                path,
                None if body is None else json.dumps(body),
                {"Authorization": f"Bearer {self.token}", "Content-Type": kind},
            )
            reply = self._local.connection.getresponse()
            return reply.status, reply.read()
        except (OSError, http.client.HTTPException):
            del self._local.connection
            raise

    def watch(self, path: str) -> Iterable[bytes]:
        """The lines of a watch, on a connection of its own."""
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self._tls, timeout=120)
        connection.request("GET", path, headers={"Authorization": f"Bearer {self.token}"})
        return connection.getresponse()

    def call(self, method: str, path: str, body: Object | None = None) -> Object:
        status, text = self.send(method, path, body)
        if status >= 300:
            raise RuntimeError(f"{method} {path}: {status} {text.decode()[:600]}")
        return dict(json.loads(text))

    def create(self, obj: Object) -> Object:
        return self.call("POST", collection(obj), obj)

    def create_all(self, objects: Iterable[Object]) -> None:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(self.create, objects))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Lab() as lab:
        if "--scheduler" in sys.argv:
            lab.start_scheduler()
        print(f"export KUBECONFIG={lab.kubeconfig} PATH={PREFIX}/bin:$PATH", flush=True)
        signal.pause()
