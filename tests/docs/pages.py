"""As much of Markdown as the manual uses."""

import re
from dataclasses import dataclass
from pathlib import Path

# A fenced block, or an indented one after a blank line.
BLOCK = re.compile(r"^ *```(?P<language>\w*)\n(?P<fenced>(?:.*\n)*?) *```$"
                   r"|(?<=\n\n)(?:    .*\n)+", re.MULTILINE)


@dataclass
class Piece:
    line: int
    text: str
    language: str = ""


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_text(encoding="utf-8")
        self.prose = BLOCK.sub(lambda block: "\n" * block[0].count("\n"), self.text)

    def blocks(self) -> list[Piece]:
        """A block that names no language counts as commands, so that none escapes by an oversight."""
        pieces = []
        for block in BLOCK.finditer(self.text):
            body: int | str = 0 if block["fenced"] is None else "fenced"
            line = self.text.count("\n", 0, block.start(body)) + 1
            pieces.append(Piece(line, block[body], block["language"] or "sh"))
        return pieces

    def find(self, pattern: str) -> list[Piece]:
        """The first group of each match outside the blocks."""
        return [Piece(self.prose.count("\n", 0, match.start()) + 1, match[1])
                for match in re.finditer(pattern, self.prose, re.MULTILINE)]

    def links(self) -> list[Piece]:
        return self.find(r"\]\(([^)\s]+)\)")

    def code_spans(self) -> list[Piece]:
        return self.find(r"`([^`]+)`")

    def anchors(self) -> set[str]:
        """As GitHub derives them from the headings."""
        return {re.sub(r"[^\w\- ]", "", heading.text.lower()).replace(" ", "-")
                for heading in self.find(r"^#+ (.*)")}


def commands_in(block: Piece) -> list[Piece]:
    """One for each line and its continuations, without its comment."""
    commands = []
    for match in re.finditer(r"(?:.*\\\n)*.+", block.text):
        command = re.sub(r"(^|\s)#( .*)?$", "", match[0].replace("\\\n", " ")).strip()
        if command:
            commands.append(Piece(block.line + block.text.count("\n", 0, match.start()), command))
    return commands
