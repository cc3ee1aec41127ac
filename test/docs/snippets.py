# SPDX-License-Identifier: Apache-2.0
"""Checks that every C++ snippet of the docs is compiled code.

    snippets.py ROOT

A snippet's lines must stand together, in order, in one source under examples/, include/ or test/.
Indentation is ignored. One line `// ...` may stand for any number of the source's lines. A snippet
that no example or test holds goes into its page's file in test/docs/.
"""
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PAGES = ["README.md", "CHANGELOG.md", "docs/*.md"]
SOURCE_FOLDERS = ["examples", "include", "test"]
OPENING = re.compile(r"(?:```+|~~~+)\s*(?:cpp|c\+\+|cc|cxx)(?:\s.*)?", re.IGNORECASE)
CLOSING = re.compile(r"```+|~~~+")
SKIP = "// ..."


@dataclass
class Snippet:
    page: Path
    start: int  # The page's number for the first of `lines`.
    lines: list[str]
    closed: bool


def read_lines(path: Path) -> list[str]:
    return [line.strip() for line in path.read_text(encoding="utf-8").splitlines()]


def snippets_of(page: Path) -> Iterator[Snippet]:
    lines = read_lines(page)
    for start, line in enumerate(lines, 1):
        if OPENING.fullmatch(line):
            ends = (end for end in range(start, len(lines)) if CLOSING.fullmatch(lines[end]))
            end = next(ends, None)
            yield Snippet(page, start + 1, lines[start:end], closed=end is not None)


def as_text(lines: list[str]) -> str:
    """With a newline at each end, so that a search for one such text finds only whole lines."""
    return "".join(f"\n{line}" for line in lines) + "\n"


def holds(source: str, lines: list[str]) -> bool:
    cut = lines.index(SKIP) if SKIP in lines else len(lines)
    _, head, rest = source.partition(as_text(lines[:cut]))
    return bool(head) and as_text(lines[cut + 1 :]) in "\n" + rest


def problem(snippet: Snippet, sources: list[str]) -> tuple[int, str] | None:
    """The page's line at which the snippet goes wrong, and how."""
    lines = snippet.lines
    if not snippet.closed:
        return snippet.start - 1, "the block is never closed"
    if not any(line and not line.startswith("//") for line in lines):
        return snippet.start - 1, "the block has no code"
    if lines.count(SKIP) > 1:
        return snippet.start - 1, f"the block has more than one `{SKIP}`"
    for index, line in enumerate(lines):
        sources = [source for source in sources if holds(source, lines[: index + 1])]
        if not sources:
            return snippet.start + index, f"no source has the block as far as this line: {line}"
    return None


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    root = Path(sys.argv[1])
    files = (path for folder in SOURCE_FOLDERS for path in (root / folder).rglob("*"))
    sources = [as_text(read_lines(path)) for path in files if path.suffix in (".cc", ".h")]
    pages = [page for pattern in PAGES for page in sorted(root.glob(pattern))]
    snippets = [snippet for page in pages for snippet in snippets_of(page)]
    if not snippets:
        sys.exit(f"no page under {root} has a C++ snippet")
    failed = 0
    for snippet in snippets:
        if found := problem(snippet, sources):
            print(f"{snippet.page.relative_to(root)}:{found[0]}: {found[1]}")
            failed += 1
    print(f"{len(snippets) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
