"""Checks that each relative link in the given Markdown pages names a file, and a heading in it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LINK = re.compile(r"\]\(([^)\s]+)\)")
CODE_SPAN = re.compile(r"`[^`]*`")
HEADING = re.compile(r"#+ (.*)")


def prose(page: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines that are outside fenced code."""
    fenced = False
    for number, line in enumerate(page.read_text(encoding="utf-8").splitlines(), 1):
        if line.startswith("```"):
            fenced = not fenced
        elif not fenced:
            yield number, line


def anchors(page: Path) -> set[str]:
    """The headings, spelled as GitHub's links to them are."""
    headings = (found[1] for _, line in prose(page) if (found := HEADING.match(line)))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> Iterator[str]:
    for number, line in prose(page):
        for link in LINK.findall(CODE_SPAN.sub("", line)):
            if "://" in link:
                continue
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists():
                yield f"{page}:{number}: {link}: no such file"
            elif anchor and (target.suffix != ".md" or anchor not in anchors(target)):
                yield f"{page}:{number}: {link}: no such heading"


def main() -> int:
    broken = [message for name in sys.argv[1:] for message in broken_links(Path(name))]
    for message in broken:
        print(message, file=sys.stderr)
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
