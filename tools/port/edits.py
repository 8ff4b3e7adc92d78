# SPDX-License-Identifier: GPL-2.0
"""Changes to a file, and their layout in the kernel's style."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lexer import Expr, Source, Token

# Literal text, and expressions of the source, which may hold edits of their own.
Text = Sequence[str | Expr]
INCLUDE = "#include <linux/ktpool.h>\n"


@dataclass
class Edit:
    """Replace the tokens from first to last with: text(arguments)suffix."""

    first: Token
    last: Token
    text: Text
    arguments: Sequence[Text] | None = None
    suffix: str = ""


@dataclass
class Splice:
    """Replace whole lines, or put some between two others."""

    source: Source
    start: int
    end: int
    text: str


def rename(token: Token, name: str) -> Edit:
    return Edit(token, token, [name])


def column(text: str) -> int:
    return len(text[text.rfind("\n") + 1:].expandtabs())


def end_of_line(token: Token) -> int:
    """The offset of the next line."""
    return (token.source.text + "\n").index("\n", token.start) + 1


def padding(start: int, end: int) -> str:
    tabs = end // 8 - start // 8
    return "\t" * tabs + " " * (end % 8) if tabs > 0 else " " * max(end - start, 1)


def fill(start: int, indent: int, arguments: list[str], width: int) -> list[str]:
    """Lines of arguments. The first begins at column start, and the others at indent."""
    lines = [arguments[0]]
    for argument in arguments[1:]:
        if (start if len(lines) == 1 else indent) + len(lines[-1]) + 1 + len(argument) <= width:
            lines[-1] += " " + argument
        else:
            lines.append(argument)
    return lines


def lay_out(line: str, arguments: list[str], tail: str) -> str:
    """The arguments that follow line: under their bracket in 80 columns, if they can be."""
    start = column(line)
    pieces = [argument + "," for argument in arguments[:-1]] + [arguments[-1] + tail]
    hanging = column(line[:len(line) - len(line.lstrip())]) + 16
    for indent, width in (start, 80), (start, 100), (min(start, hanging), 100):
        lines = fill(start, indent, pieces, width)
        if all(indent + len(rest) <= width for rest in lines[1:]):
            break
    return ("\n" + padding(0, indent)).join(lines).removesuffix(tail)


class Writer:
    def __init__(self, source: Source, changes: list[Edit | Splice]) -> None:
        self.text = source.text
        self.changes = sorted(changes, key=self.order)
        self.edits = [change for change in self.changes if isinstance(change, Edit)]

    @staticmethod
    def extent(change: Edit | Splice) -> tuple[int, int]:
        if isinstance(change, Splice):
            return change.start, change.end
        return change.first.start, change.last.end

    def order(self, change: Edit | Splice) -> tuple[int, bool, int]:
        """An insertion comes before what starts there, and an edit before those inside it."""
        start, end = self.extent(change)
        return start, end > start, -end

    def flat(self, text: Text) -> str:
        return "".join(part if isinstance(part, str) else self.expression(part) for part in text)

    def expression(self, expr: Expr) -> str:
        """On one line, with the comments that stand next to it."""
        start, end = expr[0].start, expr[-1].end
        if expr[0].prev.text in ("(", ",") and expr[-1].next.text in (")", ","):
            start, end = expr[0].prev.end, expr[-1].next.start
        out = ""
        for edit in self.edits:
            if start <= edit.first.start and edit.last.end <= end:
                out += self.text[start:edit.first.start] + self.flat(edit.text)
                if edit.arguments is not None:
                    out += f"({', '.join(map(self.flat, edit.arguments))}){edit.suffix}"
                start = edit.last.end
        out = re.sub(r"[ \t]*\\?\r?\n\s*", "\n", out + self.text[start:end])
        return out.replace("(\n", "(").replace("\n", " ").strip()

    def call(self, line: str, edit: Edit, arguments: list[str]) -> str:
        if edit.first.macro:
            return ", ".join(arguments)
        rest = re.split(r"/[*/]", self.text[edit.last.end:end_of_line(edit.last)])[0]
        return lay_out(line, arguments, f"){edit.suffix}{rest.rstrip()}")

    def write(self) -> str:
        out, done = "", 0
        for change in self.changes:
            start, end = self.extent(change)
            if start < done:
                continue
            out += self.text[done:start]
            done = end
            if isinstance(change, Splice):
                out += change.text
                continue
            out += self.flat(change.text)
            if change.arguments is not None:
                line = out[out.rfind("\n") + 1:] + "("
                arguments = [self.flat(argument) for argument in change.arguments]
                out += f"({self.call(line, change, arguments)}){change.suffix}"
            # What was lined up with its neighbours stays in its column.
            gap = re.compile(r"[ \t]*(?:\t|  )[ \t]*(?=\S)").match(self.text, end)
            if gap:
                want = column(self.text[:gap.end()])
                out += padding(column(out), want) if "\t" in gap[0] else " " * max(want - column(out), 1)
                done = gap.end()
        return out + self.text[done:]


def add_include(text: str, drop_workqueue: bool) -> str:
    """Put it in order among the first unconditional <linux/...> lines, or as near as can be."""
    if INCLUDE.strip() in text:
        return text
    lines = text.splitlines(keepends=True)
    guard = re.search(r"^#ifndef\s+(\w+).*\n\s*#define\s+\1\b.*\n", text, re.M)
    if guard and re.search(r"^#\s*(if|include)", text[:guard.start()], re.M):
        guard = None
    depth, includes = -bool(guard), []
    for number, line in enumerate(lines):
        depth += bool(re.match(r"#\s*if", line)) - bool(re.match(r"#\s*endif", line))
        if depth == 0 and re.match(r"#\s*include", line):
            includes.append(number)
        elif depth == 0 and includes and re.match(r"[a-z{]", line):
            break
        elif depth == 0 and re.match(r"(static|struct|extern|enum|typedef|void|int)\b", line):
            break
    linux = [number for number in includes if "<linux/" in lines[number]]
    if linux:
        lines.insert(next((n for n in linux if lines[n] > INCLUDE), linux[-1] + 1), INCLUDE)
    elif includes:
        # The driver's own header may define pr_fmt, which must come before any of the kernel's.
        lines.insert(includes[-1] + 1, INCLUDE)
    else:
        heading = guard or re.match(r"(\s*(/\*.*?\*/|//[^\n]*)[ \t]*\n)*", text, re.S)
        at = heading.end() if heading else 0
        lines = [text[:at], "\n" if at else "", INCLUDE, "" if text[at:at + 1] == "\n" else "\n", text[at:]]
    text = "".join(lines)
    return text.replace("#include <linux/workqueue.h>\n", "") if drop_workqueue else text
