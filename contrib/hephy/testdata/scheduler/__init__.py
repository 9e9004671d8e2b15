"""Stands in for the base class in Hephy's package of this name. It reaches the cluster with $KUBECTL."""

import json
import os
import subprocess
import sys
import time
from typing import Any, Dict, Tuple
from urllib.parse import urlencode

from scheduler.exceptions import KubeHTTPException


class Response:
    def __init__(self, status_code: int, text: str) -> None:
        self.status_code, self.text = status_code, text

    def json(self) -> Any:
        return json.loads(self.text)


def kubectl(*args: str, body: Any = None) -> Response:
    done = subprocess.run([os.environ["KUBECTL"], *args], input=json.dumps(body), capture_output=True, text=True)
    if done.returncode == 0:
        return Response(200, done.stdout)
    return Response(404 if "NotFound" in done.stderr else 409 if "Conflict" in done.stderr else 500, done.stderr)


class Resource:
    def __init__(self, path: str) -> None:
        self.path = path

    def get(self, namespace: str, name: str = "", **selectors: Dict[str, str]) -> Response:
        query = {kind[:-1] + "Selector": ",".join(map("=".join, pairs.items())) for kind, pairs in selectors.items()}
        response = kubectl("get", "--raw", f"{self.path.format(namespace)}/{name}".rstrip("/") + "?" + urlencode(query))
        if response.status_code != 200:
            raise KubeHTTPException(response, response.text)
        return response

    def http_put(self, path: str, json: Any) -> Response:
        return kubectl("replace", "--validate=false", "--raw", path, "-f", "-", body=json)

    def delete(self, namespace: str, name: str) -> None:
        kubectl("delete", "--raw", f"{self.path.format(namespace)}/{name}")

    def in_progress(self, namespace: str, name: str) -> Tuple[bool, bool]:
        deployment = self.get(namespace, name).json()
        counts = {deployment["status"].get(field, 0) for field in ("replicas", "updatedReplicas", "availableReplicas")}
        return counts != {deployment["spec"]["replicas"]}, False

    def wait_until_updated(self, namespace: str, name: str) -> None:
        while (deployment := self.get(namespace, name).json())["status"]["observedGeneration"] < deployment["metadata"]["generation"]:
            time.sleep(0.2)

    def wait_until_ready(self, namespace: str, name: str, **settings: Any) -> None:
        while self.in_progress(namespace, name)[0]:
            time.sleep(0.2)


class KubeHTTPClient:
    def __init__(self, url: str, k8s_api_verify_tls: bool = True) -> None:
        self.url = url

    def __getattr__(self, name: str) -> Any:
        """As in Hephy, a resource is found only after all real attributes."""
        apps = "/apis/apps/v1/namespaces/{}/"
        return Resource({"deployment": apps + "deployments", "rs": apps + "replicasets", "pod": "/api/v1/namespaces/{}/pods"}[name])

    @staticmethod
    def log(namespace: str, message: str, level: str = "INFO") -> None:
        print(f"[{namespace}]: {message}", file=sys.stderr)
