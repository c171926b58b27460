"""Small sites, as manifests."""

import json

KUEUE_VERSION = "kueue.x-k8s.io/v1beta2"


def manifest(kind, name, namespace="default", **spec):
    metadata = {"name": name, **({"namespace": namespace} if kind in ("LocalQueue", "Workload") else {})}
    return {"apiVersion": KUEUE_VERSION, "kind": kind, "metadata": metadata, "spec": spec}


def node(name, allocatable, devices=None):
    metadata = {"name": name, "labels": {"pool": "a"}, "annotations": {"berth/devices": devices} if devices else {}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": {"allocatable": allocatable}}


def queue(name, quotas, namespaces=("default",), topology=None, **spec):
    """With its flavor, and a LocalQueue in each namespace."""
    resources = [{"name": resource, "nominalQuota": amount} for resource, amount in quotas.items()]
    groups = [{"coveredResources": list(quotas), "flavors": [{"name": name, "resources": resources}]}]
    return [
        manifest(
            "ResourceFlavor", name, **({"nodeLabels": {"pool": "a"}, "topologyName": topology} if topology else {})
        ),
        manifest("ClusterQueue", name, namespaceSelector={}, resourceGroups=groups, **spec),
        *(manifest("LocalQueue", name, each, clusterQueue=name) for each in namespaces),
    ]


def apply(case, *objects):
    """Returns the warnings."""
    done = case.attempt("apply", "-f", "-", stdin=json.dumps({"kind": "List", "items": objects}))
    case.assertEqual(done.returncode, 0, done.stderr)
    return done.stderr
