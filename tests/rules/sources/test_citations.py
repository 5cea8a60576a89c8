import json

import pytest

from tests.support import places, posix_only

BIB = "@book{tides, title = {Tides}}\n@book{waves, title = {Waves}}\n"


def latex(body, preamble="", end="\\bibliography{refs}"):
    """The body is on line 3."""
    opening = f"\\documentclass{{article}}{preamble}\n\\begin{{document}}"
    return f"{opening}\n{body}\n{end}\n\\end{{document}}\n"


def markdown(body, front="bibliography: refs.bib"):
    """The body is on line 4, if the front matter has one line."""
    return f"---\n{front}\n---\n{body}\n"


def findings(repo, files):
    report = repo.write({"refs.bib": BIB, **files}).check("sources")
    assert not report.crashes
    return [f"{f.severity} {f.rule} {f.path}:{f.line}" for f in report.findings]


def undefined(repo, files):
    report = repo.write({"refs.bib": BIB, **files}).check("sources")
    assert not report.crashes
    assert {(f.rule, f.severity) for f in report.findings} <= {("undefined-citation", "error")}
    return [finding.subject for finding in report.findings]


def row(repo):
    return next(one for one in repo.check("sources").rows if one.id == "sources.citations")


@pytest.mark.parametrize(
    "body",
    [
        r"\cite{tides,gone}",
        r"\Citet*[see][{p.~[4]}]{gone}",
        "\\citep{tides,% old\n  gone }",
        r"\autocites(a)(b)[1]{tides}[2]{gone} {text}",
        r"\volcite{3}[12]{gone}",
        r"\nocite{*}\nocite{gone}",
        r"50\% of \footcite{gone}",
        r"\url{http://example.org/a%20b} \textcite {gone}",
        r"\iffalse \cite{a} \ifx\a\b \fi \cite{b} \fi \cite{gone}",
        r"\newif\ifdraft \drafttrue \ifdraft \cite{gone} \fi",
        r"\newcount\mode \mode=1 \ifnum\mode=1 \sidetextcite{gone} \fi",
        r"\def\mode{2} \ifnum\mode=1 \else \cite{gone} \fi",
        r"\newif\ifdraft $a \iff b$ \cite{gone}",
        r"\newcommand{\mycite}[1]{(\citealp{#1})} \mycite{gone} \excite{other}",
        r"\let\cit\citep \cit{gone}",
        r"\newcommand{\hide}[1]{} \hide{\emph{\cite{a}}} \emph{\cite{gone}}",
        r"\verb|\cite{a}| \begin{verbatim}\cite{b}\end{verbatim} \cite{gone}",
        r"\excludecomment{old}\begin{old}\cite{a}\end{old} \cite{gone}",
        r"\citestyle{plain}\setcitestyle{round}\citetext{see} \cite{TIDES,*gone}",
    ],
)
def test_latex_citations(repo, body):
    assert undefined(repo, {"paper.tex": latex(body) + r"\cite{after}"}) == ["gone"]


@pytest.mark.parametrize(
    "body",
    [
        "[see @tides, p. 4; -@gone].",
        "As @gone: says, and @tides's *@waves*.",
        "[@{gone}] and a@example.org, \\@escaped, https://example.org/@user, <b@example.org>",
        "`@code`\n\n```{r}\nobject@slot; @x\n```\n\n    @indented\n\n@gone",
        "<!-- @a\n\n@b --> Text <!-- @c\n\n@d --> @gone",
        "$a @b$ costs $5 @gone or $6",
        "@fig-map, @Tbl-one, @sec:intro, \\@ref(fig:a), @map-one\n\n![A](a.png){#map-one} @gone",
        "(@good) An example. See (@good) and @gone.",
        "Thanks to [@user](https://example.org/user). @gone",
        "<style>\n@media print {}\n\n@import x;\n</style>\n\n@gone",
        "\\begin{tabular}{@{}l@{}}\n\n\\end{tabular}\n\n\\citep{gone}",
        "\\begin{table}\n@{}\n\n    5\\% \\textcite[4]{gone} % \\cite{old}\n\\end{table}",
        "\\begin{verbatim}\n\\cite{sample}\n\\end{verbatim}\n\n@gone",
        "| a |\n|---|\n| [@gone] |",
        "Text.[^1]\n\n[^1]: @gone",
        "Text.[^1]\n\n[^1]: One.\n\n    Two @gone.\n\n        @code",
        "Term\n:   One.\n\n    Two @gone.",
        '```{r, fig.cap = "A `tide`"}\n@code\n```\n\n@gone',
        "(a) One.\n\n    Two @gone.",
        '```{r}\n#| fig-cap: "After @gone"\n# @comment\n```\n\n```r\n#| fig-cap: "@sample"\n```',
    ],
)
def test_markdown_citations(repo, body):
    assert undefined(repo, {"paper.qmd": markdown(body)}) == ["gone"]


def test_the_message_names_the_place_and_the_nearest_key(repo):
    repo.write({"paper.md": markdown("See [@tides;\n@wavs]."), "refs.bib": BIB})
    (found,) = repo.check("sources").findings
    assert (found.line, found.column) == (5, 1)
    assert found.message == "The citation key `wavs` is not in refs.bib. Did you mean `waves`?"


def test_included_files_belong_to_the_manuscript_and_others_do_not(repo):
    preamble = r"\usepackage{mine}\newcommand{\parts}{parts}"
    body = r"\include{\parts/one}\input parts/two \subimport{parts/}{three}\input{parts/four}"
    files = {
        "thesis/main.tex": latex(body, preamble, end=""),
        "thesis/mine.sty": r"\addbibresource[label=a]{../refs.bib}",
        "thesis/parts/one.tex": r"\cite{one}\input{main}",
        "thesis/parts/two.tex": r"\cite{Tides}",
        "thesis/parts/three.tex": latex(r"\cite{three}", end=""),
        "thesis/parts/four.md": "[@four] and @fig:a",
        "thesis/parts/unused.tex": r"\cite{unused}",
    }
    assert sorted(undefined(repo, files)) == ["Tides", "four", "one", "three"]


def test_each_manuscript_has_its_own_bibliography(repo):
    files = {
        "a/paper.tex": latex(r"\cite{own,tides}\input{../shared}"),
        "a/refs.bib": "@book{own, title = {A}}",
        "b.tex": latex(r"\cite{tides}\input{shared}"),
        "shared.tex": r"\cite{gone}",
    }
    assert undefined(repo, files) == ["tides", "gone"]


@pytest.mark.parametrize(
    "files",
    [
        {"paper.tex": latex(r"\cite{own,gone}", end=r"\bibitem[A(1)]{own} A.")},
        {
            "paper.tex": latex(
                r"\cite{own,gone}",
                r"\begin{filecontents*}{\jobname.bib}@book{own,}\end{filecontents*}",
                r"\bibliography{IEEEabrv,\jobname}",
            )
        },
        {"paper.tex": latex(r"\cite{own,gone}"), "refs.bib": "@book{a, ids = {b, own}}"},
        {"paper.Rnw": latex("<<>>=\nx <- '\\cite{a}'\n@\n\\cite{gone}")},
        {
            "p.md": markdown(
                "@own", "bibliography: refs.bib\nreferences: [{id: own}]\nnocite: '@gone'"
            )
        },
        {
            "p.Rmd": markdown("@a @b @gone", "bibliography:\n- a.json\n- b.yaml"),
            "a.json": '[{"id": "a", "type": "book", "issued": {"date-parts": [[2001]]}}]',
            "b.yaml": "references:\n- id: b\n  title: B\n",
        },
        {"p.Rmd": markdown("```{r child='_c.Rmd'}\n```"), "_c.Rmd": "@gone"},
        {
            "a/p.Rmd": markdown("```{r}\n#| child: a/c.Rmd\n```", "bibliography: ../refs.bib"),
            "a/c.Rmd": "@gone",
        },
        {"p.qmd": markdown("{{< include parts/_c.md >}}"), "parts/_c.md": "@gone"},
        {
            "_quarto.yml": "project: {type: website}\nbibliography: refs.bib\n",
            "posts/_metadata.yml": "bibliography: more.bib\n",
            "posts/more.bib": "@book{own, title = {A}}",
            "posts/one.qmd": "@own @tides @gone",
            "_draft.qmd": "@draft",
            "NEWS.md": "Thanks, @user.",
        },
        {
            "_quarto.yml": "book:\n  chapters:\n  - index.qmd\n  - {part: A, chapters: [a.md]}\n"
            "bibliography: refs.bib\n",
            "index.qmd": "@tides",
            "a.md": "@gone",
            "unlisted.qmd": "@draft",
        },
        {
            "index.Rmd": markdown("", "site: bookdown::bookdown_site\nbibliography: refs.bib"),
            "01-intro.Rmd": "@gone",
            "_book/index.md": markdown("@stale"),
        },
        {"p.Rmd": markdown("@gone"), "p.md": markdown("@stale"), "README.md": "Ask @user."},
    ],
)
def test_where_keys_and_chapters_come_from(repo, files):
    assert undefined(repo, files) == ["gone"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"p.tex": latex(r"\cite{x}", end=r"\bibliography{refs,gone}")}, "error"),
        ({"p.tex": latex("", end=r"\bibliography{Refs}")}, "error"),
        ({"p.tex": latex("", end=r"\bibliography{b}"), "bib/b.bib": BIB}, "warning"),
        ({"p.tex": latex("", end=r"\IfFileExists{b.bib}{\bibliography{b}}{}")}, "warning"),
        ({"tests/p.tex": latex("", end=r"\bibliography{gone}")}, "warning"),
        ({"paper/p.qmd": markdown("", "a: 1\nb: 2\nbibliography: refs.bib")}, "error"),
    ],
)
def test_a_missing_bibliography_is_reported_once(repo, files, expected):
    assert findings(repo, files) == [f"{expected} missing-bibliography {next(iter(files))}:4"]


@pytest.mark.parametrize(
    "files",
    [
        {"p.md": markdown("@x", "bibliography: own.bib"), ".gitignore": "own.bib"},
        {"p.md": markdown("@x", "bibliography: https://example.org/a.bib")},
        {"p.md": markdown("@x", "bibliography: ../../library.bib")},
        {"p.md": markdown("@x", "bibliography: own.bib"), "Makefile": "own.bib: a\n\tb\n"},
        {"p.Rmd": markdown("@x", "bibliography: '`r path()`'")},
        {"p.Rmd": markdown("@x", "bibliography: [")},
        {"p.Rmd": markdown("@R-x\n```{r}\nwrite_bib('x', 'r.bib')\n```", "bibliography: r.bib")},
        {"p.tex": latex(r"\cite{x}", end="")},
        {"p.Rmd": "[@tides]", "more.bib": ""},
        {"p.tex": latex(r"\cite{tides}\include{generated}")},
    ],
)
def test_what_cannot_be_checked_is_manual(repo, files):
    assert (findings(repo, files), row(repo).outcome) == ([], "MANUAL")


def test_a_key_that_may_not_be_needed_or_may_be_elsewhere_is_a_warning(repo):
    files = {
        "a.tex": latex(r"\ifdraft\cite{gone}\fi"),
        "b.md": markdown("@gone", "bibliography: [refs.bib, ~/library.bib]"),
    }
    expected = ["warning undefined-citation a.tex:3", "warning undefined-citation b.md:4"]
    assert findings(repo, files) == expected


@pytest.mark.parametrize(
    "front",
    [
        "format: {pdf: {include-in-header: [preamble.tex]}}",
        "output: {pdf_document: {includes: {in_header: preamble.tex}}}",
        r"header-includes: ['\addbibresource{refs.bib}']",
    ],
)
def test_a_latex_header_can_name_the_bibliography(repo, front):
    files = {"p.qmd": markdown("@tides @gone", front), "preamble.tex": r"\addbibresource{refs.bib}"}
    assert undefined(repo, files) == ["gone"]


@posix_only
def test_a_chapter_can_be_a_link(repo):
    (repo.root / "index.qmd").symlink_to("intro.qmd")
    config = "book: {chapters: [index.qmd]}\nbibliography: refs.bib"
    assert undefined(repo, {"_quarto.yml": config, "intro.qmd": "@gone"}) == ["gone"]


CHAPTERS = {
    "text/one.md": "[@tides] and @gone",
    "text/two.md": "[see @lost], with thanks to @user",
    "text/README.md": "Cite as [@tides; @example].",
    "text/_draft.md": "[@tides; @later]",
    "notes/people.md": "Ask [@user].",
}


@pytest.mark.parametrize(
    "build",
    [
        {"Makefile": "BIB = $(DIR)/refs.bib\nall:\n\tpandoc text/*.md --bibliography=$(BIB)"},
        {"build.sh": "# was old.bib\npandoc --citeproc text/*.md"},
        {"metadata.yaml": "---\nbibliography: refs.bib\n...\n"},
    ],
)
def test_a_build_can_give_pandoc_the_bibliography(repo, build):
    assert undefined(repo, build | CHAPTERS) == ["gone", "lost"]


def test_a_notebook_that_names_no_bibliography_may_use_the_only_one(repo):
    assert undefined(repo, {"a.Rmd": "[@tides; @gone]", "b.Rmd": "[@user]"}) == ["gone"]


def test_the_hook_checks_the_chapters_of_a_pandoc_build(repo):
    build = {"Makefile": "all:\n\tpandoc --bibliography refs.bib *.md"}
    repo.write({**build, "refs.bib": BIB, "one.md": "[@tides; @waves]"}).commit()
    for change in ({"one.md": "[@tides; @gone]"}, {"refs.bib": BIB.splitlines()[0]}):
        repo.write(change).git("add", "-A")
        assert places(repo.json("check", "--staged")) == ["undefined-citation one.md:1"]
        repo.git("reset", "-q", "--hard")


def test_the_row_says_when_there_was_no_citation_to_check(repo):
    assert findings(repo, {"Makefile": "all:\n\tpandoc README.md", **CHAPTERS}) == []
    assert row(repo).evidence == "1 bibliography; no LaTeX or Markdown citations found"


def test_citing_a_malformed_entry_is_not_a_second_error(repo):
    files = {"p.tex": latex(r"\cite{a}"), "refs.bib": "@book{a, title = {A} year = 1}"}
    assert findings(repo, files) == ["error malformed-entry refs.bib:1"]


@pytest.mark.parametrize("name", ["paper.tex", "paper.md"])
def test_the_hook_blocks_a_commit_that_removes_a_cited_entry(repo, name):
    text = latex(r"\cite{tides}") if name == "paper.tex" else markdown("[@tides]")
    repo.write({name: text, "refs.bib": BIB}).commit()

    def staged():
        repo.git("add", "-A")
        return [place.split()[0] for place in places(repo.json("check", "--staged"))]

    repo.write({"refs.bib": BIB.splitlines()[0]})
    assert staged() == []
    repo.write({"refs.bib": BIB.splitlines()[1]})
    assert staged() == ["undefined-citation"]
    repo.git("rm", "-qf", "refs.bib")
    assert staged() == ["missing-bibliography"]
    repo.commit()
    repo.write({"notes.md": "Unrelated."})
    assert staged() == []


@pytest.mark.parametrize(
    ("names", "is_reported"),
    [
        ("Ana Ruiz, Ben Cole, Mia Lind", True),
        ("Ruiz, A., Cole, B.", True),
        ("A. Ruiz, B. Cole", True),
        ("Ana Ruiz, Ben Cole and Mia Lind", True),
        ("Ruiz Vega, Ana Maria and Cole, Ben", False),
        ("Cole, Jr., Ben and {Tides, Waves, and Winds, Inc.}", False),
        ("family=Ruiz, given=Ana, prefix=de, useprefix=true", False),
    ],
)
def test_authors_joined_by_commas(repo, names, is_reported):
    found = findings(repo, {"refs.bib": f"@book{{a, author = {{{names}}}}}"})
    assert found == ["warning comma-separated-authors refs.bib:1"] * is_reported


def test_a_doi_in_two_files_counts_only_if_they_are_loaded_together(repo):
    entry = "@{0}{{{1}, title = {{{1}}}, booktitle = {{B}}, doi = {{10.5555/{0}}}}}\n".format
    files = {
        "refs.bib": entry("article", "a") + entry("inbook", "one") + entry("inbook", "two"),
        "more.bib": entry("article", "b"),
    }
    assert findings(repo, files) == []
    files["p.tex"] = latex("", end=r"\bibliography{refs,more}")
    assert findings(repo, files) == ["warning duplicate-doi more.bib:1"]


def test_a_search_export_is_data_unless_a_manuscript_loads_it(repo):
    export = "@article{a, title = {A}, source = {Scopus}}\n" * 2
    files = {"data/01_identification/wos.bib": BIB * 2, "refs.bib": export}
    assert findings(repo, files) == []
    files["p.tex"] = latex(r"\cite{a}")
    assert findings(repo, files) == ["error repeated-citation-key refs.bib:2"]


@pytest.mark.parametrize("name", ["datapackage.json", "datapackage.yml"])
def test_a_data_package_is_checked(repo, name):
    package = {"name": "tides", "resources": [], "licenses": [{"name": "CC0-1.0"}]}
    repo.write({name: json.dumps(package)})
    assert (
        repo.json("sources", "fair", name)["sources"][0]["fair"]["tests"][12]["outcome"] == "PASS"
    )
    assert f"error missing-licence {name}:1" in findings(repo, {name: '{"name": "tides"}'})
