"""Stands in for the base class in Hephy's package of this name. It reads the cluster with $KUBECTL."""

import json
import os
import subprocess
import sys
from typing import Any, Dict, Optional, Tuple

from scheduler.exceptions import KubeHTTPException


class Response:
    def __init__(self, status_code: int, text: str) -> None:
        self.status_code, self.text = status_code, text

    def json(self) -> Any:
        return json.loads(self.text)


class Resource:
    def __init__(self, path: str) -> None:
        self.path = path

    def get(self, namespace: str, name: str = "", labels: Optional[Dict[str, str]] = None) -> Response:
        selector = ",".join(f"{key}%3D{value}" for key, value in (labels or {}).items())
        path = f"{self.path.format(namespace)}/{name}".rstrip("/") + "?labelSelector=" + selector
        done = subprocess.run([os.environ["KUBECTL"], "get", "--raw", path], capture_output=True, text=True)
        if done.returncode != 0:
            raise KubeHTTPException(Response(404 if "NotFound" in done.stderr else 500, "{}"), done.stderr)
        return Response(200, done.stdout)

    def are_replicas_ready(self, namespace: str, name: str) -> Tuple[bool, int]:
        deployment = self.get(namespace, name).json()
        available = deployment["status"].get("availableReplicas", 0)
        return available == deployment["spec"]["replicas"], available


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
