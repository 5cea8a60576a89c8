"""WSS@95 and the stopping point of simulated reviews, and the time that each next paper takes.

    python benchmarks/screening.py FOLDER [--seeds 1 2 3]

FOLDER holds the sets (any export with a `label` column) and a reviews.toml that lists them:

    [[review]]
    path = "depression.csv.gz"
    question = "Which studies report an animal model of depression?"
"""

import argparse
import time
import tomllib
from itertools import pairwise
from pathlib import Path
from statistics import mean

from qualint.research.screening import evaluation
from qualint.research.screening.review.stopping import StoppingRule


def measure(labelled: evaluation.Labelled, question: str, seed: int) -> tuple[dict, list[float]]:
    """The report, and the CPU seconds before each paper. The first is the start-up."""
    moments = [time.process_time()]
    report = evaluation.simulate(
        labelled, question, seed, StoppingRule(), lambda _: moments.append(time.process_time())
    )
    return report, [later - earlier for earlier, later in pairwise(moments)]


def report_set(path: Path, question: str, seeds: list[int]) -> float:
    labelled = evaluation.with_labels(evaluation.read_papers(path), "label", str(path))
    reports, waits = zip(*(measure(labelled, question, seed) for seed in seeds), strict=True)
    scores = [report["wss_95"] for report in reports]
    stops = [report["stop"] for report in reports]
    steps = [step for run in waits for step in run[1:]]
    print(
        f"{path.name}: {len(labelled.labels)} records, {sum(labelled.labels)} includes; "
        f"WSS@95 {mean(scores):.3f} ({', '.join(f'{score:.3f}' for score in scores)}); "
        f"stopping saves {mean(stop['work_saved'] for stop in stops):.1%} of the work, "
        f"at a recall of {min(stop['recall'] for stop in stops):.1%} or more; "
        f"start {max(run[0] for run in waits):.1f} s; "
        f"next paper {mean(steps) * 1000:.0f} ms, at most {max(steps) * 1000:.0f} ms",
        flush=True,
    )
    return mean(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    given = parser.parse_args()
    listing = tomllib.loads((given.folder / "reviews.toml").read_text(encoding="utf-8"))
    scores = [
        report_set(given.folder / review["path"], review["question"], given.seeds)
        for review in listing["review"]
    ]
    print(f"mean WSS@95: {mean(scores):.3f}")


if __name__ == "__main__":
    main()
