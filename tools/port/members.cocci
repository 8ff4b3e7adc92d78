// SPDX-License-Identifier: GPL-2.0
//
// Print the structure that each access to an interesting member goes through. A driver's
// own "work" and the kernel's look the same until their types are known.

@initialize:python@
names << virtual.names;
@@
wanted = set(names.split(","))

@access@
type T;
T e;
identifier member : script:python() { member in wanted };
position p;
@@
(
e.member@p
|
e->member@p
)

@script:python@
T << access.T;
p << access.p;
@@
for place in p:
    print("member", place.line, place.column, T, sep="\t")
