# SPDX-License-Identifier: Apache-2.0
"""Each kind of workload under Kubernetes' own controllers, on nodes node-0 to node-2."""

from everyday.shell import Shell, applying, quoted
from harness import named

ROLLED_OUT = "successfully rolled out"
WEB_STATUS = "k rollout status deploy/web"


def field(what: str, path: str) -> str:
    return f"k get {what} -o jsonpath='{{{path}}}'"


def in_order(command: str) -> str:
    return f"{command} | xargs -n1 | sort | xargs"


def rollouts(sh: Shell) -> None:
    sh.check("a Deployment rolls out", ROLLED_OUT, f"k apply -f app.yaml && {WEB_STATUS}")
    new_image = "k set image deploy/web app=example.com/web:2"
    sh.check("it rolls to a new image", ROLLED_OUT, f"{new_image} && {WEB_STATUS}")
    sh.check("it keeps its history", "^2 ", "k rollout history deploy/web")
    sh.prepare(f"k rollout undo deploy/web && {WEB_STATUS}")
    revisions = field("rs", r"..annotations.deployment\.kubernetes\.io/revision")
    sh.check("it rolls back to the old ReplicaSet", "^2 3$", in_order(revisions))
    sh.prepare("k rollout pause deploy/web && k scale deploy/web --replicas=4")
    sh.prepare(f"k rollout resume deploy/web && {WEB_STATUS}")
    available = field("deploy web", ".status.availableReplicas")
    sh.check("it is paused, scaled and resumed", "^4$", available)
    new_set = r"NewReplicaSet: +web-[a-z0-9]+ \(4/4"
    sh.eventually("describe finds its ReplicaSet", new_set, "k describe deploy web")
    stuck = {"progressDeadlineSeconds": 2, "template": {"spec": {"nodeSelector": {"no": "where"}}}}
    sh.prepare(f"k patch deploy web -p {quoted({'spec': stuck})}")
    state = f"{field('deploy web', '.status.conditions[*].reason')}; echo -n ' '; {available}"
    sh.eventually("a stuck rollout keeps the old pods", "ProgressDeadlineExceeded.* 3$", state)
    sh.prepare(f"k rollout undo deploy/web && until {WEB_STATUS}; do sleep 0.2; done")


def budgets(sh: Shell) -> None:
    sh.prepare("k create pdb web --selector=app=web --min-available=3")
    sh.eventually("a budget is counted", "^1$", field("pdb web", ".status.disruptionsAllowed"))
    sh.prepare("k create quota q --hard=services=9")
    sh.eventually("a quota is counted", "^1$", field("quota q", ".status.used.services"))


def add_volumes(sh: Shell) -> None:
    for number in range(3):
        spec = {
            "accessModes": ["ReadWriteOnce"],
            "capacity": {"storage": "1Gi"},
            "hostPath": {"path": f"/srv/{number}"},
        }
        volume = named(f"disk-{number}", apiVersion="v1", kind="PersistentVolume", spec=spec)
        sh.prepare(applying(volume))


def stateful_set(sh: Shell) -> None:
    add_volumes(sh)
    sh.prepare("k apply -f set.yaml && k rollout status sts/db")
    sh.check("a StatefulSet rolls out", "^db-0 db-1 db-2$", field("po -l app=db", "..hostname"))
    sh.check("its claims are bound", "^Bound Bound Bound$", field("pvc", ".items[*].status.phase"))
    update = {
        "updateStrategy": {"rollingUpdate": {"partition": 2}},
        "template": {"spec": {"containers": [{"name": "c", "image": "example.com/c:2"}]}},
    }
    sh.prepare(f"k patch sts db -p {quoted({'spec': update})}")
    images = field("po -l app=db", ".items[*].spec.containers[0].image")
    sh.eventually("a partition holds the lower pods back", r"^\S+:1 \S+:1 \S+:2$", images)
    sh.check("it keeps its revisions", "^2 ", "k rollout history sts/db")
    sh.prepare("k scale sts db --replicas=1")
    names = field("po,pvc -l app=db", ".items[*].metadata.name")
    sh.eventually("scaling down keeps the claims", "^db-0 data-db-0 data-db-1 data-db-2$", names)
    sh.prepare("k delete pvc data-db-2")
    phase = field("pv", '.items[?(@.spec.claimRef.name=="data-db-2")].status.phase')
    sh.eventually("an unused claim can go", "^Released$", phase)


def daemon_set(sh: Shell) -> None:
    sh.prepare("k apply -f daemon.yaml && k rollout status ds/agent")
    nodes = in_order(field("po -l app=agent", ".items[*].spec.nodeName"))
    sh.check("a DaemonSet covers the nodes", "^node-0 node-1 node-2$", nodes)
    sh.check("it restarts", ROLLED_OUT, "k rollout restart ds/agent && k rollout status ds/agent")
    drain = "k delete sts db && k drain node-1 --ignore-daemonsets && k uncordon node-1"
    sh.check("a node is drained within the budget", "drained", drain)


def finish(job: str, phase: str) -> str:
    """A command that ends the Job's waiting pods, as their node would."""
    pods = f"k get po -l job-name={job} --field-selector status.phase=Pending -o name"
    patch = f"k patch $pod --subresource=status -p {quoted({'status': {'phase': phase}})}"
    return f"for pod in $({pods}); do {patch}; done"


def jobs(sh: Shell) -> None:
    sh.prepare("k apply -f jobs.yaml")
    sh.eventually("a Job keeps to its parallelism", "^2$", field("job sum", ".status.active"))
    done = field("job sum", ".status.completedIndexes} {.status.conditions[*].type")
    done = f"{finish('sum', 'Succeeded')}; {done}"
    sh.eventually("it completes each index", "^0-2 .*Complete", done)
    why = field("job bad", '.status.conditions[?(@.type=="Failed")].reason')
    why = f"{finish('bad', 'Failed')}; {why}"
    sh.eventually("a Job fails at its limit", "BackoffLimitExceeded", why)
    gone = f"{finish('brief', 'Succeeded')}; ! k get job brief"
    sh.eventually("a finished Job expires", "NotFound", gone)
    sh.check("a CronJob starts a Job", r"^job.batch/tick-\d+$", "k get jobs -o name", seconds=90)


def workloads(sh: Shell) -> None:
    sh.enter("work")
    given = "k get sa/default cm/kube-root-ca.crt"
    sh.eventually("a namespace gets its account and its authority", "kube-root-ca", given)
    for checks in (rollouts, budgets, stateful_set, daemon_set, jobs):
        checks(sh)
    install = "helm create demo && helm -n work install one ./demo --wait --timeout 25s"
    sh.check("Helm waits for a release", "STATUS: deployed", install)
    sh.prepare("k delete namespace work --wait=false")
    sh.eventually("a namespace with all of that goes", "NotFound", "! k get namespace work")


def real_workloads(sh: Shell) -> None:
    sh.start_controllers()
    workloads(sh)
