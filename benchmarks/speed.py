"""Measure qualint beside its peers, in one run. docs/performance.md has the method and figures."""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from measuring import Cost, Job, in_turns

BIN = Path(sys.executable).parent
QUALINT = BIN / "qualint"
NPM_PEERS = ("eslint@9", "@typescript-eslint/parser@8", "typescript@5", "jscpd@4")
QUICK_REPEATS = 9
HOOK_FILES = 21
# What is added to a file before the hook runs.
SQL_BUG = "def edited(db, name):\n    db.execute(f\"SELECT * FROM books WHERE a = '{name}'\")\n"

Line = tuple[str, Cost, str]  # what was measured, its cost, and its ratio to a peer


@dataclass(frozen=True)
class Bench:
    scratch: Path
    repeats: int

    def repository(self, name: str, sources: Sequence[tuple[Path, str]] = ()) -> Path:
        """A committed copy, so that nothing is written into the user's folders."""
        root = self.scratch / name
        for source, below in sources:
            left_out = shutil.ignore_patterns(
                ".git", "node_modules", "__pycache__", ".qualint_cache"
            )
            shutil.copytree(source, root / below, symlinks=True, ignore=left_out)
        identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
        for step in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Copy", "--no-verify")):
            subprocess.run(["git", "-c", "gc.auto=0", *identity, *step], cwd=root, check=True)
        return root

    def npm_peers(self) -> Path:
        tools = self.scratch / "npm"
        if not tools.exists():
            tools.mkdir()
            subprocess.run(
                ["npm", "install", "--silent", "--prefix", tools, *NPM_PEERS], check=True
            )
            shutil.copy(Path(__file__).with_name("eslint.config.mjs"), tools)
        return tools


def ratio(ours: float, theirs: float, of_what: str) -> str:
    return f"{ours / theirs:.3g} of {of_what}"


def checking(root: Path, family: str, cached: bool = False) -> Job:
    empty = partial(shutil.rmtree, root / ".qualint_cache", ignore_errors=True)
    command = [QUALINT, "check", "--isolated", "--select", family]
    return Job(command, root) if cached else Job(command, root, empty)


def python_lines(bench: Bench, django: Path) -> Iterator[Line]:
    root = bench.repository("python", [(django / "django", "django")])
    slow = (
        Job([BIN / "bandit", "-q", "-r", "django"], root),
        Job([BIN / "radon", "cc", "."], root),
    )
    bandit, radon, cold = in_turns(bench.repeats, *slow, checking(root, "code"))
    quick = Job([BIN / "ruff", "check", "--isolated", "--no-cache", "."], root)
    ruff, warm = in_turns(QUICK_REPEATS, quick, checking(root, "code", cached=True))
    yield from (("bandit", bandit, ""), ("radon cc", radon, ""), ("ruff, no cache", ruff, ""))
    yield "qualint, empty cache", cold, ratio(cold.cpu, bandit.cpu, "bandit's CPU")
    against = (ratio(warm.cpu, bandit.cpu, "bandit's CPU"), ratio(warm.cpu, ruff.cpu, "ruff's"))
    yield "qualint, nothing changed", warm, ", ".join(against)
    yield from hook_lines(root)
    copies = bench.repository("ten", [(django / "django", f"copy{n}/django") for n in range(10)])
    (ten,) = in_turns(1, checking(copies, "code"))
    yield "qualint, ten copies", ten, ratio(ten.cpu, cold.cpu, "one copy's CPU")


def hook_lines(root: Path) -> Iterator[Line]:
    """Over a seeded sample of files: the median one and the worst, by their ratio."""
    modules = sorted(path for path in root.rglob("*.py") if "locale" not in path.parts)
    sample = random.Random(1).sample([m for m in modules if m.stat().st_size], HOOK_FILES)
    costs = {p.relative_to(root).as_posix(): hook_costs(root, p) for p in sample}
    ranked = sorted(costs, key=lambda name: costs[name][1].wall / costs[name][0].wall)
    for label, name in (("median", ranked[HOOK_FILES // 2]), ("worst", ranked[-1])):
        bandit, hook = costs[name]
        yield f"bandit, `{name}`", bandit, ""
        compared = ratio(hook.wall, bandit.wall, "bandit's wall time")
        yield f"qualint hook, the {label} file", hook, compared


def hook_costs(root: Path, path: Path) -> list[Cost]:
    def stage_an_edit() -> None:
        with path.open("a", encoding="utf-8") as file:
            file.write(SQL_BUG)
        subprocess.run(["git", "add", path], cwd=root, check=True)

    hook = Job([QUALINT, "hook", "pre-commit", path], root, stage_an_edit)
    return in_turns(5, Job([BIN / "bandit", "-q", path], root), hook)


def monorepo_lines(bench: Bench, project: Path) -> Iterator[Line]:
    """A cold audit, a one-line commit, and a return to a branch on which 400 files differ."""
    root = bench.repository("monorepo", [(project, "")])
    (cold,) = in_turns(1, checking(root, "code"))
    yield "qualint, empty cache", cold, ""
    modules = random.Random(1).sample(sorted(root.rglob("*.py")), 400)
    bandit, hook = hook_costs(root, modules[0])
    yield f"bandit, `{modules[0].relative_to(root).as_posix()}`", bandit, ""
    yield "qualint hook on that file", hook, ratio(hook.cpu, bandit.cpu, "bandit's CPU")
    warm = checking(root, "code", cached=True)
    in_turns(1, warm)
    for path in modules:
        path.write_bytes(path.read_bytes() + b"EDITED = True\n")
    (edited,) = in_turns(1, warm)
    subprocess.run(["git", "checkout", "-q", "."], cwd=root, check=True)
    (back,), (same,) = in_turns(1, warm), in_turns(1, warm)
    yield "qualint, 400 files changed", edited, ""
    yield "qualint, changed back", back, ratio(back.cpu, same.cpu, "a run with no change")
    yield "qualint, nothing changed", same, ""


def typescript_lines(bench: Bench, project: Path) -> Iterator[Line]:
    root, tools = bench.repository("typescript", [(project, "")]), bench.npm_peers()
    programs, formats = tools / "node_modules/.bin", "javascript,jsx,typescript,tsx"
    eslint, jscpd, ours = in_turns(
        bench.repeats,
        Job([programs / "eslint", "--quiet", "-c", tools / "eslint.config.mjs", "."], root),
        Job([programs / "jscpd", "--silent", "--format", formats, "."], root),
        checking(root, "code"),
    )
    yield from (("ESLint", eslint, ""), ("jscpd", jscpd, ""))
    yield (
        "qualint, empty cache",
        ours,
        ratio(ours.cpu, eslint.cpu + jscpd.cpu, "their CPU together"),
    )


def agent_lines(bench: Bench, tree: Path) -> Iterator[Line]:
    root = bench.repository("agents", [(tree, "")])
    skillsaw, skilllint, agnix, ours = in_turns(
        bench.repeats,
        Job([BIN / "skillsaw", "lint", "."], root),
        Job([BIN / "skilllint", "check", "--check", "."], root),
        Job([BIN / "agnix", "."], root),
        checking(root, "agents"),
    )
    yield from (("skillsaw", skillsaw, ""), ("skilllint", skilllint, ""), ("agnix", agnix, ""))
    yield "qualint, empty cache", ours, ratio(ours.cpu, skillsaw.cpu, "skillsaw's CPU")


def source_lines(bench: Bench) -> Iterator[Line]:
    few, many = in_turns(bench.repeats, assessing(bench, 1_000), assessing(bench, 10_000))
    yield "assess 1,000 sources", few, ""
    yield "assess 10,000 sources", many, ratio(many.wall, few.wall, "the wall time of 1,000")


def assessing(bench: Bench, count: int) -> Job:
    write_sources(bench.scratch / f"sources{count}/.aiwg/research/sources", count)
    root = bench.repository(f"sources{count}")
    forget = partial(subprocess.run, ["git", "clean", "-qfdx"], cwd=root, check=True)
    return Job([QUALINT, "sources", "assess", "--all"], root, forget)


def write_sources(folder: Path, count: int) -> None:
    folder.mkdir(parents=True)
    chance = random.Random(count)
    for number in range(1, count + 1):
        fields = {
            "ref_id": f"REF-{number:05}",
            "title": f"Study {number} of topic {chance.randrange(50)}",
            "authors": "[Example Lab]",
            "year": chance.randrange(1990, 2026),
            "type": chance.choice(["journal", "conference", "preprint", "blog"]),
            "doi": f"10.5555/study.{number}",
            "citations": chance.randrange(300),
            "license": "CC-BY-4.0",
        }
        frontmatter = "".join(f"{key}: {value}\n" for key, value in fields.items())
        (folder / f"REF-{number:05}.md").write_text(f"---\n{frontmatter}---\n", encoding="utf-8")


def show(title: str, lines: Iterator[Line]) -> None:
    print(f"\n| {title} | CPU s | Wall s | Peak MB | Ratio |\n| --- | ---: | ---: | ---: | --- |")
    for name, cost, compared in lines:
        memory = f"{cost.megabytes:.0f}" if cost.megabytes else ""
        print(f"| {name} | {cost.cpu:.2f} | {cost.wall:.2f} | {memory} | {compared} |", flush=True)


PARTS = {
    "django": (python_lines, "a checkout of Django"),
    "monorepo": (monorepo_lines, "a Python project of a million lines"),
    "typescript": (typescript_lines, "a TypeScript project; needs npm"),
    "agents": (agent_lines, "a tree of agents and skills"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, (_lines, description) in PARTS.items():
        parser.add_argument(f"--{name}", type=Path, help=description)
    parser.add_argument("--sources", action="store_true", help="assess generated sources")
    parser.add_argument("--repeats", type=int, default=3, help="of each slow command")
    options = vars(parser.parse_args())
    if not any(options[name] for name in (*PARTS, "sources")):
        parser.error("name at least one thing to measure")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options["repeats"])
        for name, (lines, _description) in PARTS.items():
            if options[name]:
                show(name, lines(bench, options[name]))
        if options["sources"]:
            show("sources", source_lines(bench))


if __name__ == "__main__":
    main()
