# SPDX-License-Identifier: GPL-2.0
"""Where work items, queues and work functions go.

Every mention of one must be accounted for. A value that comes from somewhere unknown, or
goes there, keeps its group on the workqueue.
"""

import re
from dataclasses import dataclass, field

from edits import Edit, rename
from lexer import (END, Expr, Token, arguments, inside, position, postfix_end,
                   postfix_start, rest_of_expression, span, split, unwrap, words)
from names import (ALLOCATORS, BH_QUEUES, CREATORS, EXPORTS, FUNCTION_TYPES, HARMLESS, NO_TWIN,
                   SHARED, STORES, TRANSPARENT, TYPES, Kind, Shared)
from symbols import Symbol, Symbols

CONTAINERS = ("container_of", "container_of_const", "from_work")
# Which parameter of the action gets the data.
ACTIONS = {"devm_add_action": 0, "devm_add_action_or_reset": 0,
           "drmm_add_action": 1, "drmm_add_action_or_reset": 1}


@dataclass
class Value:
    """What an expression stands for. Working that out changes nothing."""

    symbols: list[Symbol] = field(default_factory=list)     # none for NULL or fresh memory
    kind: Kind = Kind.UNTYPED
    tokens: Expr = field(default_factory=list)              # the mentions that it accounts for
    edits: list[Edit] = field(default_factory=list)

    def through(self, kind: Kind, token: Token, edit: Edit) -> "Value":
        return Value(self.symbols, kind, [*self.tokens, token], [*self.edits, edit])


def quote(expr: Expr) -> str:
    text = expr[0].source.text[expr[0].start:expr[-1].end] if expr else ""
    return "'" + " ".join(text.split())[:60] + "'"


def why_foreign(expr: Expr) -> str:
    if set(words(expr)) & set(BH_QUEUES):
        return "it runs in a bottom half"
    return f"{quote(expr)} does not belong to these files"


def is_tested(first: Token, last: Token) -> bool:
    """Is only its truth used?"""
    before, after = first.prev, last.next
    if after.text == ")" and after.mate is before:
        return before.prev.text in ("if", "while", "likely", "unlikely")
    return before.text == "!" or after.text in ("&&", "||") and before.text in ("(", "&&", "||", "return") or \
        before.text in ("&&", "||") and after.text in (")", ";") or after.text == "?" and after.next.text != ":"


class Flow:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.seen = symbols.understood
        self.followed: set[tuple[Token, int]] = set()
        # Each mention of a shared queue, and each creation, is a symbol of its own.
        self.origins = {token: symbols.new(token, Kind.POOL)
                        for name in (*SHARED, *CREATORS) for token in self.mentions(name)}
        self.shared: dict[Symbol, Shared] = {}
        for token, symbol in self.origins.items():
            if token.text in SHARED:
                self.shared[symbol] = SHARED[token.text]
                symbol.changes.append(rename(token, SHARED[token.text].pool))

    def mentions(self, name: str) -> Expr:
        """Of something of the kernel's: not a member, label or function that shares its name."""
        if name in self.symbols.bodies:
            return []
        return [token for token in self.symbols.uses.get(name, [])
                if not token.is_member and (token.is_called or name in SHARED)]

    def symbol_at(self, name: Token) -> Symbol | None:
        return self.origins.get(name) or self.symbols.lookup(name)

    def value(self, expr: Expr) -> Value | None:
        expr = unwrap(expr)
        if not expr:
            return None
        if words(expr) in (["NULL"], ["0"], ["{", "}"]):
            return Value()
        if len(sides := split(expr, "=")) > 1:
            return self.value(sides[0])
        if len(parts := split(expr, "?", ":")) == 3:
            return self.any_of([parts[1] or parts[0], parts[2]])
        if expr[0].text == "{" and expr[0].mate is expr[-1]:
            return self.elements(expr[1:-1])
        if expr[0].text in ("&", "*"):
            return self.value(expr[1:])
        if postfix_start(expr[-1]) is not expr[0]:
            return self.cast(expr)
        last = expr[-1]
        if last.text == "]":
            return self.value(span(expr[0], last.mate.prev))
        if last.text == ")":
            return self.result(last.mate.prev)
        if last.text == "work" and last.is_member:
            timer = self.value(expr[:-2])
            if timer and timer.kind is Kind.TIMER:
                return timer.through(Kind.TASK, last, rename(last, "task"))
        if symbol := self.symbol_at(last):
            return Value([symbol], symbol.kind, [last])
        return None if self.unfollowed(last) is None else Value(tokens=[last])

    def any_of(self, exprs: list[Expr]) -> Value | None:
        values = [value for expr in exprs if (value := self.value(expr))]
        if not values or len(values) < len(exprs):
            return None
        return Value([symbol for value in values for symbol in value.symbols], values[0].kind,
                     [token for value in values for token in value.tokens],
                     [edit for value in values for edit in value.edits])

    def elements(self, initialiser: Expr) -> Value | None:
        """Of an array. One that names a field is an item's own, whose fields differ in ktpool."""
        parts = [part for part in split(initialiser, ",") if part]
        if any(part[0].text == "." for part in parts):
            return None
        return self.any_of([split(part, "=")[-1] if part[0].text == "[" else part for part in parts])

    def unfollowed(self, name: Token) -> int | None:
        """Which parameter of its macro it is, unless that has a symbol by now."""
        return None if name.is_member or self.symbol_at(name) else self.symbols.macro_parameter(name)

    def adopt(self, expr: Expr) -> Value | None:
        """The value of what is known to be an item or a queue, as is then a macro's parameter in it."""
        value = self.value(expr)
        parameters = [(token.macro, index) for token in (value.tokens if value else [])
                      if (index := self.unfollowed(token)) is not None]
        if not all(self.symbols.add_untyped(*each) for each in parameters):
            return None
        return self.value(expr) if parameters else value

    def cast(self, expr: Expr) -> Value | None:
        inner = self.value(span(expr[0].mate.next, expr[-1])) if expr[0].text == "(" else None
        if not inner or words(inside(expr[0])) == ["void", "*"]:
            return inner
        if expr[1].text in FUNCTION_TYPES:
            return inner.through(Kind.FUNCTION, expr[1], rename(expr[1], FUNCTION_TYPES[expr[1].text]))
        if expr[1].text != "struct" or expr[2].text not in TYPES:
            return None
        kind, twin = TYPES[expr[2].text]
        return inner.through(kind, expr[2], rename(expr[2], twin))

    def result(self, callee: Token) -> Value | None:
        args = arguments(callee) + [[], []]
        if callee.text in TRANSPARENT:
            return self.value(args[0])
        if callee.text == "ERR_PTR":
            return Value()
        if callee.text == "to_delayed_work" or \
           callee.text == "container_of" and words(args[1][1:]) in (["delayed_work"], ["kthread_delayed_work"]):
            task = self.value(args[0])
            edit = Edit(callee, callee.next.mate, ["ktpool_timer_of(", args[0], ")"])
            return task and Value(task.symbols, Kind.TIMER, [*task.tokens, callee, *span(args[0][-1].next, edit.last)],
                                  [*task.edits, edit])
        if ALLOCATORS.fullmatch(callee.text):
            tags = [token for token in inside(callee.next) if token.text in TYPES and token.prev.text == "struct"]
            return Value([], Kind.UNTYPED, tags, [rename(tag, TYPES[tag.text][1]) for tag in tags])
        symbol = self.origins.get(callee)
        if not symbol and (function := self.symbols.lookup(callee)):
            symbol = function.result
        return Value([symbol], symbol.kind, [callee]) if symbol else None

    def pour(self, expr: Expr, into: Symbol) -> None:
        """The expression's value ends up in this symbol."""
        value = self.adopt(expr)
        if not value:
            into.keep(expr[0] if expr else into.token, why_foreign(expr))
            return
        self.seen.update(value.tokens)
        into.changes += value.edits
        for symbol in value.symbols:
            into.alias(symbol)
            for parameter in symbol.parameters.values():
                into.alias(parameter)
            if symbol.result:
                into.join(symbol.result)

    def take(self, expr: Expr) -> Symbol:
        """A symbol for an argument of one of the kernel's calls."""
        symbol = self.symbols.new(expr[0], Kind.UNTYPED)
        self.pour(expr, symbol)
        return symbol

    def named_mentions(self) -> list[tuple[Token, Symbol]]:
        names = {name for _, name in self.symbols.scoped} | set(self.symbols.members)
        tokens = [token for name in sorted(names) for token in self.symbols.uses[name]]
        return [(token, symbol) for token in [*tokens, *self.origins]
                if not self.is_field_of_timer(token) and (symbol := self.symbol_at(token))]

    def is_field_of_timer(self, token: Token) -> bool:
        if token.text != "work" or not token.is_member or token in self.seen:
            return token.text == "work" and token in self.seen
        base = self.value(span(postfix_start(token), token.prev.prev))
        return bool(base and base.kind is Kind.TIMER)

    def follow_actions(self) -> None:
        """These come first, since they tell which void pointers are items or queues."""
        for name in ACTIONS:
            for token in self.mentions(name):
                self.action(token)

    def follow(self) -> None:
        """All that is left after the workqueue's own calls."""
        for name in CONTAINERS:
            for token in self.mentions(name):
                self.container(token)
        for name in STORES:
            for token in self.mentions(name):
                target, source, *_ = arguments(token) + [[], []]
                if (value := self.value(target)) and value.symbols and value.kind is not Kind.UNTYPED:
                    self.pour(source, self.take(target))
        # Following a value can bring a macro's parameter into play, and with it more values.
        known = -1
        while known != len(self.symbols.scoped):
            known = len(self.symbols.scoped)
            for token, symbol in self.named_mentions():
                self.inflow(token, symbol)
            for token, symbol in self.named_mentions():
                if token not in self.seen and token not in self.symbols.declared:
                    self.outflow(token, symbol)

    def container(self, call: Token) -> None:
        args = arguments(call)
        if len(args) != 3 or not all(args) or args[1][-1].text in TYPES and call.text != "from_work":
            return
        pointer, owner, path = args
        if call.text == "from_work":
            pointer, owner = owner, pointer
        self.seen.update(path)
        names = [token for token in path if token.is_name and token.parent is call.next]
        record = self.symbols.declared_type(owner[-2] if owner[-1].text == ")" else owner[-1]) \
            if call.text == "from_work" or owner[-1].text == ")" else " ".join(words(owner))
        member = None
        for name in names:
            if member and member.kind is Kind.TIMER and name.text == "work":
                member.changes.append(rename(name, "task"))
            else:
                member = self.symbols.member(name, record)
                record = self.symbols.declared_type(name, member=True)
        if not member:
            return
        self.pour(pointer, member)
        if call.text == "from_work":
            self.seen.add(call)
            member.changes.append(Edit(call, call.next.mate, ["container_of"],
                                       [[pointer], ["typeof(*", owner, ")"], [path]]))

    def action(self, call: Token) -> None:
        """A devres action is a call that is made later."""
        _, function, data, *_ = arguments(call) + [[], [], []]
        value, index = self.value(data), ACTIONS[call.text]
        if value and value.symbols and len(function) == 1 and self.symbols.add_untyped(function[0], index):
            if action := self.symbols.lookup(function[0]):
                self.seen.add(function[0])
                self.pour(data, action.parameters[index])

    def once(self, token: Token, index: int = -1) -> bool:
        fresh = (token, index) not in self.followed
        self.followed.add((token, index))
        return fresh

    def inflow(self, token: Token, symbol: Symbol) -> None:
        """What is assigned to it, passed to it or returned by it."""
        if token.is_called and (symbol.parameters or symbol.result):
            if token in self.symbols.declared or self.symbols.body_around(token) is None:
                self.seen.add(token)
                if symbol.result and self.once(token):
                    self.returns(token, symbol.result)
                return
            if not symbol.result:
                self.seen.add(token)
            args = arguments(token)
            for index, parameter in list(symbol.parameters.items()):
                if index < len(args) and self.once(token, index):
                    self.pour(args[index], parameter)
            return
        last = token.parent.mate.next.mate if token.parent.mate.next.text == "(" and \
            token in self.symbols.declared and symbol.kind is Kind.FUNCTION else token
        while last.next.text == "[" or last.next.text == ")" and last.parent.prev.text in TRANSPARENT:
            last = last.next.mate if last.next.text == "[" else last.next
        if last.next.text == "=" and self.once(token):
            self.seen.add(token)
            for parameter in symbol.parameters.values():
                symbol.alias(parameter)
            self.pour(rest_of_expression(last.next.next), symbol)

    def returns(self, name: Token, result: Symbol) -> None:
        for body in self.symbols.bodies_of(name):
            for token in body.tokens if body.name is name else []:
                if token.text == "return":
                    self.pour(rest_of_expression(token.next), result)

    def operand(self, token: Token) -> Expr:
        """The largest expression around a mention that still has its value."""
        first, last = postfix_start(token), token.next.mate if token.is_called else token
        while True:
            around = first.parent
            if last.next.text == "[":
                last = last.next.mate
            elif last.next.next.text == "work" and last.next.next.is_member:
                last = last.next.next
            elif last.next.text in (".", "->"):
                break
            elif first.prev.text in ("&", "*"):
                first = first.prev
            elif first.prev is around and around.prev.text in (*TRANSPARENT, "to_delayed_work"):
                first, last = around.prev, around.mate
            elif around.text == "(" and first.prev is around and last.next is around.mate and \
                    not around.prev.is_name and not HARMLESS.fullmatch(around.prev.text):
                first, last = around, around.mate
            else:
                break
        return span(first, last)

    def outflow(self, token: Token, symbol: Symbol) -> None:
        """A mention that nothing has taken the value of."""
        expr = self.operand(token) or [token]
        before, after = expr[0].prev, expr[-1].next
        whole = before.text in ("(", ",") and after.text in (")", ",")
        callee = expr[0].parent.prev if whole else END
        if callee.text and not callee.is_member and self.symbols.add_untyped(callee, position(expr[0])):
            function = self.symbols.lookup(callee)
            if function and self.once(callee, position(expr[0])):
                self.pour(expr, function.parameters[position(expr[0])])
            if token in self.seen:
                return
        mention = self.take(expr)
        self.seen.add(token)
        for part in (symbol.result,) if token.is_called and symbol.result else (symbol,):
            mention.join(part)
        if after.text in (".", "->") and after.next.text == "func" and is_tested(expr[0], after.next):
            mention.changes.append(Edit(expr[0], after.next, ["ktpool_task_initialised"],
                                        [["&" * (after.text == "."), expr]]))
            return
        if after.text in (".", "->"):
            why = f"the code uses its field '{after.next.text}'"
        elif after.text in ("==", "!="):
            first = after.next
            self.pour(span(first, postfix_end(first.next if first.text == "&" else first)), mention)
            return
        elif before.text in ("==", "!="):
            self.pour(span(postfix_start(before.prev), before.prev), mention)
            return
        elif is_tested(expr[0], expr[-1]) or HARMLESS.fullmatch(callee.text) or \
                whole and any(re.match(r'".*%p', word) for word in words(inside(expr[0].parent))):
            return
        elif before.text == ")" and words(inside(before.mate))[::2] == ["struct", "*"] and \
                "struct " + before.prev.prev.text in self.symbols.records and symbol.kind is Kind.TASK:
            return      # to the structure that it is the first member of
        elif EXPORTS.fullmatch(callee.text):
            if self.symbols.is_in_header(symbol):
                mention.notes.append(f"{token.text} is exported, and its type changes; "
                                     "each module that uses it must be converted in the same run")
                return
            why = "it is exported, and no header among these files declares it"
        elif callee.text in NO_TWIN:
            why = f"ktpool has nothing like {callee.text}()"
        elif callee.text in CONTAINERS:
            why = "the structure that holds it does not belong to these files"
        elif callee.is_name:
            why = f"it is passed to {callee.text}()"
        else:
            why = f"there is no telling where {quote(expr)} goes"
        mention.keep(token, why)
