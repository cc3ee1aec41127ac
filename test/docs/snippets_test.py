# SPDX-License-Identifier: Apache-2.0
"""Runs snippets.py on small projects, to see that it fails where it should."""
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCES = {
    "examples/a/main.cc": "int main() {\n  One();\n  Two();\n\n  Three();\n  // Four();\n}\n",
    "test/b/b_test.cc": "Five();\n",
    "test/b/notes.txt": "Six();\n",
    "lib/c/c.cc": "Seven();\n",
}


def block(*lines: str, language: str = "cpp") -> str:
    return "\n".join([f"```{language}", *lines, "```", ""])


# A page's text, and the line that the check must name; None where it must pass.
CASES: dict[str, tuple[str, int | None]] = {
    "other indentation": (block("One();", "    Two();"), None),
    "a skip": (block("One();", "// ...", "Three();"), None),
    "a skip at the start": (block("// ...", "Three();"), None),
    "a skip of nothing": (block("One();", "// ...", "Two();"), None),
    "another language": (block("Five();") + block("ls", language="sh"), None),
    "a changed line": ("Text.\n" + block("One();", "Two(2);"), 4),
    "a part of a line": (block("int main()"), 2),
    "a line left out": (block("One();", "Three();"), 3),
    "another order": (block("Two();", "One();"), 3),
    "a skip backwards": (block("Three();", "// ...", "One();"), 4),
    "a line used twice": (block("One();", "// ...", "One();"), 4),
    "a skip to another source": (block("One();", "// ...", "Five();"), 4),
    "two skips": (block("One();", "// ...", "Two();", "// ...", "}"), 1),
    "only a skip": (block("// ..."), 1),
    "code that is commented out": (block("Four();"), 2),
    "a file that is no source": (block("Six();"), 2),
    "a private source": (block("Seven();"), 2),
    "another name for C++": (block("Eight();", language="C++"), 2),
    "a block in a list": ("- Item.\n  ```cpp\n  Eight();\n  ```\n", 3),
    "no closing fence": ("```cpp\nOne();\n", 1),
}


def behaves(page: str, text: str, line: int | None) -> bool:
    with tempfile.TemporaryDirectory() as root:
        for name, content in (SOURCES | {page: text}).items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(content)
        command = [sys.executable, str(Path(__file__).with_name("snippets.py")), root]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if line is None:
        return result.returncode == 0 and result.stdout == "1 passed, 0 failed\n"
    named = result.stdout.startswith(f"{page}:{line}: ")
    return result.returncode == 1 and named and result.stdout.endswith("\n0 passed, 1 failed\n")


def main() -> int:
    results = {name: behaves("docs/page.md", *case) for name, case in CASES.items()}
    results |= {page: behaves(page, block("Eight();"), 2) for page in ("README.md", "CHANGELOG.md")}
    failed = [name for name, passed in results.items() if not passed]
    for name in failed:
        print(f"FAIL: {name}")
    print(f"{len(results) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
