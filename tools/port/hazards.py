# SPDX-License-Identifier: GPL-2.0
"""Code that would compile once converted, and might then behave differently."""

import re

from calls import Use, uses_of
from flow import Flow
from lexer import Token, arguments
from names import ASKS_FOR_WORKER, Does
from symbols import Symbol


class Hazards:
    def __init__(self, flow: Flow, uses: list[Use]) -> None:
        self.flow = flow
        self.symbols = flow.symbols
        self.uses = uses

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

    def check_submit(self, use: Use, pool: Symbol, item: Symbol) -> None:
        submits = uses_of(self.uses, item, Does.SUBMIT, Does.MOVE)
        if not item.stays and not uses_of(self.uses, item, Does.INIT, Does.DEFINE):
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
