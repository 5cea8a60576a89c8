"""The audit page, in a real browser. Any script error, policy breach or request fails a test."""

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright

from qualint.model import (
    Crash,
    Location,
    Outcome,
    Row,
    Score,
    ScoreInput,
    Skipped,
    SourceScore,
    TrendPoint,
)
from qualint.report import html
from qualint.report.terminal import plain
from tests.report import sample
from tests.report.tools import program
from tests.support import Repo

FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
CARDS = "#findings .card"
STATUS = "#findings .status"


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def show(browser, tmp_path):
    file, pages, trouble = tmp_path / "audit.html", [], []

    def open_page(report, **options):
        file.write_text(html.render(report), encoding="ascii")
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda r: r.url == file.as_uri() or trouble.append(r.url))
        page.goto(file.as_uri())
        return page

    open_page.trouble = trouble
    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("audit") / "library").write(sample.FILES)
    repo.write({"fees/game.py": sample.FILES["fees/game.py"].replace("late", "overdue")})
    return sample.detailed_report(repo)


def with_every_section(text):
    """A report in which all that a repository can influence is this text."""
    copy = Location(text, 1, 2, note=text)
    finding = sample.finding(
        check="code.duplication", path=text, line=1, message=text, help=text, related=(copy,)
    )
    inputs = [{"a": 1}, {"a": 1}, {"a": 1, "b": 1}]
    return sample.report_of(
        finding,
        name=text,
        rows=(
            Row("code.duplication", Outcome.FAIL, text, title=text),
            *(Row("team.1.1", Outcome.MANUAL, text, scope) for scope in (text, "blue")),
        ),
        skipped=(Skipped(text, text),),
        crashes=(Crash("code", text, text),),
        notes=(text,),
        score=Score(0.9, 0.7, "good", (ScoreInput("test_pass_rate", 0.2, 0.9, text, "--junit"),)),
        sources=(
            SourceScore("unscored", text, None, None, 0, "needs-appraisal", None, 0),
            SourceScore(text, text, text, 81, 90, "approved", "high", 4),
            SourceScore("weak", text, "A weak one", 20, 60, "low", "low", 1),
        ),
        trend=tuple(TrendPoint("2026-01-02T03:04:05Z", text, 0.5, 0.6, one) for one in inputs),
        lines={(text, None): (text, text)},
    )


def rules_shown(page):
    return page.locator(f"{CARDS} .rule").all_inner_texts()


def test_the_verdict_and_tables_need_no_javascript(show, library):
    page = show(library, java_script_enabled=False)
    assert page.inner_text(".verdict") == "NOT READY"
    assert "FAIL" in page.locator("#checks tr", has_text="code.duplication").inner_text()
    assert "app/reminders.py" in page.locator("#worst tbody tr").first.inner_text()
    assert not page.is_visible("#filters")


def test_a_clean_report_has_no_empty_sections(show):
    rows = (Row("code.syntax", Outcome.PASS, "no findings in 2 files"),)
    page = show(sample.report_of(verdict=Outcome.PASS, rows=rows))
    assert page.inner_text(".verdict") == "READY"
    assert page.locator("h2").all_inner_texts() == ["Checks"]


def test_a_finding_shows_its_source_line(show, library):
    card = show(library).locator(CARDS, has_text="empty-catch")
    assert "app/reminders.py:8" in card.inner_text()
    assert card.locator(".marked code").first.inner_text().strip() == "except Exception:"


def test_filters_narrow_combine_and_clear(show, library):
    page = show(library)
    page.select_option("#folder", "fees")
    assert rules_shown(page) == ["repeated-logic"]
    page.select_option("#folder", "app")
    page.select_option("#check", "code.input-validation")
    page.select_option("#severity", "error")
    assert rules_shown(page) == ["sql-built-from-values"]
    page.fill("#search", "no such words")
    assert page.inner_text(STATUS).startswith("0 of ")
    page.click("#clear")
    assert len(rules_shown(page)) == len(library.findings)


def test_a_folder_does_not_match_a_longer_name(show):
    paths = ("app/a.py", "app/deep/b.py", "apple/c.py")
    page = show(sample.report_of(*(sample.finding(path=path) for path in paths)))
    page.select_option("#folder", "app")
    assert page.locator(f"{CARDS} .place").all_inner_texts() == list(paths[:2])


def test_the_keyboard_alone_is_enough(show, library):
    page = show(library)
    while page.evaluate("document.activeElement.dataset.value") != "code.error-handling":
        page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement !== document.body")
    page.keyboard.press("Enter")
    expect(page.locator("#findings h2")).to_be_focused()
    assert rules_shown(page) == ["empty-catch"]
    for key in ("/", "Tab", "Enter", "Shift+Tab"):
        page.keyboard.press(key)
    page.keyboard.type("fees/BOOK")
    assert rules_shown(page) == ["repeated-logic"]


def test_duplicates_stand_side_by_side_with_their_differences(show, library):
    page = show(library)
    left, right = page.locator("#duplicates .copy").all()
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert page.locator("#duplicates .marked").count() == 0
    right.locator("select").select_option("fees/game.py:2")
    assert ["overdue" in line for line in right.locator(".marked").all_inner_texts()] == [True] * 3


def test_teams_sources_and_the_trend(show):
    page = show(with_every_section("red"))
    page.click('a[href="#team-2"]')
    assert [table.is_visible() for table in page.locator("#teams table").all()] == [False, True]
    assert page.locator("#sources tbody .badge").all_text_contents() == [
        "low",
        "approved",
        "needs appraisal",
    ]
    assert page.inner_text("#score .lead") == "0.90: good (70% coverage)."
    assert [page.locator(f".chart {kind}").count() for kind in ("circle", ".changed")] == [3, 1]


def test_thin_evidence_shows_no_r_factor(show):
    report = with_every_section("red")
    page = show(replace(report, score=replace(report.score, r_factor=0.77, band=None)))
    assert "too thin" in page.inner_text("#score") and "0.77" not in page.inner_text("body")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_system_and_can_be_switched(show, library, scheme):
    page = show(library, color_scheme=scheme)
    is_dark = "() => getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128"
    assert page.evaluate(is_dark) == (scheme == "dark")
    page.click("#theme")
    assert page.evaluate(is_dark) == (scheme != "dark")
    page.emulate_media(media="print")
    assert not page.evaluate(is_dark) and not page.is_visible("#filters")


def test_ten_thousand_findings_make_a_small_document(show):
    findings = sample.many_findings(10_000)
    lines = {(finding.path, None): ("one", "two", "three") for finding in findings}
    page = show(sample.report_of(*findings, lines=lines))
    assert page.locator("*").count() < 1500
    page.click("#findings button:text('Next')")
    assert page.inner_text(STATUS) == "10,000 findings, errors first. Showing 21 to 40."
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(CARDS).count() == 200
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.inner_text(STATUS).endswith("21 to 40.")
    page.fill("#search", "number 9998.")
    assert page.locator(f"{CARDS} .place").all_inner_texts() == ["part8/file999.py:2"]


def test_markup_in_any_field_stays_text(show):
    text = f"\"'>{sample.AWKWARD_PATH} {sample.AWKWARD_TEXT} {{{{ 7 * 7 }}}}"
    page = show(with_every_section(text))
    assert page.locator("img, i").count() == 0 and page.locator("script").count() == 2
    for selector in ("h1", f"{CARDS} .message", f"{CARDS} .marked code", "#skipped code"):
        assert page.text_content(selector) == plain(text)
    page.click('#worst a[data-filter="folder"]')
    assert page.inner_text(STATUS).startswith("1 of 1 finding")


def test_the_policy_stops_anything_that_is_added(show, library):
    page = show(library)
    page.evaluate("document.body.setAttribute('style', 'display: none')")
    assert page.is_visible("h1")
    assert "Content Security Policy" in show.trouble.pop()


def test_long_text_fits_a_phone(show):
    page = show(with_every_section("x" * 300), viewport={"width": 320, "height": 600})
    page.evaluate("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
