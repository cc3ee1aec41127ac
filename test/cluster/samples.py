# SPDX-License-Identifier: Apache-2.0
"""A small valid object of every stored kind. None makes a server call out or refuse requests."""

from collections.abc import Iterator

from harness import ApiServer, Json, named, to_base64

LABELS = {"app": "a"}
POD = {"containers": [{"name": "c", "image": "i", "ports": [{"containerPort": 80}]}]}
TEMPLATE = {"metadata": {"labels": LABELS}, "spec": POD}
WORKLOAD = {"selector": {"matchLabels": LABELS}, "template": TEMPLATE}
JOB = {"template": {"spec": POD | {"restartPolicy": "Never"}}}
RULES = {"rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]}
BINDING = {"roleRef": {"kind": "ClusterRole", "name": "view"}}
STORAGE = {"storage": "1Gi"}
ACCESS = {"accessModes": ["ReadWriteOnce"]}
REQUESTS = [
    {"name": "a", "exactly": {"deviceClassName": "c"}},
    {"name": "b", "firstAvailable": [{"name": "s", "deviceClassName": "c"}]},
]
DEVICES = {"devices": {"requests": REQUESTS}}
NEVER = [{"apiGroups": ["none"], "apiVersions": ["v1"], "resources": ["*"], "operations": ["*"]}]
WEBHOOK = {
    "name": "never.example.com",
    "rules": NEVER,
    "clientConfig": {"service": {"namespace": "default", "name": "none"}},
    "sideEffects": "None",
    "admissionReviewVersions": ["v1"],
}

# By kind, without metadata.
SAMPLES: dict[str, Json] = {
    "ConfigMap": {"data": {"k": "v"}, "binaryData": {"b": "AP8="}},
    "Endpoints": {"subsets": [{"addresses": [{"ip": "10.1.0.1"}], "ports": [{"port": 80}]}]},
    "Event": {
        "involvedObject": {"kind": "Pod", "namespace": "default", "name": "p"},
        "reason": "Tested",
    },
    "LimitRange": {"spec": {"limits": [{"type": "PersistentVolumeClaim", "max": STORAGE}]}},
    "Namespace": {},
    "Node": {"spec": {"podCIDR": "10.1.0.0/24"}},
    "PersistentVolume": {"spec": ACCESS | {"capacity": STORAGE, "hostPath": {"path": "/data"}}},
    "PersistentVolumeClaim": {"spec": ACCESS | {"resources": {"requests": STORAGE}}},
    "Pod": {"spec": POD},
    "PodTemplate": {"template": TEMPLATE},
    "ReplicationController": {"spec": {"template": TEMPLATE}},
    "ResourceQuota": {"spec": {"hard": {"count/none.example.com": "1"}}},
    "Secret": {"stringData": {"k": "v"}},
    "Service": {"spec": {"type": "NodePort", "ports": [{"port": 80}]}},
    "ServiceAccount": {},
    "ControllerRevision": {"revision": 1, "data": {"k": "v"}},
    "DaemonSet": {"spec": WORKLOAD},
    "Deployment": {"spec": WORKLOAD},
    "ReplicaSet": {"spec": WORKLOAD},
    "StatefulSet": {"spec": WORKLOAD},
    "HorizontalPodAutoscaler": {
        "spec": {
            "maxReplicas": 2,
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "d"},
        }
    },
    "CronJob": {"spec": {"schedule": "0 * * * *", "jobTemplate": {"spec": JOB}}},
    "Job": {"spec": JOB},
    "CertificateSigningRequest": {
        "spec": {"signerName": "example.com/signer", "usages": ["client auth"]}
    },
    "IngressClass": {"spec": {"controller": "example.com/ingress"}},
    "Ingress": {"spec": {"defaultBackend": {"service": {"name": "s", "port": {"number": 80}}}}},
    "IPAddress": {"spec": {"parentRef": {"group": "example.com", "resource": "r", "name": "n"}}},
    "NetworkPolicy": {"spec": {"podSelector": {}}},
    "ServiceCIDR": {"spec": {"cidrs": ["fd00::/112"]}},
    "PodDisruptionBudget": {"spec": {"minAvailable": "50%"}},
    "ClusterRole": RULES,
    "ClusterRoleBinding": BINDING,
    "Role": RULES,
    "RoleBinding": BINDING,
    "CSIDriver": {"spec": {}},
    "CSINode": {"spec": {"drivers": [{"name": "d.example.com", "nodeID": "n"}]}},
    "CSIStorageCapacity": {"storageClassName": "c", "capacity": "1Gi"},
    "StorageClass": {"provisioner": "example.com/disks"},
    "VolumeAttachment": {
        "spec": {"attacher": "a", "nodeName": "n", "source": {"persistentVolumeName": "v"}}
    },
    "VolumeAttributesClass": {"driverName": "d.example.com", "parameters": {"k": "v"}},
    "MutatingWebhookConfiguration": {"webhooks": [WEBHOOK]},
    "ValidatingWebhookConfiguration": {"webhooks": [WEBHOOK]},
    "ValidatingAdmissionPolicy": {
        "spec": {
            "matchConstraints": {"resourceRules": NEVER},
            "validations": [{"expression": "true"}],
        }
    },
    "ValidatingAdmissionPolicyBinding": {
        "spec": {
            "policyName": "p",
            "validationActions": ["Warn"],
            "matchResources": {"excludeResourceRules": NEVER},
        }
    },
    "PriorityClass": {"value": 1},
    "Lease": {"spec": {"holderIdentity": "h", "renewTime": "2025-01-02T03:04:05.678901Z"}},
    "RuntimeClass": {"handler": "h"},
    "EndpointSlice": {"addressType": "IPv4", "endpoints": [{"addresses": ["10.1.0.1"]}]},
    "DeviceClass": {"spec": {"selectors": [{"cel": {"expression": "true"}}]}},
    "ResourceClaim": {"spec": DEVICES},
    "ResourceClaimTemplate": {"spec": {"spec": DEVICES}},
    "ResourceSlice": {
        "spec": {
            "driver": "d.example.com",
            "nodeName": "n",
            "pool": {"name": "p", "resourceSliceCount": 1},
            "devices": [{"name": "d", "attributes": {"model": {"string": "m"}}}],
        }
    },
    "APIService": {"spec": {"version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}},
    "FlowSchema": {"spec": {"priorityLevelConfiguration": {"name": "exempt"}}},
    "PriorityLevelConfiguration": {
        "spec": {"type": "Limited", "limited": {"limitResponse": {"type": "Queue", "queuing": {}}}}
    },
}


def sample(kind: str, name: str, signing_request: bytes = b"") -> Json:
    item = named(name, **SAMPLES[kind])
    if kind == "CertificateSigningRequest":
        item["spec"] = item["spec"] | {"request": to_base64(signing_request)}
    if kind == "APIService":
        item = named(f"v1.{name}", spec=item["spec"] | {"group": name})
    return item


def relabelled(value: bytes, version: str) -> bytes:
    """A stored protobuf value of v1, as one of `version`. Its type comes first, and is short."""
    more, end = len(version) - len("v1"), 8 + value[7]
    head = value[:5] + bytes([value[5] + more, value[6], value[7] + more])
    return head + value[8 : end - len("v1")] + version.encode() + value[end:]


def stored_resources(server: ApiServer) -> Iterator[tuple[str, str]]:
    """Each built-in kind that can be watched, with the path of a collection."""
    groups = [group["preferredVersion"]["groupVersion"] for group in server.get("/apis")["groups"]]
    # The first is a view of the core Events; the others have a case of their own.
    elsewhere = {"events.k8s.io/v1", "apiextensions.k8s.io/v1", "example.com/v1"}
    for root in ["/api/v1", *(f"/apis/{group}" for group in groups if group not in elsewhere)]:
        for resource in server.get(root)["resources"]:
            if "watch" in resource["verbs"]:
                scope = "/namespaces/default" if resource["namespaced"] else ""
                yield resource["kind"], f"{root}{scope}/{resource['name']}"
