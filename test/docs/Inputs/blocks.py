"""Finds the fenced code blocks of a Markdown file."""

import re
from pathlib import Path


def read_blocks(path):
    """Gives the line, the language and the text of each."""
    page = Path(path).read_text()
    for match in re.finditer(r"^```(\w*)\n(.*?)^```$", page, re.M | re.S):
        yield page.count("\n", 0, match.start()) + 1, match[1], match[2]
