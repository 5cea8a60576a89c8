"""Two reviewers on two git branches, from three exports to a finished diagram."""

import re
from xml.etree import ElementTree

import pytest

from qualint.research.screening.layout import ProjectLayout
from qualint.research.screening.review.decisions import Outcome, Vote
from qualint.research.screening.review.progress import stopping_test
from qualint.research.screening.review.queues import Assignment
from qualint.research.screening.review.session import Session
from qualint.research.screening.review.stopping import StoppingRule
from qualint.research.screening.state import load_screening

RELEVANT = [f"Chatbots improve the speaking skills of learners in school {n}" for n in range(1, 7)]
OTHERS = [f"Erosion of granite cliffs at survey site {n}" for n in range(1, 61)]
TRIALS = "NCT Number,Study Title,Brief Summary\n" + "".join(
    f"NCT0000000{n},Warm socks for sleep onset,Adults wear socks.\n" for n in (1, 2)
)
SETTINGS = '[screen]\nrecall_target = 0.7\nexclusion_reasons = ["Wrong population", "No control"]\n'
EXPECTED = {
    "Records identified": 80,
    "Databases": 78,
    "PubMed": 44,
    "Embase": 34,
    "Registers": 2,
    "Duplicates": 12,
    "Reports sought for retrieval": 6,
    "Reports not retrieved": 1,
    "Reports assessed for eligibility": 5,
    "Reports excluded": 2,
    "Wrong population": 1,
    "No control": 1,
    "Reports of included studies": 3,
    "Studies included in review": 2,
}


def page_of(title):
    return 10 * [*RELEVANT, *OTHERS].index(title) + 10


def pubmed(titles):
    return "".join(
        f"PMID- {page_of(title)}\nOWN - NLM\nDP  - 2020 May\nTI  - {title}.\nVI  - 4\n"
        f"PG  - {page_of(title)}-{page_of(title) + 5}\nAB  - We report on {title}.\n"
        "FAU - Doe, Jo\nTA  - J Field Stud\n\n"
        for title in titles
    )


def embase(titles):
    return "".join(
        f"TY  - JOUR\nT1  - {title}. [German]\nA1  - Doe J.\nY1  - 2020\nVL  - 4\n"
        f"SP  - {page_of(title)}\nJF  - Journal of Field Studies\nN2  - On {title}.\nER  - \n\n"
        for title in titles
    )


def screen_until_the_test_passes(review, name, wanted):
    screening = load_screening(ProjectLayout(review.repo.root))
    session = Session(screening, Assignment(reviewer=name))
    while not stopping_test(screening, name, StoppingRule(0.7)).passed:
        is_wanted = any(session.next.paper.title.startswith(f"{title}.") for title in wanted)
        session.decide(Vote(Outcome.INCLUDE if is_wanted else Outcome.EXCLUDE))
    shown = review.screen("review", "--reviewer", name, stdin="x\n").stdout
    assert "You may stop" in shown


def on_two_branches(repo, stage, work):
    start = repo.git("rev-parse", "HEAD").strip()
    for name in ("alice", "bob"):
        repo.git("checkout", "-b", f"{name}-{stage}", start)
        work(name)
        repo.commit()
    repo.git("merge", "--no-edit", f"alice-{stage}")


def diagram_counts(review):
    root = ElementTree.parse(review.output / "prisma_flow.svg").getroot()
    lines = [node.text for node in root.iter("{http://www.w3.org/2000/svg}text")]
    found = (re.fullmatch(r"(.*) \(n = (\w+)\)", line) for line in lines)
    return {match[1]: int(match[2]) for match in found if match}


@pytest.fixture
def finished(review):
    repo = review.repo
    exports = {"pubmed.nbib": pubmed(RELEVANT[:4] + OTHERS[:40]), "trials.csv": TRIALS}
    exports["embase.ris"] = embase(RELEVANT[2:] + OTHERS[30:])
    repo.write(exports | {"qualint.toml": SETTINGS})
    review.approved(*exports, "--provider", "none", "--database", "embase.ris=Embase").screen("run")
    repo.commit()

    wanted = {"alice": RELEVANT, "bob": RELEVANT[:5]}
    on_two_branches(repo, 1, lambda name: screen_until_the_test_passes(review, name, wanted[name]))
    assert review.json("report")["prisma"]["conflicts"] == 1
    review.screen("review", "--queue", "conflicts", stdin="i\n")
    repo.commit()

    keys = {"alice": "i\ng 1\ni\nr\ne 1\ne 2\n", "bob": "i\ni\ni\nr\ne 1\ni\n"}
    full_text = ("review", "--stage", "full-text")
    on_two_branches(
        repo, 2, lambda name: review.screen(*full_text, "--reviewer", name, stdin=keys[name])
    )
    review.screen(*full_text, "--queue", "conflicts", stdin="e No control\n")
    return review.json("report")


def test_from_exports_to_a_finished_diagram(review, finished):
    n = diagram_counts(review)
    assert (finished["prisma"]["status"], len(finished["agreement"])) == ("complete", 2)
    assert n.items() >= EXPECTED.items()
    assert n["Other reasons"] == n["Unread when screening stopped"] > 0
    assert n["Records screened"] == n["Records identified"] - n["Duplicates"] - n["Other reasons"]
    assert n["Records screened"] - n["Records excluded"] == n["Reports sought for retrieval"]
    assert "Two reviewers independently" in finished["methods"]
    exported = (review.output / "relevant_papers.ris").read_text("utf-8")
    assert "VL  - 4\nSP  - 10\nEP  - 15" in exported
