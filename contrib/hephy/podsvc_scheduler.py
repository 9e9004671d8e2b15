"""A scheduler for Hephy's controller that has podsvc deploy, scale, run and delete pods.

Name it in Hephy's SCHEDULER_MODULE setting. All other calls stay Hephy's own.
It needs only Python 3.8 and its standard library. docs/deis.md has the steps.

PODSVC_SERVER      podsvc's URL
PODSVC_TOKEN_FILE  a file with a token for audience podsvc, read anew for each request
PODSVC_CA_FILE     PEM certificates by which to trust podsvc, if the system's do not
"""

import http.client
import json
import os
import re
import ssl
import time
import urllib.request
import uuid
from typing import Any, Callable, Dict, List, NamedTuple, Optional, Sequence, Tuple
from urllib.parse import quote

from scheduler import KubeHTTPClient
from scheduler.exceptions import KubeException, KubeHTTPException

Json = Dict[str, Any]

# How long a request is repeated while podsvc does not answer, in seconds.
RETRY_FOR = 300.0
HOLD_SECONDS = 30
LOG_LINES_SHOWN = 20
# Hephy's arguments that podsvc takes as they are. The registry's password is not among them.
PASSED_ON = (
    "app_type", "version", "build_type", "memory", "cpu", "tags", "healthcheck", "release_summary",
    "lifecycle_post_start", "lifecycle_pre_stop", "image_pull_policy", "image_pull_secret_name",
    "deploy_batches", "deploy_timeout", "deployment_revision_history_limit",
    "pod_termination_grace_period_seconds", "pod_termination_grace_period_each",
)


class Refused(KubeException):
    """podsvc has said no to a request, and nothing has changed."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(f"podsvc refused the request ({status}): {detail}")
        self.status = status


class Podsvc:
    """Calls podsvc, and repeats each request through a restart or an outage."""

    def __init__(self) -> None:
        self.url = os.environ.get("PODSVC_SERVER", "").strip().rstrip("/")
        if not self.url.startswith(("http://", "https://")):
            raise KubeException("set PODSVC_SERVER to podsvc's URL, such as http://podsvc.podsvc.svc:8080")
        try:
            trust = ssl.create_default_context(cafile=os.environ.get("PODSVC_CA_FILE") or None)
        except OSError as error:
            raise KubeException(f"PODSVC_CA_FILE: {error}") from error
        # With no other handlers, a token is sent through no proxy and follows no redirect.
        self.opener = urllib.request.OpenerDirector()
        self.opener.add_handler(urllib.request.HTTPHandler())
        self.opener.add_handler(urllib.request.HTTPSHandler(context=trust))

    def job(self, method: str, path: str, body: Optional[Json], log: Callable[[str], None]) -> Json:
        """Start a job, pass on each line of its log, and return the job once it has ended."""
        job: Json = json.loads(self.request(method, path, body, key=str(uuid.uuid4())))
        address, after = "/v1/jobs/" + job["id"], 0
        while True:
            lines = json.loads(self.request("GET", f"{address}/logs?after={after}"))
            after = lines["next"]
            for line in lines["items"]:
                log(line["message"])
            if job["status"] in ("succeeded", "failed", "canceled"):
                return job
            job = json.loads(self.request("GET", f"{address}?wait={HOLD_SECONDS}"))

    def request(self, method: str, path: str, body: Optional[Json] = None, key: str = "") -> bytes:
        """Return the body of a successful answer. The key makes a start safe to repeat."""
        give_up, pause = time.monotonic() + RETRY_FOR, 0.25
        while True:
            token = read_token()
            try:
                status, retry_after, content = self.send(method, path, body, key, token)
            except (OSError, http.client.HTTPException) as error:
                trouble, retry_after = str(getattr(error, "reason", error)), 0
                if isinstance(getattr(error, "reason", None), ssl.SSLCertVerificationError):
                    raise KubeException(f"cannot trust podsvc at {self.url}; check PODSVC_CA_FILE: {trouble}") from error
            else:
                if status < 300:
                    return content
                detail = detail_of(content)
                trouble = f"{status} {detail}".strip()
                if not may_pass(status, detail) and not (status == 401 and read_token() != token):
                    raise Refused(status, detail or "check PODSVC_SERVER")
            if time.monotonic() >= give_up:
                raise KubeException(f"cannot reach podsvc at {self.url}: {trouble}. A job that it has accepted goes on.")
            time.sleep(min(max(pause, retry_after), 10))
            pause = min(2 * pause, 4)

    def send(self, method: str, path: str, body: Optional[Json], key: str, token: str) -> Tuple[int, int, bytes]:
        """Make one attempt, and return the status, the seconds of Retry-After and the body."""
        headers = {"Content-Type": "application/json", "Idempotency-Key": key, "Authorization": token and "Bearer " + token}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {n: v for n, v in headers.items() if v}, method=method)
        with self.opener.open(request, timeout=HOLD_SECONDS + 15) as answer:
            retry_after = answer.headers.get("Retry-After", "")
            return answer.status, int(retry_after) if retry_after.isdigit() else 0, answer.read()


def read_token() -> str:
    path = os.environ.get("PODSVC_TOKEN_FILE")
    if not path:
        return ""
    try:
        with open(path, encoding="utf-8-sig") as file:
            token = file.read().strip()
    except (OSError, UnicodeError) as error:
        raise KubeException(f"PODSVC_TOKEN_FILE: cannot read {path}") from error
    if not re.fullmatch("[!-~]*", token):
        raise KubeException("PODSVC_TOKEN_FILE must hold one token, and nothing else")
    return token


def detail_of(content: bytes) -> str:
    """Return what podsvc says of a refusal, or "" for a proxy's answer."""
    try:
        return str(json.loads(content)["detail"])
    except (ValueError, KeyError, TypeError):
        return ""


def may_pass(status: int, detail: str) -> bool:
    # A 502 of podsvc's own means that its account lacks a right.
    return status in (408, 429) or (status >= 500 and not (status == 502 and detail))


def require_success(job: Json) -> None:
    """Raise the exception that Hephy shows its user, unless the job has succeeded."""
    if job["status"] == "succeeded":
        return
    error = job["error"] or {"reason": "Canceled", "message": "the job was canceled", "hint": "", "log_tail": ""}
    what = " ".join(filter(None, (job["kind"], job["target"], job["version"])))
    lines = [f"{what} failed: {error['reason']}: {error['message']}", error["hint"]]
    if error["log_tail"]:
        lines += ["The end of its log:", *error["log_tail"].splitlines()[-LOG_LINES_SHOWN:]]
    if job["result"]["rollback_error"]:
        lines.append("It could not be rolled back: " + job["result"]["rollback_error"])
    # Hephy stores this text in PostgreSQL, which takes no NUL, and deis prints it to a terminal.
    raise KubeException(re.sub("\x1b\\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", "\n".join(filter(None, lines))))


def secret_key(name: str) -> str:
    return name.lower().replace("_", "-")


def workload(image: str, entrypoint: Sequence[str], command: Sequence[str], settings: Json) -> Json:
    """Return the request for the pods that Hephy would have made of these arguments."""
    # Hephy writes the env Secret again and again, with one value for all names that share a key: the last.
    envs = settings.get("envs") or {}
    stored = {secret_key(name): str(value) for name, value in envs.items()}
    request = {name: settings[name] for name in PASSED_ON if name in settings}
    request.update(
        image=image,
        # Hephy hands a command to the kubelet, which reads $$ as $. podsvc takes the text as it is meant.
        command=[word.replace("$$", "$") for word in entrypoint or ()],
        args=[word.replace("$$", "$") for word in command or ()],
        envs={name: stored[secret_key(name)] for name in envs},
        shared_env_keys=True,
        set_pod_ip=settings.get("set_pod_ip") == "True",
        # Hephy adds its default readiness probe only to an app with no probe at all.
        routable=bool(settings.get("routable")) and not settings.get("healthcheck"),
    )
    if request["set_pod_ip"] and any("$(POD_IP)" in word for word in request["command"] + request["args"]):
        request["envs"].setdefault("POD_IP", "")  # podsvc lets the kubelet fill in only names that are in envs.
    return request


class Template(NamedTuple):
    """What a Deployment or a ReplicaSet runs."""

    version: str
    entrypoint: List[str]
    command: List[str]


def template_of(controller: Json, container_name: str) -> Template:
    template = controller["spec"]["template"]
    containers = template["spec"]["containers"]
    container = next((each for each in containers if each["name"] == container_name), containers[0])
    version = template["metadata"]["labels"].get("version", "")
    return Template(version, container.get("command", []), container.get("args", []))


# By Deployment: the version of this process's last deploy, and the template that it replaced.
replaced: Dict[Tuple[str, str], Tuple[str, Template]] = {}


class SchedulerClient(KubeHTTPClient):
    """Hephy's client of Kubernetes, with podsvc for all that makes or removes pods."""

    @property
    def pod(self) -> "Pods":
        return Pods(self, super().__getattr__("pod"))

    pods = po = pod

    def deploy(self, namespace: str, name: str, image: str, entrypoint: List[str], command: List[str], **settings: Any) -> None:
        live, version = self.live_deployment(namespace, name), settings["version"]
        if live is None:
            self.create_deployment(namespace, name, workload(image, entrypoint, command, settings), settings.get("replicas", 0))
            return
        present = template_of(live, name)
        if present.version == version:
            # This also ends Hephy's own rollback of a type that podsvc has taken back already.
            self.log(namespace, f"Deployment {name} already has release {version}")
            return
        earlier = self.earlier_template(namespace, name, present.version, settings)
        if earlier is not None:
            entrypoint, command = earlier.entrypoint, earlier.command
        replaced[namespace, name] = (version, present)
        # With no replicas, the Deployment keeps its count, which an autoscaler may have set.
        require_success(self.podsvc_job(namespace, "POST", "deploy", workload(image, entrypoint, command, settings)))
        self.await_status(namespace, name)

    def scale(self, namespace: str, name: str, image: str, entrypoint: List[str], command: List[str], **settings: Any) -> None:
        live, replicas = self.live_deployment(namespace, name), int(settings["replicas"])
        if live is None:
            # Hephy's database keeps the count of a scale that fails, so the Deployment must stay too. A failed deploy's would not.
            self.create_deployment(namespace, name, workload(image, entrypoint, command, settings), 0)
        if (live["spec"]["replicas"] if live else 0) != replicas:
            request = {"app_type": settings["app_type"], "replicas": replicas, "deploy_timeout": settings.get("deploy_timeout")}
            require_success(self.podsvc_job(namespace, "POST", "scale", request))
            self.await_status(namespace, name)

    def run(
        self, namespace: str, name: str, image: str, entrypoint: List[str], command: List[str], **settings: Any
    ) -> Tuple[int, str]:
        """Return the command's exit code, whatever it is, and its output."""
        job = self.podsvc_job(namespace, "POST", "run", dict(workload(image, entrypoint, command, settings), name=name))
        if job["status"] != "failed" or job["error"]["reason"] != "NonZeroExit" or job["result"]["exit_code"] is None:
            require_success(job)
        output = Podsvc().request("GET", f"/v1/jobs/{job['id']}/output")
        return job["result"]["exit_code"] or 0, output.decode(errors="replace")

    def podsvc_job(self, namespace: str, method: str, route: str, body: Optional[Json] = None) -> Json:
        return Podsvc().job(method, f"/v1/namespaces/{quote(namespace, safe='')}/{route}", body, lambda line: self.log(namespace, line))

    def create_deployment(self, namespace: str, name: str, request: Json, replicas: int) -> None:
        require_success(self.podsvc_job(namespace, "POST", "deploy", dict(request, replicas=replicas)))
        self.await_status(namespace, name)

    def live_deployment(self, namespace: str, name: str) -> Optional[Json]:
        try:
            deployment: Json = self.deployment.get(namespace, name).json()
        except KubeHTTPException as error:
            if error.response.status_code != 404:
                raise
            return None
        return deployment

    def earlier_template(self, namespace: str, name: str, present_version: str, settings: Json) -> Optional[Template]:
        """Return what a version ran, if it has been deployed before.

        Hephy deploys a version again only to undo a failed release, and then passes the failed Procfile's command.
        """
        deployed, template = replaced.get((namespace, name), ("", None))
        if template is not None and (deployed, template.version) == (present_version, settings["version"]):
            return template  # With a revision history limit of 0, its ReplicaSet is gone.
        labels = {"heritage": "deis", "app": namespace, "type": settings["app_type"], "version": settings["version"]}
        replica_sets = self.rs.get(namespace, labels=labels).json()["items"] or []
        if not replica_sets:
            return None
        return template_of(max(replica_sets, key=lambda each: each["metadata"]["creationTimestamp"]), name)

    def await_status(self, namespace: str, name: str) -> None:
        """Give the Deployment's status a moment to catch up with its pods. Until then, Hephy would refuse the next deploy."""
        for _ in range(25):
            try:
                if self.deployment.are_replicas_ready(namespace, name)[0]:
                    return
            except KubeException:
                return  # The job has succeeded all the same.
            time.sleep(0.2)


class Pods:
    """Hephy's resource for pods, with podsvc's delete. A subclass would replace that resource in Hephy's registry."""

    def __init__(self, client: SchedulerClient, hephys: Any) -> None:
        self.client, self.hephys = client, hephys

    def __getattr__(self, name: str) -> Any:
        return getattr(self.hephys, name)

    def delete(self, namespace: str, name: str) -> None:
        """Return once the pod is gone, or has outlived its grace period."""
        try:
            job = self.client.podsvc_job(namespace, "DELETE", f"pods/{quote(name, safe='')}?ignore_stuck=true")
        except Refused as refusal:
            if refusal.status != 404:
                raise
        else:
            require_success(job)
