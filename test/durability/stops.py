#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""What a stop leaves in an SQLite file, and what a server's process survives."""

import contextlib
import resource
import sqlite3
import ssl
import subprocess
import sys

from harness import (
    CONFIGMAPS,
    CRDS,
    PATIENCE,
    SECRETS,
    SERVICES,
    Keelson,
    definition,
    expect_equal,
    named,
    run,
    to_base64,
    wait_for,
)


def ready(cluster, name, *flags, **options):
    server = Keelson(cluster, cluster.directory / name, *flags, **options)
    server.wait_until_ready()
    return server


def reader_of(path):
    reader = sqlite3.connect(f"file:{path}?mode=ro", uri=True, isolation_level=None)
    return contextlib.closing(reader)


def a_copy_after_a_stop_is_whole_though_a_reader_is_connected(cluster):
    server = ready(cluster, "idle.db")
    with reader_of(cluster.directory / "idle.db") as reader:
        reader.execute("SELECT count(*) FROM records").fetchall()
        for count in range(20):
            server.must("POST", CONFIGMAPS, named(f"c{count}"))
        server.stop()
        subprocess.run(["cp", cluster.directory / "idle.db", cluster.directory / "copy.db"], check=True)
    expect_equal(len(ready(cluster, "copy.db").get(CONFIGMAPS)["items"]), 20, "objects in the copy")


def a_stop_that_cannot_checkpoint_says_so_and_loses_nothing(cluster):
    server = ready(cluster, "busy.db")
    with reader_of(cluster.directory / "busy.db") as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM records").fetchall()
        server.must("POST", CONFIGMAPS, named("late"))
        server.process.terminate()
        expect_equal(server.process.wait(PATIENCE), 1, "the exit status")
    expect_equal(server.log.read_text().count("busy.db-wal"), 1, "mentions of the log")
    ready(cluster, "busy.db").get(f"{CONFIGMAPS}/late")


def a_deleted_or_replaced_secret_is_not_in_the_files_after_a_stop(cluster):
    server = ready(cluster, "secret.db")
    for name in ("deleted", "replaced"):
        server.must("POST", SECRETS, named(name, data={"k": to_base64("hunter2" * 9000)}))
    server.must("PUT", f"{SECRETS}/replaced", named("replaced"))
    server.must("DELETE", f"{SECRETS}/deleted")
    server.stop()
    for file in cluster.directory.glob("secret.db*"):
        expect_equal(file.read_bytes().count(b"hunter2"), 0, f"copies in {file.name}")


def a_changed_service_range_replaces_the_service_cidr(cluster):
    server = ready(cluster, "range.db")
    before = server.must("POST", SERVICES, named("old", spec={"ports": [{"port": 80}]}))
    server.stop()
    server = ready(cluster, "range.db", "--service_cluster_ip_range=10.9.0.0/24")
    cidrs = server.get("/apis/networking.k8s.io/v1/servicecidrs")["items"]
    expect_equal([cidr["spec"]["cidrs"] for cidr in cidrs], [["10.9.0.0/24"]], "the ranges")
    expect_equal(server.get(f"{SERVICES}/old"), before, "a Service from before")
    server.must("PATCH", f"{SERVICES}/old", {"metadata": {"labels": {"still": "writable"}}})


def a_raised_body_limit_also_holds_for_what_is_stored(cluster):
    server = ready(cluster, "large.db", "--max_body_bytes=8000000")
    path = "/apis/example.com/v1/namespaces/default/widgets"
    server.must("POST", CRDS, definition("Widget"))
    wait_for("widgets", lambda: server.code(path) == 200)
    server.must("POST", path, named("w", apiVersion="example.com/v1", kind="Widget", spec="v" * 5_000_000))


def the_serving_certificate_lasts_as_long_as_its_authority(cluster):
    with ready(cluster, "certificate.db").open("/readyz") as connection:
        ends = [c["notAfter"] for c in (connection.getpeercert(), *connection.context.get_ca_certs())]
    own, authority = map(ssl.cert_time_to_seconds, ends)
    expect_equal(own >= authority, True, f"the ends of the two: {ends}")


def a_closed_log_pipe_does_not_end_the_server(cluster):
    script = "import os, signal, sys; signal.signal(signal.SIGPIPE, signal.SIG_DFL); " \
        "r, w = os.pipe(); os.dup2(w, 1); os.dup2(w, 2); os.execv(sys.argv[1], sys.argv[1:])"
    server = ready(cluster, "pipe.db", "--verbose", launcher=[sys.executable, "-c", script])
    expect_equal(server.code(f"{CONFIGMAPS}/absent"), 404, "a request that is logged")
    server.stop()


def watch_codes(server, count, stack):
    watches = (stack.enter_context(server.open(f"{CONFIGMAPS}?watch=1")) for _ in range(count))
    return {watch.recv(12)[-3:] for watch in watches}


def watchers_do_not_lock_out_other_clients(cluster):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    for limits, codes in (("256:1024", {b"200"}), ("256:256", {b"200", b"429"})):
        server = ready(cluster, f"files-{limits}.db", launcher=["prlimit", f"--nofile={limits}"])
        with contextlib.ExitStack() as stack:
            expect_equal(watch_codes(server, 300, stack), codes, f"300 watches under {limits}")
            newcomer = stack.enter_context(server.open(CONFIGMAPS))
            expect_equal(newcomer.recv(12), b"HTTP/1.1 200", "a new client's list")


if __name__ == "__main__":
    CASES = [
        a_copy_after_a_stop_is_whole_though_a_reader_is_connected,
        a_stop_that_cannot_checkpoint_says_so_and_loses_nothing,
        a_deleted_or_replaced_secret_is_not_in_the_files_after_a_stop,
        a_changed_service_range_replaces_the_service_cidr,
        a_raised_body_limit_also_holds_for_what_is_stored,
        the_serving_certificate_lasts_as_long_as_its_authority,
        a_closed_log_pipe_does_not_end_the_server,
        watchers_do_not_lock_out_other_clients,
    ]
    sys.exit(run(["prlimit"], lambda cluster: cluster, CASES))
