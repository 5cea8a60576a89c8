"""Compare the findings of two versions of qualint over a folder of repositories.

Read the difference before a rule is widened, or becomes an error. Exits 1 if there is any.
"""

import argparse
import json
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple


class Seen(NamedTuple):
    rule: str
    severity: str
    place: str


def report_of(command: str, repository: Path) -> dict:
    arguments = ["check", "--isolated", "--no-cache", "--format", "json"]
    words = shlex.split(command, posix=sys.platform != "win32")
    done = subprocess.run([*words, *arguments], cwd=repository, capture_output=True, check=False)
    if done.returncode not in (0, 1):
        cause = done.stderr.decode(errors="replace") or json.loads(done.stdout)["crashes"]
        raise SystemExit(f"`{command}` could not check {repository}: {cause}")
    return json.loads(done.stdout)


def findings_of(command: str, repository: Path) -> Counter[Seen]:
    """Messages are left out, so that new wording is no difference."""
    return Counter(
        Seen(f["rule"], f["severity"], f"{repository.name}/{f['path']}{_cell(f)}:{f['line']}")
        for f in report_of(command, repository)["findings"]
    )


def _cell(finding: dict) -> str:
    return f":cell {finding['cell']}" if "cell" in finding else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", help="the command of one version, such as /tmp/old/bin/qualint")
    parser.add_argument("new", help="the command of the other")
    parser.add_argument("folder", type=Path, help="each folder in it is a repository")
    options = parser.parse_args()
    totals: Counter[tuple[str, str]] = Counter()
    for repository in sorted(path for path in options.folder.iterdir() if path.is_dir()):
        old, new = findings_of(options.old, repository), findings_of(options.new, repository)
        for sign, changed in (("-", old - new), ("+", new - old)):
            for seen in sorted(changed.elements()):
                print(f"{sign} {seen.severity} {seen.rule} {seen.place}")
                totals[seen.rule, sign] += 1
    for rule in sorted({rule for rule, _sign in totals}):
        print(f"{rule}: {totals[rule, '+']} new, {totals[rule, '-']} gone")
    return 1 if totals else 0


if __name__ == "__main__":
    sys.exit(main())
