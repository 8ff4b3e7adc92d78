# SPDX-License-Identifier: GPL-2.0
"""Ask Coccinelle which structure a member belongs to."""

import subprocess
import tempfile
from pathlib import Path

from lexer import Source, Token

RULES = Path(__file__).resolve().with_name("members.cocci")


class SpatchError(Exception):
    pass


def owners(source: Source, names: set[str], header_dirs: list[Path]) -> dict[Token, str]:
    """The type before each of these members, as "struct foo" or a typedef, where it is known."""
    uses = {token.start: token for token in source.tokens if token.text in names and token.is_member}
    if not uses:
        return {}
    command = ["spatch", "--very-quiet", "--sp-file", str(RULES), "--recursive-includes",
               "--include-headers", "--include-headers-for-types",
               "-D", "names=" + ",".join({token.text for token in uses.values()})]
    for directory in header_dirs:
        command += ["-I", str(directory)]
    # In a kernel tree it would find include/, and parse all of that for each file.
    with tempfile.TemporaryDirectory() as empty:
        result = subprocess.run([*command, str(source.path.resolve())], cwd=empty, check=False,
                                capture_output=True, encoding="latin-1")
    if result.returncode:
        raise SpatchError(f"spatch failed on {source.path}: {result.stderr.strip()[-500:]}")

    line_starts = [0, 0]
    for line in source.text.split("\n"):
        line_starts.append(line_starts[-1] + len(line) + 1)
    found = {}
    for fact in (line.split("\t") for line in result.stdout.splitlines()):
        if fact[0] == "member" and len(fact) == 4:
            token = uses.get(line_starts[int(fact[1])] + int(fact[2]))
            if token:
                found[token] = fact[3].replace("const ", "").strip(" *")
    return found
