# SPDX-License-Identifier: Apache-2.0
"""What the commands of this folder share: their arguments, their servers and their last line."""

import argparse
import os
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from harness import ApiServer, Cluster, Keelson, Skip, new_store, temporary_cluster
from kube import start_real_server


class Pair(NamedTuple):
    real: ApiServer
    ours: ApiServer


def program(text: str) -> Path:
    if not (os.path.isfile(text) and os.access(text, os.X_OK)):
        raise argparse.ArgumentTypeError(f"{text} is not a program")
    return Path(text).resolve()


def folder(text: str) -> Path:
    if not os.path.isdir(text):
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text} is not a positive whole number")
    return int(text)


def new_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("server", type=program, metavar="SERVER", help="a keelson-apiserver")
    return parser


def start_keelson(cluster: Cluster, server: Path, *flags: str, store: str = "memory") -> Keelson:
    keelson = Keelson(cluster, new_store(cluster, store), *flags, program=server)
    keelson.wait_until_ready()
    return keelson


def start_pair(cluster: Cluster, server: Path) -> Pair:
    return Pair(start_real_server(cluster), start_keelson(cluster, server))


def run_checks(checks: Callable[[Cluster], Iterable[bool]]) -> int:
    """Counts the verdicts, for test/run to add up. To check nothing is to fail."""
    verdicts: list[bool] = []
    with temporary_cluster() as cluster:
        try:
            verdicts.extend(checks(cluster))
        except Skip as why:
            print(f"SKIPPED: {Path(sys.argv[0]).name}: {why}")
            print("0 passed, 0 failed, 1 skipped")
            return 0
        except Exception:
            traceback.print_exc(file=sys.stdout)
            cluster.print_logs()
            verdicts.append(False)
    if not verdicts:
        print("FAILED: nothing was checked")
        verdicts.append(False)
    print(f"{verdicts.count(True)} passed, {verdicts.count(False)} failed")
    return 0 if all(verdicts) else 1
