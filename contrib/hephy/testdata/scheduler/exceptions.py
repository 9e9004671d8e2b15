"""Stands in for Hephy's exceptions."""

from typing import Any


class KubeException(Exception):
    pass


class KubeHTTPException(KubeException):
    def __init__(self, response: Any, message: str) -> None:
        super().__init__(message)
        self.response = response
