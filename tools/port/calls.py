# SPDX-License-Identifier: GPL-2.0
"""The workqueue's calls, other than creation."""

import re
from dataclasses import dataclass

from edits import Edit, Splice, Text, end_of_line
from flow import Flow
from lexer import Expr, Token, arguments, callee_of, is_postfix, split, unwrap, words
from names import CALLS, PRIORITIES, SHARED, Call, Does, Kind
from symbols import Symbol, Symbols

UNITS = {"msecs_to_jiffies": "ktpool_ms", "usecs_to_jiffies": "ktpool_us",
         "secs_to_jiffies": "ktpool_secs"}
UNSIGNED = re.compile(r"unsigned|u8|u16|u32|uint|uint(8|16|32)_t")


@dataclass
class Use:
    token: Token
    call: Call
    item: Symbol | None
    pool: Symbol | None
    on_cpu: bool
    edit: Edit

    def set_cpu(self, cpu: Text | None) -> None:
        """Make a submit name a CPU, or none. Its twins differ by "_on" and a second argument."""
        pool, *rest = self.edit.arguments or []
        twin = self.call.twin.removesuffix("_on") + ("_on" if cpu else "")
        self.edit.text = [*self.edit.text[:-1], twin]
        self.edit.arguments = [pool, *([cpu] if cpu else []), *rest[self.on_cpu:]]
        self.on_cpu = bool(cpu)


def uses_of(uses: list[Use], item: Symbol, *does: Does) -> list[Use]:
    return [use for use in uses if use.item and use.item.aliases is item.aliases and use.call.does in does]


def is_constant(expr: Expr) -> bool:
    return all(re.fullmatch(r"\d\w*|[A-Z][A-Z0-9_]*|[*/+()]", word) for word in words(expr))


def is_unsigned(symbols: Symbols, expr: Expr) -> bool:
    """Is it a variable or a member, and is all that has its name declared unsigned?"""
    if not expr[-1].is_name or not is_postfix(expr):
        return False
    types = [token.prev for token in symbols.uses[expr[-1].text] if token.prev.is_name]
    return bool(types) and all(UNSIGNED.fullmatch(each.text) or each.prev.text == "unsigned"
                               for each in types)


def duration(symbols: Symbols, delay: Expr) -> Text:
    """In the unit that the author thought in, unless it may be negative: that means for ever."""
    bare = unwrap(delay)
    unit = UNITS.get(callee_of(bare).text)
    if unit and bare[2:-1] and (is_constant(bare[2:-1]) or is_unsigned(symbols, bare[2:-1])):
        return [unit + "(", bare[2:-1], ")"]
    if words(bare) == ["HZ"]:
        return ["ktpool_secs(1)"]
    factors = split(bare, "*")
    if len(factors) == 2 and ["HZ"] in map(words, factors):
        count = factors[words(factors[0]) == ["HZ"]]
        if count and is_postfix(count):
            return ["ktpool_secs(", count, ")"]
    return ["ktpool_ms(0)"] if words(bare) == ["0"] else ["ktpool_jiffies(", delay, ")"]


def task_of(timer: Expr) -> Text:
    if timer[0].text == "&" and is_postfix(timer[1:]):
        return ["&", timer[1:], ".task"]
    if is_postfix(timer) and not (timer[0].macro and len(timer) == 1):
        return ["&", timer, "->task"]
    return ["&(", timer, ")->task"]


def result_is_used(symbols: Symbols, first: Token, last: Token) -> bool:
    before, after = first.prev, last.next
    if first.macro and not after:
        body = symbols.enclosing[first.macro]
        if body.tokens[0] is first:
            return any(result_is_used(symbols, use, use.next.mate if body.parameters else use)
                       for use in symbols.uses[first.macro.text] if use.macro is not first.macro)
    elif after.text != ";" or after.next.text == "}" and first.parent.prev.text == "(":
        return True
    if before.text == ")":
        heads_statement = before.mate.prev.is_name or before.mate.prev.text in ("if", "for", "while")
        return not heads_statement and before.prev.text != "void"
    if before.text == ":":
        while before.text not in ("?", ";", "{", "}", ""):
            before = before.prev
    return before.text not in (";", "{", "}", "else", "do")


def compare(edit: Edit, true_if: str) -> None:
    """Make the new call as true as the old one was."""
    edit.suffix = " == " + true_if
    if edit.first.prev.text == "!":
        edit.first, edit.suffix = edit.first.prev, " != " + true_if
    loose = ("(", ",", "=", "|=", "&=", "+=", "return", "&&", "||")
    if edit.first.prev.text not in loose or edit.last.next.text not in (")", ",", ";", "&&", "||", "?"):
        edit.text, edit.suffix = ["(", *edit.text], edit.suffix + ")"


def removal(token: Token) -> Edit | Splice:
    end = token.next.mate.next
    if token.prev.text in (";", "{", "}") and end.text == ";" and not token.macro and \
       token.prev.line < token.line and end.line < end.next.line:
        return Splice(token.source, token.source.text.rfind("\n", 0, token.start) + 1,
                      end_of_line(end), "")
    return Edit(token, token.next.mate, ["do { } while (0)"])


def check_rewritable(token: Token, symbol: Symbol) -> None:
    """A call is laid out afresh, which neither of these would survive."""
    if re.search(r"\n\s*#|//", token.source.text[token.start:token.next.mate.end]):
        symbol.keep(token, "a directive or a // comment stands inside the call")


def convert(flow: Flow, token: Token, call: Call) -> Use | None:
    roles, args = call.takes.split(), arguments(token)
    if len(roles) != len(args) or not all(args):
        return None
    given = dict(zip(roles, args))
    flow.seen.add(token)
    item = flow.take(given["item"]) if "item" in given else None
    pool = flow.take(given["pool"]) if "pool" in given else None
    if call.does is Does.SUBMIT and not pool:
        pool = flow.symbols.new(token, Kind.POOL)
        flow.shared[pool] = SHARED["system_wq"]
    symbol = item or pool
    assert symbol
    symbol.join(pool or symbol)
    if "run" in given:
        flow.pour(given["run"], symbol)
    check_rewritable(token, symbol)

    texts: dict[str, Text] = {role: [arg] for role, arg in given.items()}
    if item:
        texts["item.task"] = task_of(given["item"])
    if "delay" in given:
        texts["delay"] = duration(flow.symbols, given["delay"])
    twin, gives = call.twin, call.gives.split()
    edit = Edit(token, token.next.mate, [twin], [texts.get(role, [role]) for role in gives])
    if call.true_if != "" and result_is_used(flow.symbols, edit.first, edit.last):
        if call.true_if:
            compare(edit, call.true_if)
        else:
            symbol.keep(token, f"the result of {token.text}() is used, and {twin}() has none")
    symbol.changes.append(removal(token) if call.does is Does.NOTHING else edit)
    use = Use(token, call, item, pool, "cpu" in given, edit)
    if twin and words(given.get("cpu", [])) == ["WORK_CPU_UNBOUND"]:
        use.set_cpu(None)
        flow.seen.update(given["cpu"])
    return use


def convert_priority(flow: Flow, token: Token) -> None:
    """sched_set_fifo(worker->task)"""
    thread = arguments(token)[0]
    worker = flow.value(thread[:-2]) if words(thread[-2:]) == ["->", "task"] else None
    if worker and worker.kind is Kind.POOL:
        flow.take(thread[:-2]).changes.append(
            Edit(token, token.next.mate, ["ktpool_set_rt_priority"],
                 [[thread[:-2]], [PRIORITIES[token.text]]]))


def convert_all(flow: Flow) -> list[Use]:
    for name in PRIORITIES:
        for token in flow.mentions(name):
            convert_priority(flow, token)
    return [use for name, call in CALLS.items() for token in flow.mentions(name)
            if token not in flow.seen and (use := convert(flow, token, call))]
