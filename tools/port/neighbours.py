# SPDX-License-Identifier: GPL-2.0
"""Files that lie beside the named ones, and would break if a shared declaration changed."""

from functools import cache
from pathlib import Path

from lexer import Source, Token, includes
from symbols import Symbols


@cache
def mentions(path: Path) -> dict[tuple[str, bool], Token]:
    """The first of each word, as a member and not."""
    return {(token.text, token.is_member): token for token in reversed(Source(path).tokens)}


def includers(name: str, files: dict[Path, set[str]]) -> set[Path]:
    """At any depth."""
    found: set[Path] = set()
    names = {name}
    while more := {path for path, included in files.items() if included & names} - found:
        found |= more
        names = {path.name for path in more}
    return found


def check(symbols: Symbols) -> None:
    named = {source.path.resolve() for source in symbols.sources}
    others = {path: includes(path.read_text("latin-1"))
              for directory in {source.path.parent for source in symbols.sources}
              for path in directory.glob("*.[ch]") if path.is_file() and path.resolve() not in named}
    files = others | {source.path: source.includes for source in symbols.sources}
    members = {symbol for found in symbols.members.values() for _, symbol in found}
    for source in symbols.sources:
        # A header's declarations are seen by its users, and a C file's repeated in its headers.
        affected = includers(source.path.name, files) if source in symbols.headers else \
            {path for path in others if path.name in source.includes}
        for token, symbol in symbols.declared.items():
            shared = source in symbols.headers if symbol in members else \
                symbols.scoped.get((None, token.text)) is symbol
            for path in sorted(affected & others.keys()) if token.source is source and shared else []:
                if mention := mentions(path).get((token.text, symbol in members)):
                    symbol.keep_all(mention, "this file uses it too, and was not named")
