#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Makes a release's fixture with that release's server: record.py KEELSON_APISERVER FOLDER"""

import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "cluster"))
from harness import CRDS, Cluster, Keelson, definition, named, wait_for  # noqa: E402
from kube import signing_request  # noqa: E402
from samples import sample, stored_resources  # noqa: E402

WIDGETS = "/apis/example.com/v1/namespaces/default/widgets"
# The Event then has not expired when a test opens the store.
FAR_FUTURE = ["env", "FAKETIME_DONT_FAKE_MONOTONIC=1", "FAKETIME=+70y"]


def record(cluster: Cluster, folder: Path) -> None:
    credentials, store = cluster.directory / "credentials", cluster.directory / "store.sqlite"
    first = Keelson(cluster, cluster.directory / "unused", credentials=credentials)
    first.wait_until_ready()
    first.stop()

    preload = f"LD_PRELOAD={next(Path('/usr/lib').glob('*/faketime/libfaketimeMT.so.1'))}"
    server = Keelson(cluster, store, launcher=[*FAR_FUTURE, preload], credentials=credentials)
    server._tls.verify_flags |= 0x200000  # The certificate's time is not checked.
    server.wait_until_ready()
    resources = dict(stored_resources(server))
    for kind, path in resources.items():
        name = "192.0.2.1" if kind == "IPAddress" else "sample"
        server.must("POST", path, sample(kind, name, signing_request(cluster)))
    server.must("POST", CRDS, definition("Widget"))
    wait_for("widgets", lambda: server.code(WIDGETS) == 200)
    spec = {"size": 2**53 + 1, "ratio": 0.5, "name": "\u00e9", "parts": [{}, None]}
    server.must("POST", WIDGETS, named("sample", apiVersion="example.com/v1", kind="Widget", spec=spec))

    lists = (f"{json.dumps(p)}: {json.dumps(server.get(p))}" for p in [*resources.values(), CRDS, WIDGETS])
    text = "{\n" + ",\n".join(lists) + "\n}\n"
    server.stop()
    folder.mkdir()
    shutil.copy(store, folder)
    (folder / "objects.json").write_text(text)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work, contextlib.closing(Cluster(Path(work))) as own:
        record(own, Path(sys.argv[2]))
