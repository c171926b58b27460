#!/usr/bin/env python3
"""An outside launcher for `berth serve --executor none`. It runs each admitted workload's command once, as itself.

Usage: BERTH_SERVER=http://127.0.0.1:8080 BERTH_TOKEN=$(berth token create --role launcher) launcher.py
"""

import json
import os
import subprocess
import threading
import urllib.request
from http.client import HTTPResponse
from typing import Any

running: dict[str, subprocess.Popen[bytes]] = {}


def call(path: str, body: object = None) -> HTTPResponse:
    url = f"{os.environ['BERTH_SERVER']}/apis/kueue.x-k8s.io/v1beta2/{path}"
    data = None if body is None else json.dumps(body).encode()
    headers = {"Authorization": f"Bearer {os.environ['BERTH_TOKEN']}"}
    return urllib.request.urlopen(urllib.request.Request(url, data, headers))


def report_end(path: str, process: subprocess.Popen[bytes]) -> None:
    status = process.wait()
    event = "Succeeded" if status == 0 else "Stopped" if status < 0 else "Failed"
    call(f"{path}/report", {"event": event, "exit_code": status}).close()


def act_on(workload: dict[str, Any]) -> None:
    metadata, status = workload["metadata"], workload["status"]
    path = f"namespaces/{metadata['namespace']}/workloads/{metadata['name']}"
    true = {each["type"] for each in status.get("conditions", []) if each["status"] == "True"}
    process = running.get(metadata["uid"])
    if "Finished" in true or "Admitted" not in true:
        running.pop(metadata["uid"], None)
        return
    with call(f"{path}/why") as answer:
        state = json.load(answer)["state"]
    if state == "Evicting" and process:
        process.terminate()
    elif state == "Admitted":
        call(f"{path}/report", {"event": "Started"}).close()
        container = workload["spec"]["podSets"][0]["template"]["spec"]["containers"][0]
        running[metadata["uid"]] = subprocess.Popen(container["command"] + container.get("args", []))
        threading.Thread(target=report_end, args=(path, running[metadata["uid"]])).start()


with call("workloads?watch=true") as events:
    for line in events:
        act_on(json.loads(line)["object"])
