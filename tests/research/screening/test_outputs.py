import gzip
from xml.etree import ElementTree

from qualint.research.formats import read_records
from tests.research.screening.support import QUESTION, Says, reply, table

LONG = "keep chatbots and the speaking skills of adults"
RIS = f"TY  - JOUR\nTI  - {LONG}\nAU  - One, Author\nPY  - 2020\nDO  - 10.1000/a\nER  - \n"


def test_input_columns_pass_through_before_ours(review):
    notes, ids = ['a "b",\n  c ', "é"], ["007", "1e3"]
    review.given("drop 1", "keep 2", pdf_url=notes, id=ids, decision=["old", ""])
    review.approved().screen("run")
    rows = review.rows()
    assert list(rows[0])[:14] == [
        *("title", "abstract", "pdf_url", "id", "input_decision"),
        *("total_score", "decision", "reasoning", "domain_score", "intervention_score"),
        *("method_score", "outcomes_score", "exclusion_score", "title_bonus"),
    ]
    assert ([r["pdf_url"] for r in rows], [r["id"] for r in rows]) == (notes, ids)
    assert (rows[0]["total_score"], rows[0]["input_decision"]) == ("-19", "old")
    assert (review.output / "human_review_queue.csv").read_text("utf-8").startswith("title,")


def test_no_cell_is_a_formula(review, provider):
    formulas = ["=1+1", "+SUM(A1)", "-2+3", "@A1", " =1", "\t1"]
    provider.always = Says(reply(reasoning="=HYPERLINK(A1)"))
    review.given(*(f"keep {n}" for n in range(6)), **{"=x": formulas}).approved().screen("run")
    assert [row["'=x"] for row in review.rows()] == [f"'{cell}" for cell in formulas]
    assert review.rows()[0]["reasoning"] == "'=HYPERLINK(A1)"


def test_a_paper_without_an_abstract_is_not_sent(review, provider):
    review.given("drop 1", "drop 2", abstract=["", "[No abstract available]"]).approved()
    assert "has no abstracts" in review.screen("run").stderr
    assert (set(review.outcomes().values()), provider.seen) == ({"human-review no-abstract"}, [])


def test_exports_are_merged_counted_and_written_as_ris(review):
    second = gzip.compress(table(LONG, "drop 1", "maybe 2").encode())
    review.repo.write({"a & b.ris": RIS, "second.csv.gz": second})
    summary = review.approved("a & b.ris", "second.csv.gz").json("run")
    flow = summary["prisma"]
    assert flow["identified_by_source"] == {"a & b.ris": 1, "second.csv.gz": 3}
    counts = ("duplicates_removed", "screened", "excluded_by_automation", "sought_for_retrieval")
    assert [flow[name] for name in counts] == [1, 3, 1, 1]
    assert (flow["pending"], flow["status"], flow["studies_included"]) == (1, "incomplete", None)
    assert review.rows("duplicates")[0]["other_at"] == "second.csv.gz:2"
    ris = (review.repo.root / summary["output_files"]["relevant_ris"]).read_bytes()
    [included] = read_records("relevant.ris", ris).records
    assert (included.title, included.doi, "trial" in included.abstract) == (LONG, "10.1000/a", True)
    drawn = " ".join(ElementTree.parse(review.output / "prisma_flow.svg").getroot().itertext())
    for part in ("incomplete", "a & b.ris (n = 1)", "By automation (n = 1)", flow["prompt_hash"]):
        assert part in drawn


def test_deduplicated_csv_is_taken_as_it_is(review):
    review.given(LONG, LONG).approved()
    flow = review.json("run")["prisma"]
    assert (flow["identified"], flow["duplicates_removed"], flow["screened"]) == (None, None, 2)
    results = {"arxiv": table(LONG, LONG), "eric": "\n", "openalex": table(LONG)}
    review.repo.write({f"data/01_identification/{k}_results.csv": v for k, v in results.items()})
    flow = review.json("run")["prisma"]
    assert flow["identified_by_source"] == {"arxiv": 2, "eric": 0, "openalex": 1}
    assert flow["duplicates_removed"] == 1
    review.repo.write({"data/01_identification/eric_results.csv": "title\r\n".encode("utf-16")})
    assert review.json("run")["prisma"]["identified_by_source"]["eric"] == 0


def test_every_unreadable_export_is_named(review):
    review.repo.write({"a.csv": "name,year\nx,1\n", "b.csv": "title\n", "c.ris": RIS})
    said = review.refusal("criteria", "--question", QUESTION, "a.csv", "b.csv", "c.ris", "d.ris")
    assert [line.partition(":")[0] for line in said.splitlines()] == ["a.csv", "b.csv", "d.ris"]


def test_without_a_model_papers_are_ranked_and_all_wait(review, provider, monkeypatch):
    monkeypatch.delenv("GROQ_API_KEY")
    review.given("Rocks", "Chatbots for speaking skills", "Speaking of moss")
    assert review.approved("--provider", "none").screen("run").exit_code == 0
    assert [row["question_rank"] for row in review.rows("human_review_queue")] == ["3", "1", "2"]
    assert not provider.seen


def test_a_project_can_be_named_from_elsewhere(review, monkeypatch):
    review.repo.write({"sub/data/01_identification/export.ris": RIS})
    review.approved("--project", "sub")
    assert "Nothing has been screened" in review.refusal("report", "--project", "sub")
    review.screen("run", "--project", "sub")
    monkeypatch.chdir("sub")
    assert review.json("report")["results"]["total_screened"] == 1


def test_an_included_paper_keeps_its_name_for_appraisal(review):
    ris = review.output / "relevant_papers.ris"
    review.given("keep 2", "keep 3").approved().screen("run")
    name = read_records("a.ris", ris.read_bytes()).records[0].id
    review.given("keep 1", "keep 2", "keep 3").approved().screen("run")
    assert read_records("a.ris", ris.read_bytes()).records[1].id == name
    assessed = review.repo.run("sources", "assess", ris)
    assert (assessed.returncode, name in assessed.stdout) == (0, True)


def test_an_edited_output_is_backed_up(review, caplog):
    review.given("maybe 1", "maybe 2").approved().screen("run")
    review.screen("review", stdin="i\n")
    assert not (review.output / "replaced").exists()
    queue = review.output / "human_review_queue.csv"
    edited = queue.read_bytes().replace(b"pending", b"include")
    queue.write_bytes(edited)
    review.screen("report")
    assert [path.read_bytes() for path in (review.output / "replaced").iterdir()] == [edited]
    assert "human_review_queue.csv was edited outside" in caplog.text
    assert review.rows("human_review_queue")[0]["final_decision"] == "pending"


def test_files_that_are_not_screened_are_named(review):
    files = {"a.csv": table("keep 1"), "export": RIS, "b.xml": "<xml/>", "more/c.ris": RIS}
    review.repo.write({f"data/01_identification/{name}": text for name, text in files.items()})
    assert ": b.xml, more. If" in review.approved().screen("run").stderr
    assert review.titles("all_screened_papers") == ["keep 1", LONG]
    assert ": a.csv, b.xml, export, more. If" in review.given("keep 1").screen("run").stderr


def test_an_abstract_of_invisible_characters_or_punctuation_is_not_sent(review, provider):
    review.given("drop 1", "drop 2", "drop 3", abstract=["\u200b", "--", "(NULL)"])
    review.approved().screen("run")
    assert (set(review.outcomes().values()), provider.seen) == ({"human-review no-abstract"}, [])


def test_an_endnote_xml_export_in_the_project_folder_is_screened(review):
    record = "<record><titles><title>maybe moths</title></titles></record>"
    review.repo.write({"data/01_identification/a.xml": f"<xml><records>{record}</records></xml>"})
    review.approved().screen("run")
    assert review.titles("all_screened_papers") == ["maybe moths"]


def test_an_embase_export_is_named_even_if_it_has_medline_records(review):
    entry = "TY  - JOUR\nT1  - {0}\nUR  - https://www.embase.com/records?id={0}\nDB  - {0}\nER  -\n"
    review.repo.write({"a.ris": entry.format("Embase") + entry.format("Medline")})
    flow = review.approved("a.ris").json("run")["prisma"]
    assert flow["identified_by_source"] == {"Embase": 2}
