"""Start dsh's web profile and use it over the HTTP/WebSocket API its own UI uses."""

from __future__ import annotations

import http.client
import json
import os
import re
import shutil
import subprocess
import sysconfig
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from websockets.sync.client import connect

from testbed.wheel_fixes import wheel_fixes

# Gets the request's `questions`; returns an option label, a full answer item, or None to dismiss.
Answerer = Callable[[list[dict]], "str | dict | None"]


MODEL_KEY = "sk-" + "7f3a" * 8
UPLOAD_TOKEN = "upload-" + "c91d" * 6


def dsh_executable() -> str:
    """$DSH_BIN, or else the dsh that is installed beside this Python."""
    return os.environ.get("DSH_BIN") or shutil.which("dsh", path=sysconfig.get_path("scripts"))


class RpcError(RuntimeError):
    def __init__(self, error: dict) -> None:
        super().__init__(f"{error['code']}: {error['message']}")
        self.code = error["code"]


class Dsh:
    """One dsh process; its home, workspace, cwd and log all live under ``root``."""

    def __init__(
        self,
        executable: str | Path,
        root: str | Path,
        llm_url: str,
        *,
        patch: Sequence[dict] = (),
        env: Mapping[str, str] | None = None,
        port: int = 0,
    ) -> None:
        self.executable, self.root, self.port = str(executable), Path(root).resolve(), port
        self.home, self.workspace, self.cwd = (self.root / n for n in ("home", "workspace", "cwd"))
        for directory in (self.home, self.workspace, self.cwd):
            directory.mkdir(parents=True, exist_ok=True)
        self.log = self.root / "dsh.log"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.root),
            "DSH_HOME": str(self.home),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_API_KEY": "dummy",
            "DEEPSEEK_BASE_URL": llm_url,
            **(env or {}),
        }
        self.version = self.cli("--version").stdout.strip()
        rows, self._boot_env = wheel_fixes(self.version, self.root)
        self.patch = [*self._offline_rows(), *rows, *patch]

    def _offline_rows(self) -> list[dict]:
        """Switch off the rows whose endpoints DEEPSEEK_BASE_URL does not redirect."""
        rows = [{"id": "web-search-deepseek", "disabled": True}]
        if not self.version.startswith("0.1."):
            rows.append({"id": "web-deepseek-api", "disabled": True})
            rows.append({"id": "ui-plugin-manager", "config": {"registryProbeEnabled": False}})
        return rows

    def cli(self, *args: str) -> subprocess.CompletedProcess[str]:
        command = [self.executable, *args]
        return subprocess.run(
            command, cwd=self.cwd, env=self.env, capture_output=True, text=True, check=False
        )

    def install(self, spec: str | Path) -> None:
        """``dsh plugin add`` a directory, tarball or git URL. Needs pnpm on PATH."""
        done = self.cli("plugin", "--profile", "web", "add", str(spec))
        if done.returncode:
            raise RuntimeError(done.stdout + done.stderr)

    def copy_in(self, package: str | Path) -> None:
        """Install without pnpm: copy a package directory into the profile and list its bundle."""
        self.cli("--profile", "web", "--dump-config")  # creates the profile
        profile = self.home / "profiles" / "web"
        plugin = json.loads((Path(package) / "package.json").read_text(encoding="utf-8"))
        skip = shutil.ignore_patterns(".*", "node_modules", "__pycache__", "tests", "build")
        target = profile / "node_modules" / plugin["name"]
        shutil.copytree(package, target, ignore=skip, dirs_exist_ok=True)
        manifest = json.loads((profile / "package.json").read_text())
        manifest["dependencies"][plugin["name"]] = plugin["version"]
        if plugin["name"] not in (bundles := manifest["dsh"]["profile"]["bundles"]):
            bundles.append(plugin["name"])
        (profile / "package.json").write_text(json.dumps(manifest, indent=2))

    def __enter__(self) -> Self:
        overlay = self.root / "overlay.yml"
        overlay.write_text(json.dumps(self.patch))  # JSON is valid YAML
        command = [self.executable, "--profile", "web", "--patch", str(overlay)]
        command += ["--no-open", "--port", str(self.port)]
        env = {**self.env, **self._boot_env}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command, cwd=self.cwd, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            self.login_url = self._await_url()
            url = urlsplit(self.login_url)
            self.address, self.cookie = url.netloc, ""
            self.cookie = self.http("GET", f"/?{url.query}")[1]["set-cookie"].split(";")[0]
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exc: object) -> None:
        self.process.terminate()
        try:
            self.process.wait(15)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def _await_url(self, timeout: float = 120) -> str:
        deadline = time.monotonic() + timeout
        while self.process.poll() is None and time.monotonic() < deadline:
            if found := re.search(r"(http://127\.0\.0\.1:\d+/\?token=\S+)\s", self.log.read_text()):
                return found[1]
            time.sleep(0.1)
        raise RuntimeError(f"dsh did not start:\n{self.log.read_text()}")

    def http(
        self, method: str, path: str, body: object = None, *, auth: bool = True, timeout: float = 60
    ) -> tuple[int, http.client.HTTPMessage, bytes]:
        headers = {"content-type": "application/json", "cookie": self.cookie if auth else ""}
        connection = http.client.HTTPConnection(self.address, timeout=timeout)
        try:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, response.headers, response.read()
        finally:
            connection.close()

    def rpc(self, endpoint: str, /, *, timeout: float = 60, **args: object):
        """Call a unary endpoint. A timeout drops the connection, which cancels the call."""
        body = {"type": "client-request", "rpcId": _id(), "method": endpoint}
        body["payload"] = {"args": args}
        status, _, raw = self.http("POST", f"/api/{endpoint}", body, timeout=timeout)
        if status != 200:
            raise RpcError({"code": f"http-{status}", "message": raw.decode()})
        result = json.loads(raw)["result"]
        if not result["ok"]:
            raise RpcError(result["error"])
        return result.get("value")

    @contextmanager
    def stream(self, endpoint: str, /, **args: object) -> Iterator[Callable[[float], dict]]:
        """Open a streaming endpoint; yields ``receive(timeout) -> item``."""
        url, headers = f"ws://{self.address}/api/remote.mux", {"cookie": self.cookie}
        with connect(url, additional_headers=headers, proxy=None, max_size=None) as socket:
            opening = {"type": "open", "streamId": _id(), "endpoint": endpoint}
            socket.send(json.dumps({**opening, "payload": {"args": args}}))

            def receive(timeout: float) -> dict:
                frame = json.loads(socket.recv(timeout))
                if frame["type"] != "item":
                    raise RpcError(frame.get("error", {"code": "end", "message": endpoint}))
                return frame["value"]

            yield receive

    def change_settings(self, row: str, values: Mapping[str, object]) -> None:
        """As the settings page does. Keys are dotted paths, and None resets one."""
        ops = [
            {"op": "unset", "path": path.split(".")}
            if value is None
            else {"op": "set", "path": path.split("."), "value": value}
            for path, value in values.items()
        ]
        self.rpc("settings/mutate", ns=row, ops=ops)

    def new_session(self) -> str:
        try:  # a registered workspace makes the session show up in the UI's sidebar
            created = self.rpc("workspace/create", request={"path": str(self.workspace)})
            request = {"workspaceId": created["workspace"]["workspaceId"]}
        except RpcError as error:
            if error.code != "http-404":
                raise
            request = {"cwd": str(self.workspace)}
        return self.rpc("session/create", request=request)["sessionId"]

    def new_shell_session(self) -> str:
        """One whose shell tool runs even on a machine where dsh finds no sandbox."""
        session = self.new_session()
        assert self.command(session, "/permission danger-full-access")["kind"] == "success"
        return session

    def turn(self, session: str, text: str, timeout: float = 60) -> list[dict]:
        """Send a prompt and return the events logged up to the end of its turn."""
        address = {"kind": "session", "sessionId": session}
        with self.stream("session/follow", request={"address": address}) as receive:
            receive(timeout)  # the snapshot of what came before
            prompt = {"requestId": _id(), "sessionId": session, "mode": "queue"}
            self.rpc(
                "session/prompt", request={**prompt, "content": [{"type": "text", "text": text}]}
            )
            events: list[dict] = []
            while not events or events[-1]["type"] != "turn/end":
                if event := receive(timeout).get("event"):
                    events.append(event)
            return events

    def command(
        self, session: str, line: str, answer: Answerer | None = None, timeout: float = 60
    ) -> dict | None:
        """Run a slash command: ``{"kind", "text"}``, or None if no such command exists.

        Without ``answer`` nobody replies to a question, and the call times out.
        """
        args = {"agentId": session, "line": line, "submittedAttachments": []}
        with self.stream("$events") as receive, ThreadPoolExecutor(1) as pool:
            client = receive(timeout)["clientId"]
            call = pool.submit(self.rpc, "commands/execute", timeout=timeout, **args)
            while answer and not call.done():
                try:
                    frame = receive(0.05)
                except TimeoutError:
                    continue
                if frame.get("event") == "user-questions/request" and frame["agentId"] == session:
                    outcome = _outcome(frame["request"]["questions"], answer)
                    self.rpc(
                        "$events/result", clientId=client, eventId=frame["eventId"], outcome=outcome
                    )
            return (call.result() or {}).get("result")


def _outcome(questions: list[dict], answer: Answerer) -> dict:
    given = answer(questions)
    if given is None:
        error = {"name": "UserQuestionError", "code": "ASK_CANCELLED", "message": "dismissed"}
        return {"kind": "rejected", "error": error}
    item = {"selected": [given]} if isinstance(given, str) else given
    return {"kind": "result", "value": {"answers": [{"id": q["id"], **item} for q in questions]}}


def _id() -> str:
    return str(uuid.uuid4())
