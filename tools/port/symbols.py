# SPDX-License-Identifier: GPL-2.0
"""The variables, members and functions that have to do with work items.

Symbols that one value can pass between are aliases. Those whose types must agree, such as
a queue and its items, form a group. A group converts as a whole or stays as a whole.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

import members
from edits import Edit, Splice, rename
from lexer import (END, Expr, Source, Token, arguments, inside, position, postfix_start,
                   rest_of_chain, rest_of_expression, words)
from names import CALLS, FUNCTION_TYPES, TYPES, Does, Kind

QUALIFIER = re.compile(r"\*|const|volatile|__(percpu|rcu|iomem|maybe_unused|always_unused|init)")
ANNOTATIONS = ("__acquires", "__releases", "__must_hold", "__attribute__", "__aligned")


class Symbol:
    def __init__(self, token: Token, kind: Kind, named: bool = True) -> None:
        self.token = token
        self.kind = kind
        self.named = named
        self.aliases = [self]
        self.group = [self]
        self.changes: list[Edit | Splice] = []
        self.reasons: list[tuple[Token, str]] = []
        self.notes: list[str] = []      # for the user, if it converts
        self.parameters: dict[int, Symbol] = {}
        self.result: Symbol | None = None
        self.defined = False

    def join(self, other: Symbol) -> None:
        if self.group is not other.group:
            self.group += other.group
            for symbol in other.group:
                symbol.group = self.group

    def alias(self, other: Symbol) -> None:
        self.join(other)
        if self.aliases is not other.aliases:
            self.aliases += other.aliases
            for symbol in other.aliases:
                symbol.aliases = self.aliases

    def keep(self, where: Token, why: str) -> None:
        """Leave its group on the workqueue. With no reason, that is not worth a report."""
        self.reasons.append((where, why))

    @property
    def stays(self) -> bool:
        return any(symbol.reasons for symbol in self.group)

    def keep_all(self, where: Token, why: str) -> None:
        """If it is a function, that includes what it takes and returns."""
        for part in (self, *self.parameters.values(), self.result or self):
            part.keep(where, why)


@dataclass
class Body:
    """The definition of a function or a macro."""

    name: Token
    scope: Token
    tokens: Expr
    parameters: list[Expr] = field(default_factory=list)


def function_name(brace: Token) -> Token:
    """Of the function whose body this opens, if it does."""
    name = brace.prev.mate.prev if brace.prev.text == ")" else END
    while name.text in ANNOTATIONS:
        name = name.prev.mate.prev
    return name if name.is_name and not brace.parent else END


def record_keyword(brace: Token) -> Token:
    """The "struct" or "union" whose members this opens, if it does."""
    for token in brace.prev, brace.prev.prev:
        if brace.text == "{" and token.text in ("struct", "union"):
            return token
    return END


def is_declared_here(name: Token) -> bool:
    """Does a type stand before it?"""
    before = name.prev
    while QUALIFIER.fullmatch(before.text):
        before = before.prev
    return before.is_name and before is not name.macro


def specifiers(token: Token) -> list[str]:
    """The words of a declaration that come before this one."""
    found = []
    while token.prev.is_name or token.prev.text == "*":
        token = token.prev
        found.append(token.text)
    return found


class Symbols:
    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources
        self.all: list[Symbol] = []
        self.uses: dict[str, list[Token]] = defaultdict(list)
        self.bodies: dict[str, list[Body]] = defaultdict(list)
        self.enclosing: dict[Token, Body] = {}
        self.records: dict[str, set[Token]] = defaultdict(set)
        self.record_words: set[str] = set()
        self.members: dict[str, list[tuple[set[Token], Symbol]]] = defaultdict(list)
        self.scoped: dict[tuple[object, str], Symbol | None] = {}
        self.declared: dict[Token, Symbol] = {}
        self.understood: set[Token] = set()
        included = {name for source in sources for name in source.includes}
        self.headers = {source for source in sources
                        if source.path.suffix == ".h" or source.path.name in included}
        for source in sources:
            self.index(source)
        self.find_renamed_tags()
        self.declare_all()
        header_dirs = sorted({source.path.resolve().parent for source in self.headers})
        self.owners: dict[Token, str] = {}
        for source in sources:
            self.owners |= members.owners(source, set(self.members), header_dirs)

    def new(self, token: Token, kind: Kind, named: bool = False) -> Symbol:
        self.all.append(Symbol(token, kind, named))
        return self.all[-1]

    def index(self, source: Source) -> None:
        for name in source.macros:
            takes = name.is_called and name.next.start == name.end
            self.add_body(Body(name, name, rest_of_chain((name.next.mate if takes else name).next),
                               arguments(name) if takes else []))
        for token in source.tokens:
            if token.text.isidentifier():
                self.uses[token.text].append(token)
            elif keyword := record_keyword(token):
                self.record_words.update(words(inside(token)))
                if keyword.next is not token:
                    self.records["struct " + keyword.next.text].add(token)
                if keyword.prev.text == "typedef":
                    self.records[token.mate.next.text].add(token)
            elif token.text == "{" and not token.macro and (name := function_name(token)):
                self.add_body(Body(name, token, inside(token), arguments(name)))

    def find_renamed_tags(self) -> None:
        """After "#define a b", struct a is struct b."""
        for name, bodies in self.bodies.items():
            for body in bodies:
                if body.name.macro and not body.parameters and len(body.tokens) == 1 and \
                   (braces := self.records.get("struct " + body.tokens[0].text)):
                    self.records["struct " + name] |= braces

    def add_body(self, body: Body) -> None:
        self.bodies[body.name.text].append(body)
        self.enclosing[body.scope] = body

    def body_around(self, token: Token) -> Body | None:
        return self.enclosing.get(token.macro or [END, *token.parents()][-1])

    def bodies_of(self, name: Token) -> list[Body]:
        bodies = self.bodies.get(name.text, [])
        return [body for body in bodies if body.name.source is name.source] or bodies

    def declare_all(self) -> None:
        for tag, (kind, twin) in TYPES.items():
            for token in self.uses[tag]:
                if token.prev.text == "struct":
                    self.declaration(token, kind, twin)
        for name, twin in FUNCTION_TYPES.items():
            for token in self.uses[name]:
                self.declaration(token, Kind.FUNCTION, twin)
        for name, call in CALLS.items():
            for token in self.uses[name] if call.does is Does.DEFINE else []:
                if token.is_called:
                    self.variable(token.next.next, Kind.TIMER if "TIMER" in call.twin else Kind.TASK, token)
        for symbol in self.all:
            if symbol.named and not symbol.defined:
                name = symbol.token.text
                used = any(use not in self.declared for use in self.uses[name])
                symbol.keep_all(symbol.token, f"{name} is defined outside these files" if used else "")
        for name in {name for _, name in self.scoped}:
            self.find_shadows(name)

    def find_shadows(self, name: str) -> None:
        """Note the declarations of other types that reuse a name."""
        for token in self.uses[name]:
            if token not in self.declared and is_declared_here(token) and \
               token.prev.text not in ("struct", "union", "enum"):
                self.scoped.setdefault((self.scope_of(token) or token.source, name), None)

    def declaration(self, tag: Token, kind: Kind, twin: str) -> None:
        """Of one of the types; or else a cast or a size, which declares nothing."""
        found = []
        if tag.parent.text == "(" and tag.parent.prev.text.startswith("DEFINE_PER_CPU"):
            found.append(self.variable(tag.parent.mate.prev, kind, tag.parent.prev))
        elif tag.parent.text == "(" and tag.parent.prev.text != "for":
            found += self.parameter(tag, kind)
        else:
            name = tag
            while (name := self.declarator(name)).is_name:
                found.append(self.declare(name, kind, tag))
                name = rest_of_expression(name)[-1].next
                if name.text != ",":
                    break
        for symbol in found:
            symbol.join(found[0])
            if kind is Kind.FUNCTION:
                symbol.parameters[0] = symbol
            if tag.text == "kthread_worker" and tag.next.text != "*":
                symbol.keep(tag, "the driver makes this worker's thread itself")
            if "typedef" in specifiers(tag):
                symbol.keep(tag, "it is hidden behind a typedef")
        if found:
            found[0].changes.append(rename(tag, twin))
            self.understood.add(tag)

    @staticmethod
    def declarator(before: Token) -> Token:
        name = before.next
        while QUALIFIER.fullmatch(name.text):
            name = name.next
        return name

    def declare(self, name: Token, kind: Kind, start: Token) -> Symbol:
        if not name.is_called:
            return self.variable(name, kind, start)
        function = self.function(name)
        function.result = function.result or self.new(name, kind)
        return function.result

    def parameter(self, tag: Token, kind: Kind) -> list[Symbol]:
        before = tag.parent.prev
        if before.text == ")" and before.mate.next.text == "*" and before.prev.is_name:
            function = self.function_pointer(before.prev, before.mate)
        elif before.is_name and is_declared_here(before) and not self.body_around(before):
            function = self.function(before)
        else:
            return []
        symbol = function.parameters.setdefault(position(tag), self.new(tag, kind))
        name = self.declarator(tag)
        if name.is_name:
            self.bind(name, self.scope_of(name), symbol)
        return [symbol]

    def function_pointer(self, name: Token, bracket: Token) -> Symbol:
        symbol = self.declared.get(name)
        if not symbol and bracket.parent.text == "(" and bracket.parent.prev.is_name:
            outer = self.function(bracket.parent.prev)
            symbol = outer.parameters.setdefault(position(bracket), self.new(name, Kind.FUNCTION))
            self.bind(name, self.scope_of(bracket), symbol)
        symbol = symbol or self.variable(name, Kind.FUNCTION, bracket)
        if "typedef" in specifiers(bracket):
            symbol.keep(name, "it is hidden behind a typedef")
        return symbol

    def function(self, name: Token) -> Symbol:
        symbol = self.global_symbol(name, Kind.FUNCTION, name)
        symbol.defined = name.text in self.bodies
        return symbol

    def variable(self, name: Token, kind: Kind, start: Token) -> Symbol:
        """A member or a variable, whose declaration holds the token start."""
        if record_keyword(start.parent):
            symbol = self.declared[name] = self.new(name, kind, named=True)
            # The members of an inner structure with no tag count as the outer one's.
            self.members[name.text].append((set(start.parents()), symbol))
        elif scope := self.scope_of(start):
            symbol = self.scoped.get((scope, name.text)) or self.new(name, kind, named=True)
            self.bind(name, scope, symbol)
        else:
            symbol = self.global_symbol(name, kind, start)
        symbol.defined |= "extern" not in specifiers(start)
        return symbol

    def global_symbol(self, name: Token, kind: Kind, start: Token) -> Symbol:
        private = (name.source, name.text) in self.scoped or \
            ("static" in specifiers(start) and name.source not in self.headers)
        scope = name.source if private else None
        symbol = self.scoped.get((scope, name.text)) or self.new(name, kind, named=True)
        self.bind(name, scope, symbol)
        return symbol

    def bind(self, name: Token, scope: object, symbol: Symbol) -> None:
        self.scoped[scope, name.text] = self.declared[name] = symbol

    def scope_of(self, declared: Token) -> Token:
        """The bracket or macro within which a declaration holds, or END at the top of a file."""
        bracket = declared.parent
        if bracket.text == "(":
            after = bracket.mate.next
            while after.text in ANNOTATIONS:
                after = after.next.mate.next
            if after.text == "{":
                return after
        return bracket or declared.macro

    def add_untyped(self, name: Token, index: int) -> bool:
        """Follow a parameter of a macro, or a void pointer, that a work item turns out to use."""
        bodies = self.bodies_of(name)
        for body in bodies:
            parameter = words(body.parameters[index]) if index < len(body.parameters) else []
            if not (parameter[:-1] == ["void", "*"] or body.name.macro and parameter[:-1] == []
                    and parameter not in ([], ["..."])):
                return False
        for body in bodies:
            function = self.function(body.name)
            self.bind(body.parameters[index][-1], body.scope,
                      function.parameters.setdefault(index, self.new(name, Kind.UNTYPED)))
        return bool(bodies)

    def lookup(self, name: Token) -> Symbol | None:
        if name in self.declared:
            return self.declared[name]
        if name.is_member and name.prev.prev.text in ("{", ",") and "WORK_INIT" not in name.next.next.text and \
           all(symbol.kind in (Kind.TASK, Kind.TIMER) and symbol.token.prev.text != "*"
               for _, symbol in self.members.get(name.text, [])):
            return None     # nothing else can initialise an item, so this is another structure's
        if name.is_member:
            return self.member(name, self.owners.get(name) or self.evident_owner(name))
        if name.prev.text in ("struct", "union", "enum", "goto") or \
           name.next.text == ":" and name.prev.text in (";", "{", "}"):
            return None
        if is_declared_here(name) and name.parent:
            return None
        for scope in (*name.parents(), name.macro):
            if (scope, name.text) in self.scoped:
                return self.scoped[scope, name.text]
        if self.macro_parameter(name) is not None:
            return None
        return self.scoped.get((name.source, name.text), self.scoped.get((None, name.text)))

    def is_in_header(self, symbol: Symbol) -> bool:
        return any(each is symbol and token.source.path.suffix == ".h" for token, each in self.declared.items())

    def macro_parameter(self, name: Token) -> int | None:
        parameters = self.enclosing[name.macro].parameters if name.macro else []
        return next((i for i, each in enumerate(parameters) if words(each) == [name.text]), None)

    def evident_owner(self, name: Token) -> str:
        """For an access that Coccinelle could not type, as in a macro or through a foreign header."""
        base = name.prev.prev
        if base.text in ("{", ",") and name.parent.prev.text == "=":
            return self.declared_type(name.parent.prev.prev)
        if base.text == "]":
            base = base.mate.prev
        if base.text == ")" and base.mate.prev.text == "container_of":
            return " ".join(words(arguments(base.mate.prev)[1]))
        if base.text == ")" and base.mate.prev.text.endswith("_cpu_ptr"):
            return ""
        foreign_member = base.is_member and base.text not in self.record_words
        foreign_call = base.text == ")" and postfix_start(base).is_name and \
            base.mate.prev.text not in self.bodies
        return "struct of another" if foreign_member or foreign_call else self.declared_type(base)

    def declared_type(self, name: Token, member: bool = False) -> str:
        """Of a local variable or a member, if all declarations of that name agree on a structure."""
        body = self.body_around(name)
        types = set()
        for token in self.uses.get(name.text, []):
            if member or name.is_member:
                applies = bool(record_keyword(token.parent))
            else:
                applies = body is not None and \
                    (self.body_around(token) is body or self.scope_of(token) is body.scope)
            if applies and is_declared_here(token) and token.prev.text not in ("struct", "union"):
                before = [word for word in specifiers(token) if not QUALIFIER.fullmatch(word)]
                types.add(" ".join(reversed(before[:2])))
            elif applies and token.prev.text == "}":
                return ""
        return types.pop() if len(types) == 1 else ""

    def member(self, name: Token, owner: str) -> Symbol | None:
        """If its owner is unknown it could be any member of that name, so they all become one."""
        found = self.members.get(name.text, [])
        owner = re.sub(r"^union ", "struct ", owner)
        if owner in self.records or re.fullmatch(r"struct [\w ]+", owner):
            found = [each for each in found if each[0] & self.records.get(owner, set())]
        for _, symbol in found:
            symbol.alias(found[0][1])
        return found[0][1] if found else None
