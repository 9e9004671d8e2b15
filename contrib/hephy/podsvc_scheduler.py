"""A scheduler for Hephy's controller that has podsvc deploy, scale, run and delete pods.

Name it in Hephy's SCHEDULER_MODULE setting. All other calls stay Hephy's own.
It needs only Python 3.8 and its standard library. docs/deis.md has the steps.

PODSVC_SERVER      podsvc's URL
PODSVC_TOKEN_FILE  a file with a token for audience podsvc, read anew for each request
PODSVC_CA_FILE     PEM certificates by which to trust podsvc, in place of the system's

Hephy stores a release as the current one before it deploys it. Only when it gets a KubeException does it deploy the
previous one again, and mark the new one as failed. So podsvc never rolls back by itself here: if the controller has
died, that would leave the cluster on another version than the database.
"""

import contextlib
import email.utils
import http.client
import json
import os
import re
import ssl
import sys
import threading
import time
import types
import urllib.request
import uuid
from typing import Any, Callable, Dict, List, Optional, Sequence, Tuple
from urllib.parse import quote, urlencode

from scheduler import KubeHTTPClient
from scheduler.exceptions import KubeException, KubeHTTPException

Json = Dict[str, Any]

DAY = 24 * 60 * 60
# For how many seconds a request is repeated: that of a deploy, scale or run, and one that Hephy can do without.
# Gunicorn kills a worker after 20 minutes, and a release makes several requests in a row.
RETRY_FOR, RETRY_BRIEFLY_FOR = 300.0, 30.0
HOLD_SECONDS = 30
LOG_LINES_SHOWN = 20
# Hephy's arguments that podsvc takes as they are. The registry's password is not among them.
PASSED_ON = (
    "app_type", "version", "build_type", "memory", "cpu", "tags", "release_summary",
    "lifecycle_post_start", "lifecycle_pre_stop", "image_pull_policy", "image_pull_secret_name",
)
# The fields of a probe that Kubernetes knows, each with its own fields. Hephy stores any others too, and Kubernetes ignores them.
PROBE_TIMES = ("initialDelaySeconds", "timeoutSeconds", "periodSeconds")
PROBE_FIELDS: Json = {
    "exec": {"command": None},
    "httpGet": {"path": None, "port": None, "host": None, "scheme": None, "httpHeaders": {"name": None, "value": None}},
    "tcpSocket": {"port": None, "host": None},
    "grpc": {"port": None, "service": None},
    **dict.fromkeys((*PROBE_TIMES, "successThreshold", "failureThreshold", "terminationGracePeriodSeconds")),
}


class Refused(KubeException):
    """podsvc has said no to a request."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(f"podsvc refused the request ({status}): {detail}")
        self.status = status


class NotDeleted(KubeHTTPException):
    """A pod's deletion has failed. Hephy's cleanup_old gets over only this kind of exception; any other fails a good release."""

    def __init__(self, message: str) -> None:
        KubeException.__init__(self, message)
        self.response = types.SimpleNamespace(status_code=http.HTTPStatus.BAD_GATEWAY)


class Podsvc:
    """Calls podsvc about one app, and repeats each request through a restart or an outage."""

    def __init__(self, namespace: str, retry_for: float) -> None:
        self.namespace, self.retry_for = namespace, retry_for
        self.url = os.environ.get("PODSVC_SERVER", "").strip().rstrip("/")
        if not self.url.startswith(("http://", "https://")):
            raise KubeException("set PODSVC_SERVER to podsvc's URL, such as https://podsvc.podsvc.svc:8080")
        ca_file = os.environ.get("PODSVC_CA_FILE") or None
        try:
            trust = ssl.create_default_context(cafile=ca_file)
        except OSError as error:
            raise KubeException(f"PODSVC_CA_FILE: cannot read PEM certificates from {ca_file}: {error}") from error
        # With no other handlers, a token is sent through no proxy and follows no redirect.
        self.opener = urllib.request.OpenerDirector()
        self.opener.add_handler(urllib.request.HTTPHandler())
        self.opener.add_handler(urllib.request.HTTPSHandler(context=trust))

    def job(self, method: str, route: str, body: Optional[Json] = None) -> Json:
        """Start a job, and return it once it has ended."""
        return self.follow(self.call(method, f"/v1/namespaces/{quote(self.namespace, safe='')}/{route}", body, key=str(uuid.uuid4())))

    def follow(self, job: Json) -> Json:
        """Pass on each line of a job's log to the app's, and return the job once it has ended."""
        address, after = "/v1/jobs/" + job["id"], 0
        while True:
            lines = self.call("GET", f"{address}/logs?after={after}")
            after = lines["next"]
            for line in lines["items"]:
                KubeHTTPClient.log(self.namespace, line["message"])
            if has_ended(job):
                return job
            job = self.call("GET", f"{address}?wait={HOLD_SECONDS}")

    def jobs(self, kind: str, target: str) -> List[Json]:
        """Return the latest jobs on a process type or a pod, newest first."""
        jobs: List[Json] = self.call("GET", "/v1/jobs?" + urlencode({"namespace": self.namespace, "kind": kind, "target": target}))["items"]
        return jobs

    def cancel(self, job: Json) -> None:
        """Return once the job has ended."""
        if not has_ended(job):
            self.follow(self.call("POST", f"/v1/jobs/{job['id']}/cancel"))

    def call(self, method: str, path: str, body: Optional[Json] = None, key: str = "") -> Json:
        try:
            answer: Json = json.loads(self.request(method, path, body, key))
        except ValueError as error:
            raise KubeException(f"the answer from {self.url} is not podsvc's; check PODSVC_SERVER") from error
        return answer

    def request(self, method: str, path: str, body: Optional[Json] = None, key: str = "") -> bytes:
        """Return the body of a successful answer. The key makes a start safe to repeat."""
        give_up, pause = time.monotonic() + self.retry_for, 0.25
        while True:
            try:
                status, retry_after, content = self.send(method, path, body, key)
            except (OSError, http.client.HTTPException) as error:
                cause = getattr(error, "reason", error)
                if isinstance(cause, ssl.SSLCertVerificationError):
                    raise KubeException(f"cannot trust podsvc at {self.url}; PODSVC_CA_FILE must have its CA: {cause}") from error
                trouble, retry_after = str(cause), 0
            else:
                if status < 300:
                    return content
                if not may_pass(status, from_podsvc=bool(detail_of(content))):
                    raise Refused(status, detail_of(content) or "check PODSVC_SERVER, and whether it needs https")
                trouble = f"{status} {detail_of(content)}".strip()
            if time.monotonic() + max(pause, retry_after) > give_up:
                raise KubeException(f"gave up on podsvc at {self.url}: {trouble}")
            time.sleep(max(pause, retry_after))
            pause = min(2 * pause, 4)

    def send(self, method: str, path: str, body: Optional[Json], key: str) -> Tuple[int, float, bytes]:
        """Make one attempt, and return the status, the seconds of Retry-After and the body."""
        token = read_token()
        headers = {"Content-Type": "application/json", "Idempotency-Key": key, "Authorization": token and "Bearer " + token}
        # Escapes and spaces would count against podsvc's limit. Half a surrogate pair has no other form, and podsvc says where it is.
        data = None if body is None else json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
        request = urllib.request.Request(self.url + path, data, {n: v for n, v in headers.items() if v}, method=method)
        with self.opener.open(request, timeout=HOLD_SECONDS + 15) as answer:
            return answer.status, seconds_until(answer.headers.get("Retry-After", "")), answer.read()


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


def may_pass(status: int, from_podsvc: bool) -> bool:
    """Tell whether a later attempt may get a better answer. This is the table in docs/using.md."""
    return status in (408, 429, 500, 503, 504) or status >= 520 or (status == 502 and not from_podsvc)


def detail_of(content: bytes) -> str:
    """Return what podsvc says of a refusal, or "" for a proxy's answer."""
    try:
        return str(json.loads(content)["detail"])
    except (ValueError, KeyError, TypeError):
        return ""


def seconds_until(retry_after: str) -> float:
    """Read a Retry-After header, which has seconds or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    date = email.utils.parsedate_tz(retry_after)
    return email.utils.mktime_tz(date) - time.time() if date else 0


def has_ended(job: Json) -> bool:
    return job["status"] in ("succeeded", "failed", "canceled")


def require_success(job: Json) -> None:
    """Raise the exception that Hephy shows its user, unless the job has succeeded."""
    if job["status"] == "succeeded":
        return
    error = job["error"] or {"reason": "Canceled", "message": "the job was canceled", "hint": "", "log_tail": ""}
    what = " ".join(filter(None, (job["kind"], job["target"], job["version"])))
    lines = [f"{what} failed: {error['reason']}: {error['message']}", error["hint"]]
    if error["log_tail"]:
        lines += ["The end of its log:", *error["log_tail"].splitlines()[-LOG_LINES_SHOWN:]]
    # Hephy stores this text in PostgreSQL, which takes no NUL, and deis prints it to a terminal.
    raise KubeException(re.sub("\x1b\\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", "\n".join(filter(None, lines))))


def secret_key(name: str) -> str:
    return name.lower().replace("_", "-")


def within(least: int, number: Any, most: int) -> Optional[int]:
    """Return the nearest number that podsvc takes. Hephy sets no bounds."""
    return None if number is None else max(least, min(int(number), most))


def deploy_timeout(settings: Json) -> int:
    """Hephy takes 0 for not waiting. podsvc always waits for a verdict, so it gets the default of both."""
    seconds = int(settings.get("deploy_timeout") or 0)
    return min(seconds, DAY) if seconds > 0 else 120


def only(fields: Optional[Json], value: Any) -> Any:
    """Return a JSON value with none but the given fields, at every depth."""
    if fields and isinstance(value, list):
        return [only(fields, item) for item in value]
    if fields and isinstance(value, dict):
        return {name: only(fields[name], item) for name, item in value.items() if name in fields}
    return value


def probe(stored: Json) -> Json:
    known: Json = only(PROBE_FIELDS, stored)
    return {name: within(0, value, DAY) if name in PROBE_TIMES else value for name, value in known.items()}


def drain_seconds(settings: Json, grace_period: Optional[int]) -> Optional[int]:
    """Return podsvc's default drain for a routable type, or None. podsvc cannot tell that one with probes is routable."""
    hooks = settings.get("lifecycle_pre_stop") or {}
    if not settings.get("routable") or hooks.get(settings["app_type"]):
        return None
    return 5 if grace_period is None else min(5, grace_period // 6)


def workload(image: str, entrypoint: Sequence[str], command: Sequence[str], settings: Json) -> Json:
    """Return the request for the pods that Hephy would have made of these arguments."""
    # Hephy writes the env Secret again and again, with one value for all names that share a key: the last.
    envs = settings.get("envs") or {}
    stored = {secret_key(name): str(value) for name, value in envs.items()}
    grace_periods = settings.get("pod_termination_grace_period_each") or {}
    grace_period = within(0, grace_periods.get(settings["app_type"], settings.get("pod_termination_grace_period_seconds")), 30 * DAY)
    request = {name: settings[name] for name in PASSED_ON if name in settings}
    request.update(
        image=image,
        # Hephy hands a command to the kubelet, which reads $$ as $. podsvc takes the text as it is meant.
        command=[word.replace("$$", "$") for word in entrypoint or ()],
        args=[word.replace("$$", "$") for word in command or ()],
        envs={name: stored[secret_key(name)] for name in envs},
        shared_env_keys=True,
        set_pod_ip=settings.get("set_pod_ip") == "True",
        healthcheck={role: probe(each) for role, each in (settings.get("healthcheck") or {}).items() if each},
        # Hephy adds its default readiness probe only to an app with no probe at all.
        routable=bool(settings.get("routable")) and not settings.get("healthcheck"),
        deploy_timeout=deploy_timeout(settings),
        deploy_batches=within(0, settings.get("deploy_batches"), 5000),
        pod_termination_grace_period_seconds=grace_period,
        drain_seconds=drain_seconds(settings, grace_period),
        # Going back needs the previous ReplicaSet.
        deployment_revision_history_limit=within(1, settings.get("deployment_revision_history_limit"), 2**31 - 1),
    )
    if request["set_pod_ip"] and any("$(POD_IP)" in word for word in request["command"] + request["args"]):
        request["envs"].setdefault("POD_IP", "")  # podsvc lets the kubelet fill in only names that are in envs.
    return request


def version_of(controller: Json) -> str:
    """Return the version of the pods that a Deployment or a ReplicaSet makes."""
    return str(controller["spec"]["template"]["metadata"]["labels"].get("version", ""))


def number_of(version: str) -> int:
    return int(version[1:]) if re.fullmatch("v[0-9]+", version) else 0


def is_booting() -> bool:
    """Tell whether this is the process that deploys each app's current release when the controller starts."""
    return "load_db_state_to_k8s" in sys.argv


class SchedulerClient(KubeHTTPClient):
    """Hephy's client of Kubernetes, with podsvc for deploys, scales, runs and the deletion of pods."""

    @property
    def pod(self) -> "Pods":
        return Pods(super().__getattr__("pod"), self.deployment)

    pods = po = pod

    @property
    def deployment(self) -> "Deployments":
        return Deployments(super().__getattr__("deployment"), self.rs)

    deployments = deployment

    def deploy(self, namespace: str, name: str, image: str, entrypoint: List[str], command: List[str], **settings: Any) -> None:
        try:
            self.reach_version(namespace, name, workload(image, entrypoint, command, settings), settings.get("replicas", 0))
        except KubeException as error:
            if not is_booting():
                raise
            # An exception would end the boot for all later apps, and Hephy would go back without telling its database.
            self.log(namespace, f"Deployment {name} has not reached the current release: {error}", "ERROR")

    def reach_version(self, namespace: str, name: str, request: Json, replicas: int) -> None:
        live, version = self.deployment.find(namespace, name), request["version"]
        if live is None:
            self.roll_out(namespace, name, dict(request, replicas=replicas), previous=None)
        elif version_of(live) == version:
            self.log(namespace, f"Deployment {name} already has release {version}")
        # Hephy deploys a lower version only to undo a failed release, and then passes the failed Procfile's command.
        elif number_of(version) < number_of(version_of(live)) and self.deployment.go_back(live, version):
            self.log(namespace, f"Deployment {name} is going back to release {version}")
            self.deployment.wait_until_updated(namespace, name)
            self.deployment.wait_until_ready(namespace, name, **dict(request, replicas=live["spec"]["replicas"]))
        else:
            # With no replicas, the Deployment keeps its count, which an autoscaler may have set.
            self.roll_out(namespace, name, request, previous=version_of(live))

    def roll_out(self, namespace: str, name: str, request: Json, previous: Optional[str]) -> None:
        podsvc, request = Podsvc(namespace, RETRY_FOR), dict(request, rollback=False)
        if is_booting():  # The release stays the current one, whatever comes of the job.
            require_success(podsvc.job("POST", "deploy", request))
            return
        try:
            job = podsvc.job("POST", "deploy", request)
        except KubeException:
            withdraw(namespace, "deploy", request["app_type"], request["version"], lambda job: self.deployment.undo(name, job, previous))
            raise
        if job["status"] != "succeeded" and previous is None:
            self.deployment.undo(name, job, previous)  # Hephy has nothing to go back to.
        require_success(job)

    def scale(self, namespace: str, name: str, image: str, entrypoint: List[str], command: List[str], **settings: Any) -> None:
        """Hephy's database keeps the count of a scale that fails, so nothing is undone or canceled."""
        podsvc, live, replicas = Podsvc(namespace, RETRY_FOR), self.deployment.find(namespace, name), int(settings["replicas"])
        if live is None:
            require_success(podsvc.job("POST", "deploy", dict(workload(image, entrypoint, command, settings), replicas=0)))
        if (live["spec"]["replicas"] if live else 0) != replicas:
            request = {"app_type": settings["app_type"], "replicas": replicas, "deploy_timeout": deploy_timeout(settings)}
            require_success(podsvc.job("POST", "scale", request))

    def run(
        self, namespace: str, name: str, image: str, entrypoint: List[str], command: List[str], **settings: Any
    ) -> Tuple[int, str]:
        """Return the command's exit code, whatever it is, and its output."""
        podsvc = Podsvc(namespace, RETRY_FOR)
        try:
            job = podsvc.job("POST", "run", dict(workload(image, entrypoint, command, settings), name=name))
        except KubeException:
            withdraw(namespace, "run", name, settings["version"], lambda job: None)
            raise
        if job["status"] != "failed" or job["error"]["reason"] != "NonZeroExit" or job["result"]["exit_code"] is None:
            require_success(job)
        output = podsvc.request("GET", f"/v1/jobs/{job['id']}/output")
        return job["result"]["exit_code"] or 0, output.decode(errors="replace")


def withdraw(namespace: str, kind: str, target: str, version: str, undo: Callable[[Json], None]) -> None:
    """Cancel and undo, as soon as podsvc answers, a job that Hephy is told has failed. It returns at once.

    The job is looked up, since the answer with its id may be the one that was lost.
    """
    now = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime())

    def cancel_and_undo() -> None:
        try:
            podsvc = Podsvc(namespace, retry_for=DAY)
            for job in podsvc.jobs(kind, target):
                # A later job of this version belongs to a new app of the same name.
                if job["version"] == version and job["created_at"][: len(now)] <= now:
                    podsvc.cancel(job)
                    undo(job)
        except KubeException as error:
            KubeHTTPClient.log(namespace, f"cannot make sure that no {kind} of {target} {version} goes on: {error}", "WARNING")

    threading.Thread(target=cancel_and_undo, daemon=True).start()


class Wrapper:
    """One of Hephy's resources, with some methods of its own. A subclass of the resource would replace it in Hephy's registry."""

    def __init__(self, hephys: Any) -> None:
        self.hephys = hephys

    def __getattr__(self, name: str) -> Any:
        return getattr(self.hephys, name)


class Deployments(Wrapper):
    """Hephy's resource for Deployments, with a way back that works while podsvc is away."""

    def __init__(self, hephys: Any, replica_sets: Any) -> None:
        super().__init__(hephys)
        self.replica_sets = replica_sets

    def find(self, namespace: str, name: str) -> Optional[Json]:
        try:
            deployment: Json = self.hephys.get(namespace, name).json()
        except KubeHTTPException as error:
            if error.response.status_code != 404:
                raise
            return None
        return deployment

    def go_back(self, live: Json, version: str) -> bool:
        """Give a Deployment the template that it had for a version, which keeps that version's pods. Tell whether it had one."""
        namespace, name, uid = (live["metadata"][field] for field in ("namespace", "name", "uid"))
        earlier = [
            each
            for each in self.replica_sets.get(namespace, labels={"heritage": "deis", "version": version}).json()["items"] or []
            if any(owner["uid"] == uid for owner in each["metadata"].get("ownerReferences", []))
        ]
        if not earlier:
            return False
        last = max(earlier, key=lambda each: int(each["metadata"]["annotations"]["deployment.kubernetes.io/revision"]))
        template, cause = last["spec"]["template"], "kubernetes.io/change-cause"
        del template["metadata"]["labels"]["pod-template-hash"]
        while True:
            live["spec"]["template"] = template
            live["metadata"]["annotations"][cause] = last["metadata"]["annotations"].get(cause, "")
            response = self.hephys.http_put(f"/apis/apps/v1/namespaces/{namespace}/deployments/{name}", json=live)
            if response.status_code == 200:
                return True
            if response.status_code != 409:
                raise KubeHTTPException(response, f"take Deployment {name} back to {version}")
            live = self.hephys.get(namespace, name).json()

    def undo(self, name: str, job: Json, previous: Optional[str]) -> None:
        """Go back to the previous version, or to no Deployment, if what a job has written is still there."""
        live = self.find(job["namespace"], name)
        if live is None or live["spec"]["template"]["metadata"].get("annotations", {}).get("podsvc.io/job") != job["id"]:
            return
        if previous is None:
            self.hephys.delete(job["namespace"], name)
        else:
            self.go_back(live, previous)

    def in_progress(self, namespace: str, name: str, *limits: Any) -> Tuple[bool, bool]:
        """Tell Hephy whether a deploy is under way, and whether it may deploy all the same."""
        if is_booting():
            return self.keeps_old_pods(namespace, name), False
        busy, may_deploy = self.hephys.in_progress(namespace, name, *limits)
        if busy:
            # Hephy goes by the Deployment's status, which lags, and would refuse the release that mends a failed one.
            with contextlib.suppress(KubeException):
                jobs = Podsvc(namespace, RETRY_BRIEFLY_FOR).jobs("deploy", name[len(namespace) + 1 :])
                busy = not (jobs and has_ended(jobs[0]))
        return busy, may_deploy

    def keeps_old_pods(self, namespace: str, name: str) -> bool:
        """Wait for a deploy that is under way, and tell whether pods of an earlier release still serve.

        The boot must then skip the app, or it would point the Service at the port of a release that does not work.
        """
        live = self.find(namespace, name)
        if live is None or live["status"].get("replicas", 0) <= live["status"].get("updatedReplicas", 0):
            return False
        with contextlib.suppress(KubeException):
            podsvc = Podsvc(namespace, RETRY_BRIEFLY_FOR)
            jobs = podsvc.jobs("deploy", name[len(namespace) + 1 :])
            return not jobs or podsvc.follow(jobs[0])["status"] != "succeeded"
        return True


class Pods(Wrapper):
    """Hephy's resource for pods, with podsvc's delete."""

    def __init__(self, hephys: Any, deployments: Deployments) -> None:
        super().__init__(hephys)
        self.deployments = deployments

    def delete(self, namespace: str, name: str) -> None:
        """Return once the pod is gone, has outlived its grace period, or is left to a rollout."""
        try:
            if not self.awaits_replacement(namespace, name):
                require_success(Podsvc(namespace, RETRY_BRIEFLY_FOR).job("DELETE", f"pods/{quote(name, safe='')}?ignore_stuck=true"))
        except KubeException as error:
            if not (isinstance(error, Refused) and error.status == 404):
                KubeHTTPClient.log(namespace, f"cannot delete pod {name}: {error}", "WARNING")
                raise NotDeleted(f"cannot delete pod {name}: {error}") from error

    def awaits_replacement(self, namespace: str, name: str) -> bool:
        """Tell whether a pod is of a version that its Deployment is leaving.

        Hephy takes such pods for strays. But Kubernetes stops them once new ones are ready, and until then they serve the app.
        """
        pods = self.hephys.get(namespace, fields={"metadata.name": name}).json()["items"]
        if not pods or not pods[0]["metadata"].get("ownerReferences"):
            return False
        labels = pods[0]["metadata"]["labels"]
        live = self.deployments.find(namespace, f"{namespace}-{labels.get('type')}")
        return live is not None and version_of(live) != labels.get("version")
