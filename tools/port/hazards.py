# SPDX-License-Identifier: GPL-2.0
"""Code that would compile once converted, and might then behave differently."""

import re

from calls import Use
from creation import Creation
from flow import Flow
from lexer import END, Token, arguments
from names import ASKS_FOR_WORKER, CPU_BOUND, Does, Kind
from symbols import Symbol, Symbols


def find_cpu_bound(symbols: Symbols, function: Token) -> Token:
    """Something that depends on its CPU, in a function or in what that calls."""
    calls, visited = [function], set()
    for call in calls:
        if CPU_BOUND.fullmatch(call.text):
            return call
        for body in symbols.bodies_of(call):
            if body.name not in visited:
                visited.add(body.name)
                calls += [token for token in body.tokens if token.is_called and not token.is_member]
    return END


class Hazards:
    def __init__(self, flow: Flow, uses: list[Use], creations: list[Creation]) -> None:
        self.flow = flow
        self.symbols = flow.symbols
        self.uses = uses
        self.per_cpu = {creation.symbol for creation in creations if creation.per_cpu} | \
                       {symbol for symbol, shared in flow.shared.items() if shared.per_cpu}

    def check(self) -> None:
        for use in self.uses:
            if use.pool and use.item:
                self.check_submit(use, use.pool, use.item)
            elif use.pool:
                self.check_flush(use.token, self.shared_pools(use.pool))
        for token in self.flow.mentions("flush_scheduled_work"):
            self.check_flush(token, {"ktpool_system"})
        self.check_asking()
        self.check_member_macros()

    def shared_pools(self, pool: Symbol) -> set[str]:
        return {self.flow.shared[each].pool for each in pool.aliases if each in self.flow.shared}

    def uses_of(self, item: Symbol, *does: Does) -> list[Use]:
        return [use for use in self.uses
                if use.item and use.item.aliases is item.aliases and use.call.does in does]

    def check_submit(self, use: Use, pool: Symbol, item: Symbol) -> None:
        submits = self.uses_of(item, Does.SUBMIT, Does.MOVE)
        if not item.stays and not self.uses_of(item, Does.INIT, Does.DEFINE):
            item.keep(use.token, "nothing in these files initialises it")
        if not item.stays and not any(each in self.flow.shared or each.token in self.flow.origins
                                      for each in pool.aliases):
            item.keep(use.token, "nothing in these files creates its queue")
        if use.call.does is Does.MOVE and \
           len({min(self.shared_pools(each.pool), default=id(each.pool.aliases))
                for each in submits if each.pool}) > 1:
            item.keep(use.token, "this can move it between queues, which ktpool_reschedule() does not")
        if use.on_cpu:
            if self.shared_pools(pool):
                item.keep(use.token, "a shared pool refuses a task for an isolated CPU; "
                                     "give it a workqueue of its own first")
            for token in self.symbols.uses["WORK_CPU_UNBOUND"]:
                if token not in self.flow.seen:
                    item.keep(token, "the CPU that it is queued on may be WORK_CPU_UNBOUND")
        elif self.per_cpu.intersection(pool.aliases):
            self.check_locality(use, item, submits)

    def check_locality(self, use: Use, item: Symbol, submits: list[Use]) -> None:
        """It ran on the CPU that submitted it. With ktpool it might not."""
        body = self.symbols.body_around(use.token)
        found = [token for token in (body.tokens if body else [])
                 if re.fullmatch(r"(this|raw|get)_cpu_(ptr|var)", token.text)]
        found += [each.token for each in submits if each.on_cpu]
        found += [find_cpu_bound(self.symbols, each.token)
                  for each in item.aliases if each.kind is Kind.FUNCTION]
        for token in filter(None, found):
            item.keep(use.token, "it may rely on running on the CPU that submits it: see "
                                 f"{token.text}() at {token.source.path}:{token.line}")
            return

    def check_flush(self, token: Token, pools: set[str]) -> None:
        for symbol, shared in self.flow.shared.items():
            if shared.pool in pools:
                symbol.keep(token, "this waits for a whole system workqueue, and a shared pool may not be flushed")

    def check_asking(self) -> None:
        """Comparing current_work() with an item concerns that item alone, and is seen elsewhere."""
        for name in ASKS_FOR_WORKER:
            for token in self.symbols.uses[name]:
                compared = {token.prev.text, token.next.mate.next.text} & {"==", "!="}
                if (token.is_called or name.isupper()) and not (compared and name == "current_work"):
                    for use in self.uses:
                        if use.item:
                            use.item.keep(token, f"{name} would not know a worker of ktpool")

    def check_member_macros(self) -> None:
        """A macro that is given a member's name, or pastes one together, hides what it uses."""
        for token in (token for source in self.symbols.sources for token in source.tokens if token.macro):
            patterns = []
            if token.is_member and "##" == token.next.text:
                parts = [token]
                while parts[-1].next.text == "##":
                    parts.append(parts[-1].next.next)
                patterns.append("".join(re.escape(part.text) if self.symbols.macro_parameter(part) is None
                                        else r"\w*" for part in parts))
                if not any("work" in part.text or "wq" in part.text for part in parts):
                    continue
            elif token.is_member and (index := self.symbols.macro_parameter(token)) is not None:
                patterns += [re.escape(arg[-1].text) for call in self.symbols.uses[token.macro.text]
                             if call.is_called and call is not token.macro
                             for arg in arguments(call)[index:index + 1] if arg]
            for pattern in patterns:
                for name, members in self.symbols.members.items():
                    for _, symbol in members if re.fullmatch(pattern, name) else []:
                        symbol.keep(token, f"the macro {token.macro.text} may name it")
