# SPDX-License-Identifier: GPL-2.0
"""Convert a set of files in memory, and say what stays."""

from collections import defaultdict
from dataclasses import dataclass

import bottom_half
import calls
import creation
import locality
import neighbours
from edits import Edit, Splice, Writer, add_include, rename
from flow import Flow
from hazards import Hazards
from lexer import Source, Token
from names import BH_QUEUES, CALLS, FUNCTION_TYPES, NO_TWIN, TYPES, Kind
from symbols import Symbols


@dataclass(frozen=True, order=True)
class Remark:
    path: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.text}"


@dataclass
class Outcome:
    texts: dict[Source, str]    # of the files that change
    left: list[Remark]
    notes: list[Remark]


def remark(token: Token, text: str) -> Remark:
    return Remark(str(token.source.path), token.line, text)


def stays(token: Token, what: str, why: str) -> Remark:
    return remark(token, f"left on the workqueue{what}: {why}")


def kept_groups(symbols: Symbols) -> set[Remark]:
    found = set()
    for group in {id(symbol.group): symbol.group for symbol in symbols.all}.values():
        names = sorted({symbol.token.text for symbol in group if symbol.named and symbol.kind is not Kind.FUNCTION
                        and not symbols.body_around(symbol.token)})
        what = f" ({', '.join(names[:4])}{', ...' * (len(names) > 4)})" if names else ""
        found |= {stays(token, what, why) for symbol in group for token, why in symbol.reasons if why}
    return found


def strays(flow: Flow) -> set[Remark]:
    """What is left of the workqueue and belongs to no group."""
    found = set()
    for name in (*TYPES, *FUNCTION_TYPES, *CALLS, *NO_TWIN, *BH_QUEUES, "to_delayed_work", "from_work"):
        for token in flow.symbols.uses[name]:
            is_type = token.prev.text == "struct" and token.next.text != ";"
            if token in flow.seen or name in flow.symbols.bodies or token.is_member or \
               not (is_type or token.is_called or name in FUNCTION_TYPES):
                continue
            found.add(stays(token, "", f"ktpool has nothing like {name}" if name in NO_TWIN else
                            f"this use of {name} cannot be followed"))
    return found


def convert(sources: list[Source]) -> Outcome:
    symbols = Symbols(sources)
    flow = Flow(symbols)
    flow.follow_actions()
    detours = bottom_half.split_all(flow)
    uses = calls.convert_all(flow)
    flow.follow()
    creations = creation.read_all(flow)
    locality.drop_ignored_cpus(flow, uses, creations)
    locality.preserve(flow, uses, creations)
    creation.convert_all(creations, uses)
    for detour in detours:
        bottom_half.check(detour, uses)
    Hazards(flow, uses).check()
    neighbours.check(symbols)

    left = kept_groups(symbols)
    left |= {stays(each.submit, " (this path only)", "it runs in a bottom half")
             for each in detours if not each.item.stays}
    explained = {(each.path, each.line) for each in left}
    left |= {each for each in strays(flow) if (each.path, each.line) not in explained}

    changes: dict[Source, list[Edit | Splice]] = defaultdict(list)
    for symbol in symbols.all:
        for change in symbol.changes if symbol.changes and not symbol.stays else []:
            changes[change.source if isinstance(change, Splice) else change.first.source].append(change)
    for tag, (_, twin) in TYPES.items() if changes and not left else ():
        for token in symbols.uses[tag]:
            if token.prev.text == "struct" and token.next.text == ";":
                changes[token.source].append(rename(token, twin))
    texts = {source: add_include(Writer(source, changes[source]).write(), drop_workqueue=not left)
             for source in sources if source in changes}
    return Outcome(texts, sorted(left),
                   sorted(remark(symbol.token, "note: " + text)
                          for symbol in symbols.all for text in symbol.notes if not symbol.stays))
