# SPDX-License-Identifier: Apache-2.0
"""kube-controller-manager and kube-scheduler take a Deployment through its life."""

from everyday.shell import Shell, applying, quoted
from harness import named

NODE = named(
    "n1",
    apiVersion="v1",
    kind="Node",
    status={"capacity": {"cpu": "8", "memory": "16Gi", "pods": "50"}},
)
READY = {
    "phase": "Running",
    "podIP": "192.0.2.7",
    "podIPs": [{"ip": "192.0.2.7"}],
    "conditions": [{"type": "Ready", "status": "True"}],
}


def rise(sh: Shell) -> None:
    untaint = f"k patch node n1 -p {quoted({'spec': {'taints': None}})}"
    sh.check("add a node", "created", f"{applying(NODE)} && {untaint}")
    sh.prepare("k create -f app.yaml")
    leases = "kubectl -n kube-system get lease kube-controller-manager kube-scheduler -o name"
    sh.eventually("leader election", "^lease.*kube-scheduler", leases)
    sh.eventually("pods are made and bound", "^n1 n1$", "k get po -o jsonpath={..spec.nodeName}")
    report = "k patch $(k get po -o name | head -1) --subresource=status"
    sh.check("report a pod ready", "patched", f"{report} -p {quoted({'status': READY})}")
    sh.eventually("Endpoints", "^web +192.0.2.7:8080", "k get endpoints web")
    sh.eventually("EndpointSlice", "192.0.2.7", "k get endpointslices")
    sh.eventually("Deployment status", "^web +1/2", "k get deploy web")
    sh.eventually("events", "Scheduled", "k get events")


def fall(sh: Shell) -> None:
    sh.prepare("k delete deploy web")
    sh.eventually("garbage collection", "No resources found", "k get rs")
    sh.eventually("graceful deletion", "Terminating", "k get po")
    force = "k delete po --all --force --grace-period=0"
    sh.eventually("forced deletion", "^No resources found in", f"{force}; k get po")
    sh.check("namespace deletion", "deleted", f"k delete namespace {sh.namespace}")


def controllers(sh: Shell) -> None:
    sh.start_controllers()
    sh.enter("cluster")
    rise(sh)
    fall(sh)
