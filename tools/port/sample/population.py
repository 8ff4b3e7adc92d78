# SPDX-License-Identifier: GPL-2.0
"""population.py SOURCE BUILD: list the modules of a configured kernel that use work items.

Each line holds a module's path and its C files. A module counts if one of those files
initialises or defines a work item.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

DEFINES_WORK = r"\b(INIT|DECLARE)_(DELAYED_|DEFERRABLE_|RCU_)?WORK|devm_(delayed_)?work_autocancel" \
               r"|kthread_init_(delayed_)?work\b|DEFINE_KTHREAD_(DELAYED_)?WORK"
ASK = """
include include/config/auto.conf
include $(srctree)/scripts/Kbuild.include
include $(makefile)
$(foreach m,$(sort $(filter %.o,$(obj-m))),\\
	$(info module $m $(or $(strip $(foreach s,objs y m,$($(m:.o=-$s)))),$m)))
ktpool_nothing:;@:
"""


def modules_of(source: Path, build: Path, directory: Path) -> Iterator[list[str]]:
    makefile = next((each for name in ("Kbuild", "Makefile") if (each := source / directory / name).exists()), None)
    if not makefile:
        return
    answer = subprocess.run(
        ["make", "-rRsf", "-", "ktpool_nothing", f"makefile={makefile}", f"srctree={source}",
         f"src={source / directory}", f"obj={directory}", "SRCARCH=x86"],
        cwd=build, input=ASK, text=True, capture_output=True, check=False).stdout
    for line in answer.splitlines():
        if line.startswith("module "):
            name, *objects = (os.path.normpath(directory / word) for word in line.split()[1:])
            files = dict.fromkeys(each[:-1] + "c" for each in objects)
            yield [name[:-2], *(each for each in files if (source / each).is_file())]


def main() -> None:
    source, build = Path(sys.argv[1]), Path(sys.argv[2])
    users = set(subprocess.run(["grep", "-rlE", "--include=*.c", DEFINES_WORK], cwd=source, text=True,
                               stdout=subprocess.PIPE, check=True).stdout.split())
    for directory in sorted({parent for user in users for parent in Path(user).parents[:-1]}):
        if re.match(r"arch/(?!x86)|tools", str(directory)):
            continue
        for name, *files in modules_of(source, build, directory):
            if users.intersection(files):
                print(name, *files)


main()
