#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""The limits on one request, over HTTP/2."""

import sys

import inputs
from capped import KIB, MIB, Reply
from capped_http2 import CappedHttp2
from harness import Cluster, expect_equal, run


def header_size(server: CappedHttp2) -> None:
    """The method and the path count as headers, which they are here."""

    def padded(size: int) -> Reply:
        return server.fetch("/version", {f"H{i:02}": "x" * (size // 32) for i in range(32)})

    padded(MIB - KIB).expect(200)
    inputs.refuses(server, lambda: padded(MIB), 431, f"limit of {MIB} bytes", rounds=50)


def url_size(server: CappedHttp2) -> None:
    """nghttp2 takes no field of over 64 KiB, and ends the connection at one."""
    server.fetch("/version?a=".ljust(64 * KIB, "x")).expect(200)

    def too_long() -> None:
        with server.dial() as connection:
            connection.start("GET", "/version?a=".ljust(64 * KIB + 1, "x"), {})
            connection.until(lambda: connection.goaway is not None)
            expect_equal(connection.goaway != 0, True, "the connection ended with an error")

    server.expect_flat(too_long, rounds=20)


def set_up(cluster: Cluster) -> CappedHttp2:
    server = CappedHttp2(cluster)
    inputs.prepare(server)
    return server


if __name__ == "__main__":
    OWN = {case.__name__: case for case in (header_size, url_size)}
    sys.exit(run([], set_up, [OWN.get(case.__name__, case) for case in inputs.CASES]))
