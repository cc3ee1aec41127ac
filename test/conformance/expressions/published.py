# SPDX-License-Identifier: Apache-2.0
"""The expressions of CEL's own conformance tests that need no declarations."""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

ONE_LINE = re.compile(r"""^\s*expr: (".*"|'.*')\s*$(?!\s*["'])""", re.MULTILINE)
DECLARES = re.compile(r"type_env|bindings|container:|google\.protobuf|TestAllTypes")


def unquoted(literal: str) -> str:
    with warnings.catch_warnings(action="ignore"):  # Python lacks some of protobuf's escapes.
        return str(ast.literal_eval(literal))


def published_expressions(folder: Path) -> Iterator[str]:
    for file in sorted(folder.glob("*.textproto")):
        for test in re.split(r"\n\s*test:? \{", file.read_text())[1:]:
            if (found := ONE_LINE.search(test)) and not DECLARES.search(test):
                yield unquoted(found[1])
