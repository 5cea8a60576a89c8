"""Citation details in every export, and the EndNote XML, EBSCO and trial registry formats."""

import pytest

from qualint.research.formats import read_records
from qualint.research.formats.ris_writer import write_ris
from qualint.research.record import Format, ProblemKind

ENDNOTE_XML = """<?xml version="1.0" encoding="UTF-8" ?><xml><records>
<record><database name="My.enl">My.enl</database><rec-number>7</rec-number>
<ref-type name="Journal Article">17</ref-type>
<contributors><authors><author><style face="normal">Doe, Jo</style></author>
<author>Roe, Al</author></authors><secondary-authors><author>Editor, An</author></secondary-authors>
</contributors>
<titles><title><style>Frogs &amp; CO</style><style face="subscript">2</style></title>
<secondary-title>Pond Notes</secondary-title></titles>
<pages>10-19</pages><volume>4</volume><number>2</number><dates><year>2020</year></dates>
<work-type>Review</work-type><abstract>One.&#xD;Two\x0b.</abstract>
<accession-num>123456</accession-num><remote-database-provider>NLM</remote-database-provider>
<electronic-resource-num>10.1000/Frog</electronic-resource-num></record>
<record><titles><title>Toads</title></titles></record>
</records></xml>"""


def records(text, name="export.txt"):
    return read_records(name, text.encode()).records


@pytest.mark.parametrize(
    "text",
    [
        "TY  - JOUR\nTI  - Frogs\nVL  - 4\nIS  - 2\nSP  - 10\nEP  - 19\nM3  - Review\nER  - \n",
        "TY  - JOUR\nTI  - Frogs\nVL  - 4\nIS  - 2\nSP  - 10-19\nEP  - 19\nPT  - Review\n"
        "M3  - Pond Life [2440]\nER  - \n",
        "PMID- 1\nTI  - Frogs\nVI  - 4\nIP  - 2\nPG  - 10-19\nPT  - Review\n",
        "PT J\nTI Frogs\nVL 4\nIS 2\nBP 10\nEP 19\nDT Review\nER\n",
        "%0 Journal Article\n%T Frogs\n%V 4\n%N 2\n%P 10-19\n%9 Review\n",
        "Title,Volume,Issue,Page start,Page end,Document Type\nFrogs,4,2,10,19,Review\n",
        ENDNOTE_XML,
    ],
)
def test_volume_issue_pages_and_types_are_read_and_survive_a_ris_export(text):
    for record in (records(text)[0], records(write_ris(records(text)))[0]):
        assert (record.volume, record.issue, record.pages) == ("4", "2", "10-19")
        assert record.publication_types == ("Review",)


@pytest.mark.parametrize("name", ["library.xml", "library.txt"])
def test_endnote_xml(name):
    first, second = records(ENDNOTE_XML, name)
    assert (first.format, first.id, first.type) == (Format.ENDNOTE_XML, "7", "journal")
    assert (first.title, first.author_names) == ("Frogs & CO2", ["Doe, Jo", "Roe, Al"])
    assert (first.venue, first.year, first.abstract) == ("Pond Notes", 2020, "One. Two .")
    assert (first.doi, first.pmid, first.database) == ("10.1000/frog", "123456", None)
    assert (second.title, second.year, second.line) == ("Toads", None, 13)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (ENDNOTE_XML[:-40], ProblemKind.SYNTAX),
        ("<!DOCTYPE xml><xml><records/></xml>", ProblemKind.SYNTAX),
        ("<xml><records>" + "<a>" * 300, ProblemKind.SYNTAX),
        ("<xml><records></records></xml>", ProblemKind.NO_RECORDS),
    ],
)
def test_broken_endnote_xml_is_a_problem(text, kind):
    reading = read_records("library.xml", text.encode())
    assert (reading.records, [problem.kind for problem in reading.problems]) == ((), [kind])


def test_source_is_the_journal_only_in_an_ebsco_export():
    [ebsco] = records("title,longDBName,source,contributors\nFrogs,ERIC,Pond Notes,Doe J ; Roe A\n")
    assert (ebsco.venue, ebsco.database, len(ebsco.authors)) == ("Pond Notes", "ERIC", 2)
    [other] = records("title,source\nFrogs,ERIC\n")
    assert (other.venue, other.database) == (None, "ERIC")


def test_a_trial_registry_export():
    [trial] = records("NCT Number,Study Title,Brief Summary\nNCT01234567,Frogs,They jump.\n")
    assert (trial.id, trial.abstract) == ("NCT01234567", "They jump.")
    assert (trial.database, trial.trial_numbers) == ("ClinicalTrials.gov", ("NCT01234567",))
    assert records(write_ris([trial]))[0].trial_numbers == ("NCT01234567",)


def test_pubmed_lists_trial_numbers_among_other_secondary_ids():
    text = "PMID- 1\nTI  - Frogs\nSI  - GENBANK/AF1\nSI  - ClinicalTrials.gov/NCT01234567\n"
    assert records(text)[0].trial_numbers == ("NCT01234567",)


@pytest.mark.parametrize("date", ["20210301", "20210301.0", "20 210 301", "2.0210301E+07"])
def test_an_ebsco_date_that_a_spreadsheet_took_for_a_number(date):
    assert records(f"title,publicationDate\nFrogs,{date}\n")[0].year == 2021
