# SPDX-License-Identifier: Apache-2.0
"""What the stand-in makes of the flags that suites add, and of its environment."""

import os
import shutil
import subprocess
import sys

from assets import Caller, Envtest, await_ready, end, program
from harness import CONFIGMAPS, PATIENCE, PODS, Cluster, expect_equal, named, run, wait_for

POD = named("p", spec={"containers": [{"name": "c", "image": "i"}]})
REFUSED = {
    "--oidc-issuer-url=https://example.com": "--oidc-issuer-url is not supported",
    "--encryption-provider-config=x": "--encryption-provider-config is not supported",
    "--audit-policy-file=x": "--audit-policy-file is not supported",
    "--no-such-flag": "--no-such-flag is not supported",
    "--anonymous-auth=false": "--anonymous-auth=false is not supported",
    "--allow-privileged=false": "--allow-privileged=false is not supported",
    "--authorization-mode=Webhook": "--authorization-mode=Webhook is not supported",
    "--feature-gates=WatchList=true,ImageVolume=true": "--feature-gates=ImageVolume=true is",
    "--feature-gates=SidecarContainers=false": "--feature-gates=SidecarContainers=false is",
    "--feature-gates=NoSuchGate=false": "--feature-gates=NoSuchGate=false is",
    "--runtime-config=resource.k8s.io/v1beta1": "--runtime-config=resource.k8s.io/v1beta1 is",
    "--runtime-config=batch/v1=false": "--runtime-config=batch/v1=false is",
    "--enable-admission-plugins=NodeRestriction": '"NodeRestriction"',
    "--enable-admission-plugins=ServiceAccount": "both enabled and disabled",
    "--admission-control=": "--admission-control excludes",
    "--service-cluster-ip-range=10.0.0.0/24,fd00::/108": "--service-cluster-ip-range",
    "--client-ca-file=/no/such/file": "--client-ca-file: /no/such/file is missing",
    "--kubelet-certificate-authority=/no/such/file": "/no/such/file is missing",
    "--kubelet-preferred-address-types=Internal": '"Internal" is not one',
    "--v=high": '--v must be a whole number, not "high"',
    "stray": "unexpected argument stray",
}


def what_would_change_behaviour_is_refused_by_name(cluster: Cluster) -> None:
    plane = Envtest(cluster)
    for flag, complaint in REFUSED.items():
        command = [program("kube-apiserver"), *plane.flags(flag)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
        expect_equal((done.returncode, complaint in done.stderr), (1, True), f"{flag}: {done}")


def what_cannot_matter_is_ignored(cluster: Cluster) -> None:
    server = Envtest(cluster).start(
        "--feature-gates=WatchList=true,ImageVolume=false",
        "--feature-gates=kube:KubeletTracing=false",
        "--runtime-config=api/all=true,api/alpha=false,apps/v1,resource.k8s.io/v1beta1=false",
        "--audit-log-maxage=1",
        "--kubelet-timeout=1s",
        "--watch-cache=false",
        "--oidc-issuer-url=",
        "-v=4",
    )
    end(server)


def repeated_plugin_flags_add_up(cluster: Cluster) -> None:
    plane = Envtest(cluster)
    server = plane.start("--disable-admission-plugins=Priority,DefaultTolerationSeconds")
    spec = plane.admin.must("POST", PODS, POD)["spec"]
    expect_equal(spec.keys() & {"priority", "tolerations", "volumes"}, set(), "what plugins add")
    end(server)


def without_rbac_any_known_caller_may_do_anything(cluster: Cluster) -> None:
    plane = Envtest(cluster)
    tokens = plane.folder / "tokens.csv"
    tokens.write_bytes(b'\xef\xbb\xbfone, ann, 7, "dev,ops"\r\n,,\r\ntwo,bob,8\r\n')
    server = plane.start(f"--token-auth-file={tokens}", without=("authorization-mode",))
    ann, bob, eve = (Caller(plane.port, plane.trusted, token=t) for t in ("one", "two", "three"))
    groups = ["dev", "ops", "system:authenticated"]
    expect_equal(ann.user(), {"username": "ann", "uid": "7", "groups": groups}, "ann")
    codes = [caller.code(PODS) for caller in (ann, bob, eve, plane.nobody)]
    expect_equal(codes, [200, 200, 401, 403], "a list of pods")
    end(server)


def one_authority_may_vouch_for_users_and_for_a_front_proxy(cluster: Cluster) -> None:
    plane = Envtest(cluster)
    server = plane.start(
        f"--requestheader-client-ca-file={plane.folder / 'client-cert-auth-ca.crt'}",
        "--requestheader-username-headers=X-Remote-User",
        "--requestheader-allowed-names=proxy",
    )
    expect_equal(plane.admin.user()["username"], "admin", "the user")
    end(server)


def an_empty_cert_dir_gets_a_certificate(cluster: Cluster) -> None:
    plane = Envtest(cluster)
    own = plane.folder / "new" / "apiserver"
    server = plane.spawn("kube-apiserver", *plane.flags(f"--cert-dir={own.parent}"))
    await_ready(server, wait_for("it", lambda: Caller(plane.port, own)), "/healthz")
    expect_equal(own.with_suffix(".key").stat().st_mode & 0o777, 0o600, "the key's mode")
    end(server)


def one_variable_adds_controllers_and_nodes(cluster: Cluster) -> None:
    plane = Envtest(cluster)
    server = plane.start(env=("KEELSON_NODES=2",), without=("disable-admission-plugins",))
    admin = plane.admin
    uid = admin.must("POST", PODS, POD)["metadata"]["uid"]
    owners = [{"apiVersion": "v1", "kind": "Pod", "name": "p", "uid": uid}]
    admin.must("POST", CONFIGMAPS, {"metadata": {"name": "c", "ownerReferences": owners}})
    wait_for("the pod", lambda: admin.must("GET", f"{PODS}/p")["status"]["phase"] == "Running")
    wait_for("two nodes", lambda: len(admin.must("GET", "/api/v1/nodes")["items"]) == 2)
    admin.must("DELETE", f"{PODS}/p")
    wait_for("the dependent to go", lambda: admin.code(f"{CONFIGMAPS}/c") == 404)
    end(server)


def a_real_etcd_keeps_the_objects(cluster: Cluster) -> None:
    if not (etcd := shutil.which("etcd")) or not os.environ.get("KEELSON_WITH_ETCD"):
        print("SKIPPED: a_real_etcd_keeps_the_objects: no etcd on PATH, or no gRPC in this build")
        return
    plane = Envtest(cluster, etcd)
    server = plane.start()
    made = plane.admin.must("POST", CONFIGMAPS, named("kept"))
    end(server)
    server = plane.start()
    expect_equal(plane.admin.must("GET", f"{CONFIGMAPS}/kept"), made, "what was stored before")
    end(server, plane.etcd)


def it_runs_without_any_etcd(cluster: Cluster) -> None:
    plane = Envtest(cluster)
    end(plane.etcd)
    end(plane.start())


def kubectl_is_the_one_on_path(cluster: Cluster) -> None:
    real = cluster.directory / "kubectl"
    real.write_text('#!/bin/sh\necho "got $*"\n')
    real.chmod(0o700)
    wrapper = program("kubectl")
    path = os.pathsep.join([os.path.dirname(wrapper), str(real.parent), os.environ["PATH"]])
    said = subprocess.check_output([wrapper, "get"], env={"PATH": path}, timeout=PATIENCE)
    expect_equal(said, b"got get\n", "its output")


if __name__ == "__main__":
    CASES = [
        what_would_change_behaviour_is_refused_by_name,
        what_cannot_matter_is_ignored,
        repeated_plugin_flags_add_up,
        without_rbac_any_known_caller_may_do_anything,
        one_authority_may_vouch_for_users_and_for_a_front_proxy,
        an_empty_cert_dir_gets_a_certificate,
        one_variable_adds_controllers_and_nodes,
        a_real_etcd_keeps_the_objects,
        it_runs_without_any_etcd,
        kubectl_is_the_one_on_path,
    ]
    sys.exit(run(["openssl"], lambda cluster: cluster, CASES))
