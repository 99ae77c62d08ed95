"""An API server small enough to misbehave on request. It keeps every event.

Names are unique across namespaces.
"""
from __future__ import annotations

import copy
import json
import re
import ssl
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Callable, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from lab import Object, collection

Answer = tuple[int, Object]
DROP: Answer = (0, {})  # Closes the connection without a word.
HANG: Answer = (1, {})  # Keeps it open without a word.


class Call(NamedTuple):
    what: str  # Such as "LIST pods", "WATCH nodes", "POST pods/web/binding" or "PATCH persistentvolumes/disk".
    query: dict[str, str]
    body: Object
    token: str


def merge(into: Object, patch: Object) -> None:
    for key, value in patch.items():
        if isinstance(value, dict):
            merge(into.setdefault(key, {}), value)
        elif value is None:
            into.pop(key, None)
        else:
            into[key] = value


class Mock(ThreadingHTTPServer):
    request_queue_size = 256
    page_size = 2  # Whatever the client asks for.

    def __init__(self, key: Path, cert: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cert, key)
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.changed = threading.Condition()
        self.objects: dict[str, dict[str, Object]] = defaultdict(dict)
        self.events: list[tuple[str, Object]] = []  # An event's version is its place here, counted from 1.
        self.calls: list[Call] = []
        self.scripts: dict[str, list[Callable[[Call], Answer]]] = defaultdict(list)  # Each answers one call.
        self.muted = False  # Watches hold their events back.
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, *_: Any) -> None:
        """Connections break all the time here."""

    def emit(self, plural: str, kind: str, obj: Object) -> None:
        with self.changed:
            obj.setdefault("metadata", {})["resourceVersion"] = str(len(self.events) + 1)
            self.events.append((plural, {"type": kind, "object": copy.deepcopy(obj)}))
            self.changed.notify_all()

    def add(self, *objects: Object) -> None:
        with self.changed:
            for obj in copy.deepcopy(objects):
                plural, name = collection(obj).rsplit("/", 1)[1], obj["metadata"]["name"]
                obj["metadata"]["uid"] = f"uid-{name}"
                self.objects[plural][name] = obj
                self.emit(plural, "ADDED", obj)

    def patch(self, plural: str, name: str, patch: Object) -> None:
        with self.changed:
            merge(self.objects[plural][name], patch)
            self.emit(plural, "MODIFIED", self.objects[plural][name])

    def delete(self, plural: str, name: str) -> None:
        with self.changed:
            self.emit(plural, "DELETED", self.objects[plural].pop(name))

    def unmute(self) -> None:
        with self.changed:
            self.muted = False
            self.changed.notify_all()

    def answer(self, call: Call) -> Answer:
        """As a server that behaves would."""
        method, path = call.what.split(" ", 1)
        plural, name = (path + "/").split("/")[:2]
        if method == "LIST":
            items = [obj for _, obj in sorted(self.objects[plural].items())]
            start = int(call.query.get("continue", "+0")[1:])
            end = start + self.page_size
            metadata = {"resourceVersion": str(len(self.events)), "continue": f"+{end}" if end < len(items) else ""}
            return 200, {"metadata": metadata, "items": items[start:end]}
        if method == "WATCH":
            return 200, {}
        if method == "POST" and not name:
            name = call.body["metadata"]["name"]
            if name in self.objects[plural]:
                return 409, {}
            self.objects[plural][name] = copy.deepcopy(call.body)
            self.emit(plural, "ADDED", self.objects[plural][name])
            return 201, self.objects[plural][name]
        if name not in self.objects[plural]:
            return 404, {}
        obj, given = self.objects[plural][name], call.body.get("metadata", call.body.get("preconditions", {}))
        if any(given[key] != obj["metadata"][key] for key in {"uid", "resourceVersion"} & given.keys()):
            return 409, {}
        if method == "POST" and "nodeName" in obj["spec"]:
            return 409, {}
        if method == "DELETE":  # There is no kubelet, so the pod stays until a test removes it.
            self.patch(plural, name, {"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}})
        elif method != "GET":
            patch = {"spec": {"nodeName": call.body["target"]["name"]}} if method == "POST" else call.body
            self.patch(plural, name, patch)
        return 200, obj


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Mock

    def log_message(self, *_: Any) -> None:
        pass

    def do_GET(self) -> None:
        mock, url = self.server, urlsplit(self.path)
        query, path = dict(parse_qsl(url.query)), unquote(re.sub("^namespaces/[^/]+/", "", url.path.split("/v1/")[1]))
        method = self.command
        if method == "GET" and "/" not in path:
            method = "WATCH" if "watch" in query else "LIST"
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        call = Call(f"{method} {path}", query, body, self.headers.get("Authorization", "").removeprefix("Bearer "))
        with mock.changed:
            status, answer = (mock.scripts[call.what].pop(0) if mock.scripts[call.what] else mock.answer)(call)
            mock.calls.append(call)
            text = json.dumps(answer).encode()
        self.close_connection = status < 100 or method == "WATCH" or "cut" in answer
        if (status, answer) == HANG:
            time.sleep(60)
        if status < 100:
            return
        self.send_response(status)
        if method == "WATCH" and status == 200:
            self.end_headers()
            return self.stream(path, int(query["resourceVersion"]))
        self.send_header("Content-Length", str(len(text)))
        for header, value in answer.get("headers", {}).items():
            self.send_header(header, value)
        self.end_headers()
        self.wfile.write(text[:answer.get("cut")])

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def stream(self, plural: str, seen: int) -> None:
        """A bookmark or an error is the last that a watch says."""
        mock = self.server
        while True:
            with mock.changed:
                mock.changed.wait_for(lambda: len(mock.events) > seen and not mock.muted)
                of, event = mock.events[seen]
            seen += 1
            if of == plural:
                self.wfile.write(json.dumps(event).encode() + b"\n")
                if event["type"] in ("BOOKMARK", "ERROR"):
                    return
