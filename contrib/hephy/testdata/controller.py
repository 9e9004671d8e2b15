"""Makes calls as Hephy's controller does. Each line of input is one call, and is answered by a line of output."""

import functools
import json
import os
import sys

import podsvc_scheduler
from scheduler.exceptions import KubeException, KubeHTTPException

if "RETRY_FOR" in os.environ:
    podsvc_scheduler.RETRY_FOR = podsvc_scheduler.RETRY_BRIEFLY_FOR = float(os.environ["RETRY_FOR"])

for line in sys.stdin:
    call = json.loads(line)
    method = functools.reduce(getattr, call["method"].split("."), podsvc_scheduler.SchedulerClient("unused", True))
    try:
        answer = {"result": method(call["namespace"], **call["kwargs"])}
    except KubeHTTPException as error:
        answer = {"exception": f"KubeHTTPException {error.response.status_code}: {error}"}
    except KubeException as error:
        answer = {"exception": str(error)}
    print(json.dumps(answer), flush=True)
