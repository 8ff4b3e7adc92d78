# SPDX-License-Identifier: GPL-2.0
"""C as linked tokens with matched brackets.

Nothing is preprocessed, so every branch of an #if is seen. The code of a file is one
chain of tokens, and each #define is a chain of its own.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

TOKEN = re.compile(r"""
    (?P<space> [ \t\r\f]+ | \\\r?\n | /\*.*?\*/ | //[^\n]* )
  | \n | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | \w+
  | -> | \+\+ | -- | && | \|\| | \#\# | \.\.\. | <<=? | >>=? | [-+*/%&|^!=<>]= | .
""", re.VERBOSE | re.DOTALL)
OPENERS = ("(", "[", "{")
CLOSERS = (")", "]", "}")
KEYWORDS = ("return", "else", "do", "case", "goto", "sizeof", "if", "while", "for", "switch")


class Token:
    """A link that leads nowhere is END, whose text is empty."""

    __slots__ = ("text", "start", "source", "prev", "next", "mate", "parent", "macro")
    source: Source
    prev: Token
    next: Token
    mate: Token         # of a bracket
    parent: Token       # the opening bracket around it
    macro: Token        # the name of the #define that it is in

    def __init__(self, text: str, start: int) -> None:
        self.text = text
        self.start = start
        self.prev = self.next = self.mate = self.parent = self.macro = END if text else self

    def __bool__(self) -> bool:
        return bool(self.text)

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def is_name(self) -> bool:
        return self.text.isidentifier() and self.text not in KEYWORDS

    @property
    def is_member(self) -> bool:
        return self.prev.text in (".", "->")

    @property
    def is_called(self) -> bool:
        return self.next.text == "(" and bool(self.next.mate)

    def parents(self) -> Iterator[Token]:
        token = self.parent
        while token:
            yield token
            token = token.parent


END = Token("", 0)
Expr = list[Token]


def includes(text: str) -> set[str]:
    """The names of the files that it includes, without their directories."""
    return set(re.findall(r'^\s*#\s*include\s*["<](?:[^">\n]*/)?([^/">\n]+)', text, re.M))


class Source:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_bytes().decode("latin-1")
        self.tokens: list[Token] = []
        self.macros: list[Token] = []
        self.includes = includes(self.text)
        code = Chain(self)
        for line in self.lines():
            words = [token.text for token in line[:2]]
            if words == ["#", "define"] and len(line) > 2:
                self.macros.append(line[2])
                Chain(self, line[2]).extend(line[2:])
            elif words[0] == "#":
                code.branch(words[-1])
            else:
                code.extend(line)

    def lines(self) -> Iterator[Expr]:
        line: Expr = []
        for match in TOKEN.finditer(self.text + "\n"):
            if match[0] != "\n":
                if not match["space"]:
                    line.append(Token(match[0], match.start()))
            elif line:
                yield line
                line = []


class Chain:
    """Links tokens. Each branch of an #if starts with the same brackets open."""

    def __init__(self, source: Source, macro: Token = END) -> None:
        self.source = source
        self.macro = macro
        self.last = END
        self.open: Expr = []
        self.branches: list[list[Expr]] = []

    def branch(self, directive: str) -> None:
        if directive.startswith("if"):
            self.branches.append([self.open[:]])
        elif directive.startswith("el") and self.branches:
            self.branches[-1].append(self.open)
            self.open = self.branches[-1][0][:]
        elif directive == "endif" and self.branches:
            states = self.branches.pop()
            if len(states) > 1:
                self.open = states[1]

    def extend(self, tokens: Expr) -> None:
        for token in tokens:
            token.source, token.macro, token.prev = self.source, self.macro, self.last
            if self.last:
                self.last.next = token
            self.last = token
            if token.text in CLOSERS and self.open:
                token.mate = self.open.pop()
                token.mate.mate = token
            if self.open:
                token.parent = self.open[-1]
            if token.text in OPENERS:
                self.open.append(token)
        self.source.tokens += tokens


def span(first: Token, last: Token) -> Expr:
    tokens = []
    while first and first.start <= last.start:
        tokens.append(first)
        first = first.next
    return tokens


def inside(bracket: Token) -> Expr:
    return span(bracket, bracket.mate)[1:-1]


def words(expr: Expr) -> list[str]:
    return [token.text for token in expr]


def split(expr: Expr, *separators: str) -> list[Expr]:
    """Cut at the separators that are outside any brackets."""
    parts: list[Expr] = [[]]
    for token in expr:
        if token.text in separators and token.parent is expr[0].parent:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def arguments(callee: Token) -> list[Expr]:
    tokens = inside(callee.next)
    return split(tokens, ",") if tokens else []


def position(token: Token) -> int:
    """Which argument of the brackets around it a token is in."""
    return len(split(span(token.parent.next, token), ",")) - 1


def unwrap(expr: Expr) -> Expr:
    while expr and expr[0].text == "(" and expr[0].mate is expr[-1]:
        expr = expr[1:-1]
    return expr


def callee_of(expr: Expr) -> Token:
    """The name that is called, if the expression is just that call."""
    return expr[0] if len(expr) > 2 and expr[0].is_name and expr[1].mate is expr[-1] else END


def rest_of_expression(first: Token) -> Expr:
    last = first
    while last and last.text not in (",", ";", *CLOSERS):
        last = (last.mate if last.text in OPENERS else last).next
    return span(first, last)[:-1] if last else rest_of_chain(first)


def rest_of_chain(first: Token) -> Expr:
    tokens = []
    while first:
        tokens.append(first)
        first = first.next
    return tokens


def postfix_start(token: Token) -> Token:
    """Where an expression such as f(a)->b[1].c begins, given its last token."""
    while True:
        if token.text in (")", "]") and token.mate:
            token = token.mate
            if token.text == "(" and not token.prev.is_name:
                return token
            token = token.prev
        elif token.is_member and (token.prev.prev.is_name or token.prev.prev.text in (")", "]")):
            token = token.prev.prev
        else:
            return token


def postfix_end(token: Token) -> Token:
    """Where such an expression ends, given its first token."""
    token = token.mate if token.text == "(" else token
    while token.next.text in ("(", "[", ".", "->"):
        token = token.next.mate if token.next.text in OPENERS else token.next.next
    return token


def is_postfix(expr: Expr) -> bool:
    return bool(expr) and postfix_start(expr[-1]) is expr[0]
