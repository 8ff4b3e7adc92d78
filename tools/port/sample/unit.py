# SPDX-License-Identifier: GPL-2.0
"""unit.py FILE...: list what must be converted together with a module's C files.

That is those files, the headers beside them that they include, and the other modules'
files that share one of those headers, if it declares work items.
"""

import os
import re
import sys
from functools import cache
from pathlib import Path

DECLARES = re.compile(r"struct\s+(work_struct|delayed_work|workqueue_struct|kthread_\w*work(er)?)\b|work_func_t")


@cache
def text(path: Path) -> str:
    return path.read_text("latin-1")


def included(path: Path, near: list[Path]) -> list[Path]:
    found = []
    for name in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', text(path), re.M):
        places = (Path(os.path.normpath(directory / name)) for directory in (path.parent, *near))
        found += [place for place in places if place.is_file() and place.parts[0] != "include"][:1]
    return found


def with_headers(files: list[Path], near: list[Path]) -> list[Path]:
    found = list(files)
    for path in found:
        found += [each for each in dict.fromkeys(included(path, near)) if each not in found]
    return found


def main() -> None:
    files = [Path(name) for name in sys.argv[1:]]
    near = sorted({path.parent for path in files})
    near += [directory / name for directory in near for name in ("include", "..")]
    own = with_headers(files, near)
    shared = {path for path in own if path not in files and DECLARES.search(text(path))}
    others = sorted({other for directory in {path.parent for path in shared} for other in directory.rglob("*.c")})
    sharing = [other for other in others
               if other not in own and shared.intersection(with_headers([other], near))]
    for path in with_headers(own + sharing, near):
        print("own" if path in own else "other", path)


main()
