# SPDX-License-Identifier: GPL-2.0
"""Creating a queue: its flags, its limit and its order."""

from dataclasses import dataclass

from calls import Use, check_rewritable
from edits import Edit, Text
from flow import Flow, quote
from lexer import Expr, Token, arguments, is_postfix, rest_of_expression, split, unwrap, words
from names import CREATORS, FLAGS, UNBINDS
from symbols import Symbol, is_declared_here

NO_LIMIT = (["0"], ["WQ_MAX_ACTIVE"], ["WQ_UNBOUND_MAX_ACTIVE"], ["WQ_DFL_ACTIVE"])


@dataclass
class Creation:
    token: Token
    symbol: Symbol
    format: list[Text]
    limit: Expr | None          # None is one at a time
    flags: list[str]            # those that always hold, and the variables that hold others
    maybe: set[str]             # those that a variable can hold

    @property
    def unlimited(self) -> bool:
        return words(self.limit or []) in NO_LIMIT

    @property
    def per_cpu(self) -> bool:
        return not UNBINDS & set(self.flags)


def terms(expr: Expr) -> list[Expr]:
    parts = split(unwrap(expr), "|")
    return parts if len(parts) == 1 else [term for part in parts for term in terms(part)]


def translate(flags: list[str]) -> str:
    twins = [FLAGS.get(flag, flag) for flag in flags]
    return " | ".join(dict.fromkeys(filter(None, twins))) or "0"


def read_flags(flow: Flow, expr: Expr, creation: Creation, variables: bool = True) -> list[str]:
    found = []
    for term in terms(expr):
        name = term[0].text if len(term) == 1 else ""
        if name in FLAGS or variables and name and read_variable(flow, term[0], creation):
            found.append(name)
        elif "WQ_BH" in words(term):
            creation.symbol.keep(creation.token, "it runs in a bottom half")
        else:
            creation.symbol.keep(creation.token, f"the flags {quote(term)} cannot be worked out")
    return found


def read_variable(flow: Flow, name: Token, creation: Creation) -> bool:
    """A local variable will do, if it is only given flags and only creates queues."""
    body = flow.symbols.body_around(name)
    uses = [token for token in (body.tokens if body else []) if token.text == name.text and not token.is_member]
    if not uses or not (is_declared_here(uses[0]) or uses[0].prev.text == "," and uses[0].parent.text == "{"):
        return False
    for token in uses:
        if token.next.text in ("=", "|=") and (value := rest_of_expression(token.next.next)):
            flags = read_flags(flow, value, creation, variables=False)
            creation.maybe.update(flags)
            creation.symbol.changes.append(Edit(value[0], value[-1], [translate(flags)]))
        elif token.parent.prev in flow.origins:
            creation.symbol.join(flow.origins[token.parent.prev])
        elif token is not uses[0]:
            return False
    return True


def is_one(flow: Flow, limit: Expr) -> bool:
    limit = unwrap(limit)
    macros = [body.tokens for body in flow.symbols.bodies_of(limit[0])] if len(limit) == 1 else []
    return any(words(unwrap(each)) in (["1"], ["1U"]) for each in macros or [limit])


def read(flow: Flow, token: Token) -> Creation | None:
    creator, args = CREATORS[token.text], arguments(token)
    roles = creator.takes.split()
    symbol = flow.origins[token]
    if len(args) < len(roles) or not all(args):
        symbol.keep(token, "its arguments cannot be told apart")
        return None
    check_rewritable(token, symbol)
    given = dict(zip(roles, args))
    name = given.get("name") or given["format"]
    format_: list[Text] = [[name], *([arg] for arg in args[len(roles):])]
    if "name" in given and not (len(name) == 1 and name[0].text[0] == '"' and "%" not in name[0].text):
        format_.insert(0, ['"%s"'])
    limit = given.get("limit")
    creation = Creation(token, symbol, format_, limit, list(creator.implied), set())
    if "flags" in given:
        creation.flags += read_flags(flow, given["flags"], creation)
    if limit and is_one(flow, limit) or "__WQ_ORDERED" in creation.flags:
        creation.limit = None
    return creation


def size(creation: Creation) -> Text:
    """The limit of a queue that is not unbound holds for each CPU."""
    limit = creation.limit
    if creation.unlimited:
        return ["0"]
    if limit and "WQ_UNBOUND" in creation.flags:
        return [limit]
    if "WQ_UNBOUND" in creation.maybe:
        creation.symbol.keep(creation.token, "its limit is for each CPU only on some paths")
    if not limit:
        return ["num_possible_cpus()"]
    if is_postfix(limit):
        return [limit, " * num_possible_cpus()"]
    return ["(", limit, ") * num_possible_cpus()"]


def convert(creation: Creation, twins: list[Creation], on_cpu: list[Use]) -> None:
    """Twins are the creations that the same pointer can get."""
    token, symbol = creation.token, creation.symbol
    # Where another path gives the same items a wider queue, they cannot rely on an order.
    ordered = not creation.limit and not (creation.per_cpu and any(twin.limit for twin in twins))
    twin = CREATORS[token.text].twin
    flags = translate(creation.flags + ["KTPOOL_PRESTART"] * bool(twin) + ["KTPOOL_ALLOC_ALL_CPUS"] * bool(on_cpu))
    if ordered and on_cpu:
        symbol.keep(on_cpu[0].token, "a pool cannot run one task at a time on a given CPU")
    middle: list[Text] = [[flags]] if ordered else [[flags], size(creation)]
    symbol.changes.append(Edit(token, token.next.mate,
                               [twin or ("ktpool_alloc_ordered" if ordered else "ktpool_alloc_elastic")],
                               [creation.format[0], *middle, *creation.format[1:]]))
    if ordered and creation.per_cpu:
        symbol.notes.append("this ran one item at a time on each CPU; to keep their order, the pool runs "
                            "one at a time in all. If no order is needed, use ktpool_alloc_elastic()")


def read_all(flow: Flow) -> list[Creation]:
    return [creation for token in flow.origins if token.text in CREATORS and (creation := read(flow, token))]


def convert_all(creations: list[Creation], uses: list[Use]) -> None:
    for creation in creations:
        aliases = creation.symbol.aliases
        convert(creation, [twin for twin in creations if twin.symbol.aliases is aliases],
                [use for use in uses if use.on_cpu and use.pool and use.pool.aliases is aliases])
