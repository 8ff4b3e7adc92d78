# SPDX-License-Identifier: GPL-2.0
"""The command line of ktpool-port."""

import argparse
import difflib
import os
import shutil
import sys
import tempfile
from pathlib import Path

from convert import convert
from lexer import Source
from members import SpatchError


class UsageError(Exception):
    pass


def find_files(paths: list[Path]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in paths:
        if path.is_dir():
            found = [each for each in sorted(path.rglob("*.[ch]"))
                     if each.is_file() and not each.name.endswith(".mod.c")]
            if not found:
                raise UsageError(f"{path}: holds no .c or .h file")
        elif not path.exists():
            raise UsageError(f"{path}: no such file or directory")
        elif path.suffix not in (".c", ".h") or not path.is_file():
            raise UsageError(f"{path}: not a .c or .h file")
        else:
            found = [path]
        for each in found:
            files.setdefault(each.resolve(), each)
    return list(files.values())


def print_diff(texts: dict[Source, str]) -> None:
    for source, text in texts.items():
        name = os.fsencode(os.path.relpath(source.path))
        old, new = (each.encode("latin-1").splitlines(keepends=True) for each in (source.text, text))
        for line in difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + name, b"b/" + name):
            sys.stdout.buffer.write(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n")
    sys.stdout.flush()


def write(texts: dict[Source, str]) -> None:
    """No file is replaced until all the new ones have been written beside them."""
    drafts: dict[Path, Path] = {}
    try:
        for source, text in texts.items():
            target = source.path.resolve()
            handle, name = tempfile.mkstemp(dir=target.parent, prefix=".ktpool-port-")
            drafts[target] = Path(name)
            with open(handle, "wb") as draft:
                draft.write(text.encode("latin-1"))
            shutil.copymode(target, name)
            if os.geteuid() == 0:
                os.chown(name, target.stat().st_uid, target.stat().st_gid)
        for target, path in drafts.items():
            path.replace(target)
    except OSError as error:
        raise UsageError(f"cannot write {target}: {error.strerror}") from error
    finally:
        for path in drafts.values():
            path.unlink(missing_ok=True)


def run(paths: list[Path], in_place: bool) -> None:
    files = find_files(paths)
    if not shutil.which("spatch"):
        raise UsageError("spatch is missing: install Coccinelle (Debian's package is coccinelle)")
    outcome = convert([Source(path) for path in files])
    if in_place:
        write(outcome.texts)
    else:
        print_diff(outcome.texts)
    for remark in *outcome.left, *outcome.notes:
        print(remark, file=sys.stderr)
    print(f"ktpool-port: files {'changed' if in_place else 'to change'}: {len(outcome.texts)}; "
          f"places left on the workqueue: {len(outcome.left)}", file=sys.stderr)
    if outcome.texts:
        print("ktpool-port: the module's Kbuild needs the line: include ktpool/ktpool.mk", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="ktpool-port", description="Move a module from the workqueue or kthread_worker to ktpool.")
    parser.add_argument("-w", "--write", action="store_true", help="change the files, and print no diff")
    parser.add_argument("paths", metavar="PATH", type=Path, nargs="+",
                        help="the module's directory, or all of its .c and .h files")
    args = parser.parse_args()
    try:
        run(args.paths, args.write)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(f"ktpool-port: {error.filename}: {error.strerror}", file=sys.stderr)
    except (UsageError, SpatchError) as error:
        print(f"ktpool-port: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    else:
        return 0
    return 1
