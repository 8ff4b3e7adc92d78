# SPDX-License-Identifier: GPL-2.0
"""An item that goes to a bottom half on one path, and to a workqueue on others.

	INIT_WORK(&io->work, run);
	queue_work(system_bh_wq, &io->work);

That path can have a work item of its own, which calls the same function, so that the others
convert. It is safe as long as nothing cancels, flushes or tests the item.
"""

from dataclasses import dataclass

from calls import Use
from edits import Edit, Splice, end_of_line, rename
from flow import Flow
from lexer import Token, arguments, is_postfix, words
from names import BH_QUEUES, Does
from symbols import Symbol, record_keyword

RELAY = """
static void {relay}(struct work_struct *work)
{{
	struct {tag} *owner = container_of(work, struct {tag}, {member}_bh);

	{run}(&owner->{member});
}}
"""


@dataclass
class Detour:
    submit: Token
    item: Symbol


def split_off(flow: Flow, submit: Token) -> Detour | None:
    init = submit.prev.prev.mate.prev
    if init.text != "INIT_WORK" or init.prev.text not in (";", "{", "}") or submit.macro or \
       not all(len(args) == 2 and all(args) for args in (arguments(init), arguments(submit))):
        return None
    (item, run), again = arguments(init), arguments(submit)[1]
    symbols = flow.symbols
    member, body = symbols.lookup(item[-1]), symbols.body_around(submit)
    if not member or not body or words(item) != words(again) or len(run) != 1 or \
       item[0].text != "&" or not is_postfix(item[1:]) or not item[-1].is_member:
        return None
    declared, relay = member.token, run[0].text + "_bh"
    tag = record_keyword(declared.parent).next
    if declared.prev.text != "work_struct" or declared.next.text != ";" or not tag.is_name or \
       tag.prev.text != "struct" or run[0].text == body.name.text or \
       symbols.uses[relay] or symbols.uses[declared.text + "_bh"]:
        return None

    previous = body.name
    while previous and previous.text not in (";", "}"):
        previous = previous.prev
    if "\n#" in submit.source.text[previous.end:body.name.start]:
        return None
    symbols.uses[relay].append(run[0])
    symbols.uses[declared.text + "_bh"].append(declared)
    symbol = flow.take(item)
    flow.pour(again, symbol)
    flow.pour(run, symbol)
    flow.seen.update((init, submit, submit.next.next))
    changes: list[Edit | Splice] = [
        Splice(declared.source, end_of_line(declared), end_of_line(declared),
               f"\tstruct work_struct {declared.text}_bh;\n"),
        Splice(submit.source, end_of_line(previous), end_of_line(previous),
               RELAY.format(relay=relay, tag=tag.text, member=declared.text, run=run[0].text)),
        rename(item[-1], declared.text + "_bh"), rename(again[-1], declared.text + "_bh"),
        rename(run[0], relay)]
    symbol.changes += changes
    return Detour(submit, symbol)


def split_all(flow: Flow) -> list[Detour]:
    return [detour for token in flow.mentions("queue_work")
            if token.next.next.text in BH_QUEUES and (detour := split_off(flow, token))]


def check(detour: Detour, uses: list[Use]) -> None:
    does = {use.call.does for use in uses if use.item and use.item.aliases is detour.item.aliases}
    if Does.WATCH in does or Does.SUBMIT not in does:
        detour.item.keep(detour.submit, "it runs in a bottom half")
