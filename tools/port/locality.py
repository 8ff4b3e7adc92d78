# SPDX-License-Identifier: GPL-2.0
"""Which CPU an item runs on.

A per-CPU workqueue runs it on the one that submits it, and ktpool_queue() might not. If it may
rely on that, the submit names that CPU where the pool can take it, and elsewhere the item stays.
An ordered workqueue ignores the CPU that it is given.
"""

import re

from calls import Use, uses_of
from creation import Creation
from flow import Flow
from lexer import END, Token, arguments, words
from names import CPU_BOUND, UNBINDS, Does, Kind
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


def find_reliance(symbols: Symbols, item: Symbol, uses: list[Use]) -> Token:
    submits = uses_of(uses, item, Does.SUBMIT, Does.MOVE)
    found = [token for each in submits if (body := symbols.body_around(each.token)) for token in body.tokens
             if re.fullmatch(r"(this|raw|get)_cpu_(ptr|var)", token.text)]
    found += [each.token for each in submits if each.on_cpu]
    found += [find_cpu_bound(symbols, each.token) for each in item.aliases if each.kind is Kind.FUNCTION]
    return next(filter(None, found), END)


def goes_only_to(flow: Flow, use: Use, queues: set[Symbol]) -> bool:
    origins = {*flow.origins.values(), *flow.shared}.intersection(use.pool.aliases if use.pool else [])
    return bool(origins) and origins <= queues


def drop_ignored_cpus(flow: Flow, uses: list[Use], creations: list[Creation]) -> None:
    """Unless working the CPU out has an effect, or is all that uses a variable."""
    ordered = {creation.symbol for creation in creations if not creation.limit and "WQ_UNBOUND" in creation.flags}
    for use in uses:
        if use.on_cpu and goes_only_to(flow, use, ordered) and \
           re.fullmatch(r"\d+|(raw_)?smp_processor_id\(\)", "".join(words(arguments(use.token)[0]))):
            use.set_cpu(None)


def preserve(flow: Flow, uses: list[Use], creations: list[Creation]) -> None:
    per_cpu = {creation.symbol for creation in creations if creation.per_cpu} | \
              {symbol for symbol, shared in flow.shared.items() if shared.per_cpu}
    # These are per-CPU on every path, and have no limit that would have to hold for each CPU.
    bindable = {creation.symbol for creation in creations
                if creation.unlimited and creation.per_cpu and not UNBINDS & creation.maybe}
    pinned = []
    for use in uses:
        if not use.item or not use.pool or use.on_cpu or not per_cpu.intersection(use.pool.aliases):
            continue
        if not (token := find_reliance(flow.symbols, use.item, uses)):
            continue
        if use.token.text == "queue_work" and goes_only_to(flow, use, bindable):
            pinned.append(use)
        else:
            use.item.keep(use.token, "it may rely on running on the CPU that submits it: see "
                                     f"{token.text}() at {token.source.path}:{token.line}")
    for use in pinned:
        use.set_cpu(["raw_smp_processor_id()"])
