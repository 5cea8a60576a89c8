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

from measuring import Cost, measure

BIN = Path(sys.executable).parent
QUALINT = BIN / "qualint"
NPM_PEERS = ("eslint@9", "@typescript-eslint/parser@8", "typescript@5", "jscpd@4")
QUICK_REPEATS = 9
HOOK_FILES = 21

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

    def cold(self, root: Path, *arguments: str) -> Cost:
        empty = partial(shutil.rmtree, root / ".qualint_cache", ignore_errors=True)
        return measure([QUALINT, "check", "--isolated", *arguments], root, self.repeats, empty)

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


def python_lines(bench: Bench, django: Path) -> Iterator[Line]:
    root = bench.repository("python", [(django / "django", "django")])
    bandit = measure([BIN / "bandit", "-q", "-r", "django"], root, bench.repeats)
    ruff = measure([BIN / "ruff", "check", "--isolated", "--no-cache", "."], root, QUICK_REPEATS)
    yield "bandit", bandit, ""
    yield "pylint", measure([BIN / "pylint", "--exit-zero", "--persistent=n", "django"], root), ""
    yield "radon cc", measure([BIN / "radon", "cc", "django"], root, bench.repeats), ""
    yield "ruff, no cache", ruff, ""
    cold = bench.cold(root, "--select", "code")
    yield "qualint, empty cache", cold, ratio(cold.cpu, bandit.cpu, "bandit's CPU")
    warm = measure([QUALINT, "check", "--isolated", "--select", "code"], root, QUICK_REPEATS)
    against = (ratio(warm.cpu, bandit.cpu, "bandit's CPU"), ratio(warm.cpu, ruff.cpu, "ruff's"))
    yield "qualint, nothing changed", warm, ", ".join(against)
    yield from hook_lines(root)
    copies = bench.repository("ten", [(django / "django", f"copy{n}/django") for n in range(10)])
    ten = Bench(bench.scratch, 1).cold(copies, "--select", "code")
    yield "qualint, ten copies", ten, ratio(ten.cpu, cold.cpu, "one copy's CPU")


def hook_lines(root: Path) -> Iterator[Line]:
    """Over a seeded sample of files: the median one and the worst, by their ratio."""
    modules = sorted(path for path in root.rglob("*.py") if "locale" not in path.parts)
    sample = random.Random(1).sample([m for m in modules if m.stat().st_size], HOOK_FILES)
    costs = {path.relative_to(root).as_posix(): hook_costs(root, path) for path in sample}
    ranked = sorted(costs, key=lambda name: costs[name][1].wall / costs[name][0].wall)
    for label, name in (("median", ranked[HOOK_FILES // 2]), ("worst", ranked[-1])):
        bandit, hook = costs[name]
        yield f"bandit, `{name}`", bandit, ""
        compared = ratio(hook.wall, bandit.wall, "bandit's wall time")
        yield f"qualint hook, the {label} of {HOOK_FILES} files", hook, compared


def hook_costs(root: Path, path: Path) -> tuple[Cost, Cost]:
    def stage_an_edit() -> None:
        with path.open("a", encoding="utf-8") as file:
            file.write("EDITED = True\n")
        subprocess.run(["git", "add", path], cwd=root, check=True)

    bandit = measure([BIN / "bandit", "-q", path], root, 5)
    return bandit, measure([QUALINT, "hook", "pre-commit", path], root, 5, stage_an_edit)


def typescript_lines(bench: Bench, project: Path) -> Iterator[Line]:
    root, tools = bench.repository("typescript", [(project, "")]), bench.npm_peers()
    programs = tools / "node_modules/.bin"
    eslint = measure(
        [programs / "eslint", "--quiet", "-c", tools / "eslint.config.mjs", "."],
        root,
        bench.repeats,
    )
    formats = "javascript,jsx,typescript,tsx"
    jscpd = measure([programs / "jscpd", "--silent", "--format", formats, "."], root, bench.repeats)
    ours = bench.cold(root, "--select", "code")
    yield "ESLint", eslint, ""
    yield "jscpd", jscpd, ""
    yield (
        "qualint, empty cache",
        ours,
        ratio(ours.cpu, eslint.cpu + jscpd.cpu, "their CPU together"),
    )


def agent_lines(bench: Bench, tree: Path) -> Iterator[Line]:
    root = bench.repository("agents", [(tree, "")])
    skillsaw = measure([BIN / "skillsaw", "lint", "."], root, bench.repeats)
    yield "skillsaw", skillsaw, ""
    yield (
        "skilllint",
        measure([BIN / "skilllint", "check", "--check", "."], root, bench.repeats),
        "",
    )
    yield "agnix", measure([BIN / "agnix", "."], root, bench.repeats), ""
    ours = bench.cold(root, "--select", "agents")
    yield "qualint, empty cache", ours, ratio(ours.cpu, skillsaw.cpu, "skillsaw's CPU")


def source_lines(bench: Bench) -> Iterator[Line]:
    costs = {}
    for count in (1_000, 10_000):
        write_sources(bench.scratch / f"sources{count}/.aiwg/research/sources", count)
        root = bench.repository(f"sources{count}")
        forget = partial(subprocess.run, ["git", "clean", "-qfdx"], cwd=root, check=True)
        costs[count] = measure([QUALINT, "sources", "assess", "--all"], root, bench.repeats, forget)
    yield "assess 1,000 sources", costs[1_000], ""
    growth = ratio(costs[10_000].wall, costs[1_000].wall, "the wall time of 1,000")
    yield "assess 10,000 sources", costs[10_000], growth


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--django", type=Path, help="a checkout of Django")
    parser.add_argument("--typescript", type=Path, help="a TypeScript project; needs npm")
    parser.add_argument("--agents", type=Path, help="a tree of agents and skills")
    parser.add_argument("--sources", action="store_true", help="assess generated sources")
    parser.add_argument("--repeats", type=int, default=3, help="of each slow command")
    options = parser.parse_args()
    if not (options.django or options.typescript or options.agents or options.sources):
        parser.error("name at least one thing to measure")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.repeats)
        if options.django:
            show("Django", python_lines(bench, options.django))
        if options.typescript:
            show("TypeScript", typescript_lines(bench, options.typescript))
        if options.agents:
            show("Agent tree", agent_lines(bench, options.agents))
        if options.sources:
            show("Sources", source_lines(bench))


if __name__ == "__main__":
    main()
