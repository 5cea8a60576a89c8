"""The audit page, in a real browser. Any script error, policy breach or request fails a test."""

import re

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright

from qualint.model import (
    Coverage,
    Crash,
    FairLetter,
    Location,
    Outcome,
    Row,
    Score,
    ScoreInput,
    Skipped,
    SourceCriterion,
    SourceDimension,
    SourceScore,
    Suppressed,
    TrendPoint,
)
from qualint.report import html
from qualint.report.terminal import plain
from tests.report import sample
from tests.support import Repo, program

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
    file, pages, problems = tmp_path / "audit.html", [], []

    def open_page(report, address=None, **options):
        file.write_text(html.render(report), encoding="ascii")
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        page.on(
            "request", lambda r: r.url.partition("#")[0] == file.as_uri() or problems.append(r.url)
        )
        page.goto(address or file.as_uri())
        return page

    open_page.problems = problems
    yield open_page
    for page in pages:
        page.close()
    assert problems == []


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("audit") / "library").write(sample.FILES)
    repo.write({"fees/game.py": sample.FILES["fees/game.py"].replace("late", "overdue")})
    return sample.detailed_report(repo)


def reasons(text):
    criteria = (SourceCriterion("citations", 5, 30, text), SourceCriterion(text, None, 40))
    return {
        "dimensions": (SourceDimension("authority", 0.3, 16, 12, criteria),),
        "grade_reasoning": (f"Starts low. {text}",),
        "fair": (FairLetter("findable", False, (f"No DOI. {text}",)),),
        "waiver": f"The only study. {text}",
        "possible_range": (12, 52),
    }


def with_every_section(text):
    """A report in which all that a repository can influence is this text."""
    copy = Location(text, 1, 2, note=text)
    finding = sample.finding(
        check="code.duplication",
        path=text,
        line=1,
        message=text,
        help=text,
        related=(copy,),
        flow=(copy,),
    )
    inputs = [{"a": 1}, {"a": 1}, {"a": 1, "b": 1}]
    return sample.report_of(
        finding,
        name=text,
        rows=(
            Row("code.duplication", Outcome.FAIL, text, title=text),
            *(
                Row("team.1.1", Outcome.MANUAL, text, scope, candidates=(copy,))
                for scope in (text, "blue")
            ),
        ),
        skipped=(Skipped(text, text),),
        crashes=(Crash("code", text, text),),
        notes=(text,),
        coverage=Coverage(paths=(text,), whole_repository=False, commit=text, branch=text),
        suppressed=(Suppressed(finding, text),),
        score=Score(0.9, 0.7, "good", (ScoreInput("test_pass_rate", 0.2, 0.9, text, "--junit"),)),
        sources=(
            SourceScore("unscored", text, None, None, 0, "needs-appraisal", None, 0),
            SourceScore(text, text, text, 81, 90, "approved", "high", 4, **reasons(text)),
            SourceScore("weak", text, "A weak one", 20, 60, "low", "low", 1, **reasons("Why.")),
        ),
        trend=tuple(
            TrendPoint("2026-01-02T03:04:05Z", text, 0.5, 0.6, one, "other") for one in inputs
        ),
        lines={(text, None): (text, text)},
    )


def rules_shown(page):
    return page.locator(f"{CARDS} .rule").all_inner_texts()


def test_the_verdict_and_tables_need_no_javascript(show, library):
    page = show(library, java_script_enabled=False)
    assert page.inner_text(".verdict") == "NOT READY"
    assert "FAIL" in page.locator("#checks tr", has_text="code.duplication").inner_text()
    assert "app/reminders.py" in page.inner_text("#worst-files")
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
    while page.evaluate("document.activeElement.hash") != "#findings?check=code.error-handling":
        page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement !== document.body")
    page.keyboard.press("Enter")
    expect(page.locator("#findings h2")).to_be_focused()
    assert rules_shown(page) == ["empty-catch"]
    for key in ("/", "Tab", "Enter", "Shift+Tab"):
        page.keyboard.press(key)
    page.keyboard.type("fees/BOOK")
    assert rules_shown(page) == ["repeated-logic"]


def test_duplicates_are_side_by_side_with_their_differences(show, library):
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
    assert page.locator("#sources summary .badge").all_text_contents() == [
        "low",
        "approved",
        "needs appraisal",
    ]
    assert (
        page.inner_text("#score .lead")
        == "0.90: good (70% coverage). Check verdict: NOT READY (partial run)."
    )
    assert "No score is recorded for this branch" in page.inner_text("#score")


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
    page.reload()
    assert page.evaluate(is_dark) == (scheme != "dark")
    page.emulate_media(media="print")
    assert not page.evaluate(is_dark) and not page.is_visible("#filters")


def test_ten_thousand_findings_make_a_small_document(show):
    findings = sample.many_findings(10_000)
    lines = {(finding.path, None): ("one", "two", "three") for finding in findings}
    page = show(sample.report_of(*findings, lines=lines))
    assert page.locator("*").count() < 1500
    page.click("#findings button:text('Next')")
    assert page.inner_text(STATUS) == "10,000 findings. Errors come first. Showing 21 to 40."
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
    page.click("#worst-files a")
    assert page.inner_text(STATUS).startswith("1 of 1 finding")


def test_the_policy_stops_anything_that_is_added(show, library):
    page = show(library)
    page.evaluate("document.body.setAttribute('style', 'display: none')")
    assert page.is_visible("h1")
    assert "Content Security Policy" in show.problems.pop()


def test_long_text_fits_a_phone(show):
    page = show(with_every_section("x" * 300), viewport={"width": 320, "height": 600})
    page.evaluate("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    outside = "(all) => all.filter((one) => one.getBoundingClientRect().right > 320).length"
    assert page.eval_on_selector_all(".top nav > *, .source summary > *", outside) == 0


def options(page, name):
    return page.locator(f"#{name} option").all_text_contents()[1:]


def test_the_address_holds_the_filters_and_the_page(show):
    page = show(sample.report_of(*sample.many_findings(100)))
    page.select_option("#severity", "warning")
    page.locator("#search").press_sequentially("number")
    page.click("#findings button:text('Next')")
    page.click(".top >> text=Rankings")
    page.reload()
    status = "50 of 100 findings for: severity warning, search number."
    expect(page.locator(STATUS)).to_have_text(f"{status} Showing 21 to 40.")
    expect(page.locator("#worst h2")).to_be_in_viewport()
    page.go_back()
    page.go_back()
    expect(page.locator(STATUS)).to_have_text(f"{status} Showing 1 to 20.")
    page.go_back()
    expect(page.locator("#search")).to_have_value("")
    expect(page.locator("#severity")).to_have_value("warning")


def test_a_link_to_one_finding_opens_in_another_browser(show, library):
    page = show(library)
    page.locator(CARDS, has_text="empty-catch").locator("a.place").click()
    other = show(library, address=page.url)
    assert rules_shown(other) == ["empty-catch"]
    expect(other.locator(CARDS)).to_be_in_viewport()
    other.click("#findings >> text=Back to the list")
    assert len(rules_shown(other)) == len(library.findings)


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("finding=gone", "not in this report"),
        ("rule=gone&page=9", "0 of 30"),
        ("page=99", "21 to 30"),
        ("page=%&x", "1 to 20"),
    ],
)
def test_an_outdated_address_still_works(show, query, status):
    page = show(sample.report_of(*sample.many_findings(30)))
    page.goto(f"{page.url}#findings?{query}")
    expect(page.locator(STATUS)).to_contain_text(status)


def test_filter_counts_respect_the_other_filters(show):
    page = show(sample.report_of(*sample.many_findings(30)))
    page.select_option("#folder", "part3")
    assert options(page, "severity") == ["error (3)"]
    page.select_option("#severity", "error")
    assert options(page, "folder")[:3] == ["part1 (3)", "part3 (3)", "part5 (3)"]


def test_folders_are_ranked_without_parents_that_add_nothing(show):
    paths = ("src/app/a.py", "src/app/deep/b.py", "tests/c.py")
    page = show(sample.report_of(*(sample.finding(path=path) for path in paths)))
    assert page.locator("#worst-folders a").all_inner_texts() == [
        "src/app",
        "src/app/deep",
        "tests",
    ]
    page.click("#worst-folders a")
    assert page.locator(CARDS).count() == 2


def test_the_header_names_what_was_checked_and_counts_the_rows_of_the_table(show):
    team = [Row(f"team.1.{n}", Outcome.PASS, "found") for n in range(5)]
    rows = (Row("code.syntax", Outcome.PASS, "no findings"), *team)
    coverage = Coverage(
        whole_repository=False,
        paths=("app",),
        commit="1a2b3c4d",
        branch="work",
        date="2026-01-02T03:04:05Z",
    )
    page = show(sample.report_of(verdict=Outcome.PASS, rows=rows, coverage=coverage))
    assert page.locator(".coverage dd").all_inner_texts() == [
        "only app",
        "all configured checks",
        "1a2b3c4",
        "work",
        "2026-01-02 03:04 UTC",
    ]
    assert page.inner_text(".verdict") == "READY (partial run)" and "partial" in page.title()
    assert page.locator(".figures dd").all_inner_texts() == ["0", "2", "0"]
    assert page.locator("#checks .badge.pass").count() == 2


def test_filters_see_every_copy_and_lead_to_the_comparison(show):
    copies = tuple(Location(f"copy{n}/a.py", 1, 70) for n in range(30))
    many = sample.finding(check="code.duplication", line=1, end_line=70, related=copies)
    other = replace(many, related=(Location("b.py", 1, 70),), fingerprint="f1")
    lines = {(place.path, None): ("x",) * 70 for place in (*many.places, *other.places)}
    page = show(sample.report_of(many, other, lines=lines))
    page.fill("#search", "copy27")
    assert "copy27/a.py:1" in page.inner_text(CARDS) and "and 25 more" in page.inner_text(CARDS)
    page.click("#clear")
    page.select_option("#folder", "copy29")
    page.click("text=Compare side by side")
    group = page.locator("#duplicates .card")
    expect(group).to_be_in_viewport()
    assert group.locator("select").input_value() == "copy29/a.py:1"
    assert "and 10 more lines" in group.inner_text()


def test_a_flow_and_advice_of_several_lines(show):
    found = sample.finding(flow=sample.FLOW, help="Write:\n  run(sql, [q])")
    page = show(
        sample.report_of(found, lines={("app/views.py", None): ("", "", "q = args", "find(q)")})
    )
    steps = page.locator(".flow li").all_inner_texts()
    assert [step.split()[0] for step in steps] == ["app/views.py:3", "app/views.py:4", "app/a.py:2"]
    assert "comes from the request" in steps[0] and "find(q)" in steps[1]
    assert page.inner_text(".advice") == found.help


def test_a_source_opens_to_its_reasons(show):
    source = show(with_every_section("red")).locator(".source", has_text="A weak one")
    assert "Authority" not in source.inner_text()
    source.locator("summary").click()
    for reason in (
        "Authority",
        "5 of 30: Why.",
        "12 to 52",
        "Starts low.",
        "No DOI.",
        "The only study.",
    ):
        assert reason in source.inner_text()


def test_a_manual_row_lists_its_places_with_their_source_lines(show):
    places = (Location("a.md", 2, note="Is it vague?"), Location("b.md", 1, note="Who owns it?"))
    evidence = "the decision has lapsed; a.md:2 Is it vague?; b.md:1 Who owns it?"
    row = Row("team.4.1", Outcome.MANUAL, evidence, candidates=places)
    page = show(sample.report_of(rows=(row,), lines={("a.md", None): ("", "Do it well.")}))
    first, second = page.locator(".candidates li").all_inner_texts()
    assert "Do it well." in first and second == "b.md:1 Who owns it?"
    assert page.inner_text(".review p") == "the decision has lapsed"


def test_the_r_factor_leads_with_the_last_score_of_this_branch(show):
    def point(value, branch, **inputs):
        return TrendPoint("2026-01-02T03:04:05Z", "abc", value, 0.7, inputs, branch, "good")

    trend = (point(0.7, "work", a=1), point(0.82, "work", b=1), point(0.75, "main"))
    coverage, thin = Coverage(commit="abc", branch="work"), Score(1, 0.15, None, ())
    page = show(sample.report_of(coverage=coverage, trend=trend, score=thin))
    assert page.inner_text("#score .lead") == "0.82: good (70% coverage). Check verdict: NOT READY."
    assert "too thin" not in page.inner_text("#score")
    assert "other branches: main" in page.inner_text("figcaption")
    assert [page.locator(f".chart .{kind}").count() for kind in ("own", "other", "changed")] == [
        2,
        1,
        1,
    ]


def test_print_follows_the_filter_and_starts_with_the_summary(show):
    copies = [
        sample.finding(
            check="code.duplication",
            path=f"copies/{n}.py",
            line=1,
            end_line=40,
            related=(Location("b.py", 1, 40),),
            fingerprint=f"c{n}",
        )
        for n in range(30)
    ]
    lines = {(place.path, None): ("x",) * 40 for copy in copies for place in copy.places}
    page = show(sample.report_of(*sample.many_findings(3), *copies, lines=lines))

    def printed_pages():
        return len(re.findall(rb"/Type\s*/Page\b", page.pdf()))

    assert printed_pages() > 20
    page.select_option("#check", "code.error-handling")
    assert printed_pages() == 1
    page.click("#clear")
    page.emulate_media(media="print")
    tops = [
        page.locator(f"#{name}").bounding_box()["y"] for name in ("checks", "worst", "findings")
    ]
    assert tops == sorted(tops)
