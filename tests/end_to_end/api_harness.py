"""A server that listens on loopback, and plain HTTP to it."""

import http.client
import json
import re

from harness import EXAMPLES, PATIENCE, SiteCase

KUEUE = "/apis/kueue.x-k8s.io/v1beta2"
WORKLOADS = f"{KUEUE}/namespaces/default/workloads"
VERBS = "/apis/berth/v1"


def workload(name, labels=None, **spec):
    container = {"command": ["true"], "resources": {"requests": {"cpu": 1}}}
    pod_sets = [{"template": {"spec": {"containers": [container]}}}]
    return {
        "apiVersion": "kueue.x-k8s.io/v1beta2",
        "kind": "Workload",
        "metadata": {"name": name, "labels": labels or {}},
        "spec": {"queueName": "vision", "podSets": pod_sets, **spec},
    }


class ApiCase(SiteCase):
    def listen(self, *flags, site=EXAMPLES / "site.yaml"):
        self.berth("apply", "-f", site)
        self.admin = self.token("admin")
        server = self.serve("--listen", "127.0.0.1:0", *flags)
        self.url, port = re.findall(r"(https?://127.0.0.1:(\d+))/", self.server_log.read_text())[0]
        self.port = int(port)
        return server

    def token(self, role, *flags):
        return self.berth("token", "create", "--role", role, *flags).strip()

    def connect(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        self.addCleanup(connection.close)
        return connection

    def open(self, method, path, body=None, token=None, headers=None, connection=None):
        token = self.admin if token is None else token
        headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
        connection = connection or self.connect()
        connection.request(method, path, body if body is None or isinstance(body, bytes) else json.dumps(body), headers)
        return self.enterContext(connection.getresponse())

    def call(self, method, path, body=None, status=200, **options):
        response = self.open(method, path, body, **options)
        text = response.read().decode()
        self.assertEqual(response.status, status, text)
        return json.loads(text) if response.headers["content-type"] == "application/json" else text
