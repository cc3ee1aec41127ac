# SPDX-License-Identifier: Apache-2.0
"""Everyday work with kubectl and Helm, which needs no controller."""

from everyday.shell import Shell, applying
from harness import named


def basic(sh: Shell) -> None:
    sh.namespace = "basic"
    sh.check("version", r"Server Version: v1\.34", "k version")
    sh.check("api-resources", "^deployments +deploy +apps/v1", "k api-resources")
    sh.check("create namespace", "created", "k create namespace basic")
    sh.check("create, as protobuf", "created", "k create cm settings --from-literal=mode=fast")
    sh.check("create from a file", "service/web created", "k create -f app.yaml")
    sh.check("run", "created", "k run solo --image=example.com/solo:1 --labels=app=solo")
    sh.check("get as a table", "^solo +0/1 +Pending", "k get pods")
    sh.check("get by label", "^pod/solo$", "kubectl get po -A -l 'app in (solo)' -o name")
    sh.check("get by field", "^pod/solo$", "k get po --field-selector status.phase=Pending -o name")
    sh.prepare("k create cm more")
    sh.check("get in pages", "^2$", "k get cm --chunk-size=1 -o name | grep -cE 'settings|more'")
    slower = "k get cm settings -o yaml | sed s/fast/slow/"
    sh.check("replace", "mode: slow", f"{slower} | k replace -f - -o yaml")
    sh.check("a missing object", 'NotFound.*"nothing" not found', "! k get pod nothing")
    watch = "k get cm more --watch --output-watch-events --request-timeout=3s"
    sh.check("watch", "DELETED +more", f"{watch} | {{ read -r; k delete cm more; cat; }}")
    sh.check("delete", "deleted", "k delete -f app.yaml")


def apply(sh: Shell) -> None:
    sh.check("apply", "deployment.apps/web created", "k apply -f app.yaml")
    sh.check("apply again", "deployment.apps/web unchanged", "k apply -f app.yaml")
    sh.check("diff", r"^\+ .*web:2", "sed s/web:1/web:2/ app.yaml | k diff -f -; test $? = 1")
    names = "k get deploy web -o jsonpath='{..containers[*].name}'"
    sh.check("apply removes a container", "^app$", f"grep -v side: app.yaml | k apply -f-; {names}")
    item = named("listed", apiVersion="v1", kind="ConfigMap")
    items = {"apiVersion": "v1", "kind": "List", "items": [item]}
    sh.check("apply a List", "configmap/listed created", applying(items))
    mistyped = "sed s/replicas/replicaz/ app.yaml"
    sh.check("a mistyped field", "unknown field.*replicaz", f"! {mistyped} | k apply -f -")
    sh.check("server-side apply", "serverside-applied", "k apply --server-side -f app.yaml")
    sh.check("scale", "scaled", "k scale deploy web --replicas=5")
    sh.check("a conflict", "conflict", "! k apply --server-side --field-manager=other -f app.yaml")


def edit_and_inspect(sh: Shell) -> None:
    sh.check("set image", "image updated", "k set image deploy/web app=example.com/web:3")
    sh.check("label, annotate", "annotated", "k label svc web tier=a && k annotate svc web note=b")
    sh.check("expose", "exposed", "k expose deploy web --name=outside --type=NodePort --port=80")
    sh.check("describe", "^Replicas: +5 desired", "k describe deploy web")
    sh.check("get all, wide", "^deployment.apps/web +0/5 .*example.com/web:3", "k get all -o wide")
    ports = "k explain pod.spec.containers.ports"
    sh.check("explain", "containerPort.*<integer> -required-", ports)
    sh.check("auth can-i", "^no$", "! k auth can-i create pods --as=nobody")


def custom_resources(sh: Shell) -> None:
    established = "k wait --for=condition=Established crd/widgets.example.com"
    sh.check("a definition", "condition met", f"k apply -f crd.yaml && {established}")
    widget = named("first", apiVersion="example.com/v1", kind="Widget", spec={})
    sh.eventually("a custom resource", "^first +3$", f"{applying(widget)} && k get wd")
    sh.eventually("explain a custom resource", "size.*<integer>", "k explain widget.spec")


def kubectl(sh: Shell) -> None:
    sh.enter("tools")
    apply(sh)
    edit_and_inspect(sh)
    custom_resources(sh)


def helm(sh: Shell) -> None:
    sh.namespace, h = "charts", "helm -n charts"
    sh.prepare("helm create demo")
    flags = "--create-namespace --set ingress.enabled=true,autoscaling.enabled=true"
    sh.check("install", "STATUS: deployed", f"{h} install one ./demo {flags}")
    sh.check("upgrade", "REVISION: 2", f"{h} upgrade one ./demo --set replicaCount=3")
    sh.check("upgrade took effect", "^3$", "k get deploy one-demo -o jsonpath={.spec.replicas}")
    sh.check("rollback", "^ingress.*one-demo", f"{h} rollback one 1 && k get ingress -o name")
    sh.check("uninstall", "No resources found", f"{h} uninstall one && k get deploy,svc,ing,hpa")
