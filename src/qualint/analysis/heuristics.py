"""Guesses from names. Each can only lower or drop a finding, never make an error."""

import re
from collections.abc import Callable
from functools import cache

from qualint.analysis.branches import tests_around
from qualint.analysis.ir import Op, Trait
from qualint.analysis.summary import MODULE, Summary
from qualint.analysis.values import Frame, Ref
from qualint.parsing.patterns import regex

_HUMP = r"(?<=[a-z0-9])(?=[A-Z])"
_UI_PACKAGES = (
    *("react", "redux", "preact", "vue", "svelte", "solid-js", "lit", "jquery", "swr", "pinia"),
    *("zustand", "mobx", "@angular", "@reduxjs", "@tanstack", "$app", "@mui", "alpinejs"),
    *("obsidian", "electron", "$service-worker"),
)
_SERVER_PACKAGES = (
    *("node:", "fs", "http", "child_process", "express", "koa", "fastify", "hono", "@nestjs"),
    *("server-only", "next/server", "next/headers", "react-dom/server", "@sveltejs/kit"),
)
_PAGE_GLOBALS = frozenset({"window", "document", "navigator", "localStorage", "$", "jQuery"})
_SERVER_FUNCTIONS = ("getServerSideProps", "getStaticProps", "generateMetadata", "loader", "action")
_PAGE_FILES = regex(
    r"/(static|public|frontend|client|ui|assets|components|composables|stores)/|\.(vue|svelte)$"
)
_SCRIPTS = regex(
    r"^(?:/[^/]+)?/(?:scripts|tools|bin|examples?|docs|cypress|docker[\w-]*)/"
    r"|/(?:cli|samples?|\w+_tests?|seed\w*|\w*migrations?|migrate\w*)(?:/|\.\w+$)"
)


def _word_test(pattern: str) -> Callable[[str], bool]:
    """A test on a name, which the pattern sees in lower case with `_` between its words."""
    return cache(lambda name: bool(re.search(pattern, re.sub(_HUMP, "_", name).lower())))


sounds_like_test = _word_test(r"^_?(?:is|has|can)|match|test|with$|includes|valid|safe|allow")
sounds_specific = _word_test(r"[a-z\d]_[a-z]")  # it has several words, unlike `get` or `send`
sounds_like_validator = _word_test(r"(?<!in)(?<!re)valid|schema")
sounds_like_check = _word_test(
    r"(?<!in)valid|safe|allow|check|verif|assert|ensure|require|invariant|expect|within|inside"
    r"|sub_?path|relative_to|trusted|whitelist|guard"
)
sounds_like_sanitizer = _word_test(r"(?<!un)(?:safe|quote|esc(?:ape|_|$))|sanit|clean|slug|secure")
sounds_like_exit = _word_test(r"abort|exit|fail|raise|throw|fatal|panic|(?:^|[_.])die$")
sounds_like_reply = _word_test(
    r"^(?:res|reply|response)\.|^(?:next|cb|callback|done|re(?:ject|solve))$"
)
sounds_like_login = _word_test(r"auth|jwt|session|role|admin|throttl")
sounds_like_diagnostic = _word_test(r"(?:^|[_./])test[_-][a-z]|\w[_/-]test\b|probe|connectivity")
sounds_like_admin = _word_test(r"(?:^|_)(?:admin|superuser|staff)(?:_|$)")
sounds_like_folder_call = _word_test(r"dirs?(?:_sync)?$|glob$|^walk$")
sounds_like_own_api = _word_test(r"(?:^|[._])(?:api|backend|base)(?:_url|_base|_endpoint)*$")
sounds_like_startup = _word_test(r"^(?:start|main|run$)|boot|shutdown")
sounds_like_row_id = _word_test(r"(?:^|_)(?:id|pk|uuid)$")
sounds_like_connection = _word_test(r"(?:^|_)(?:session|db|conn|connection|cursor|client)$")
sounds_like_form = _word_test(r"(?:^|_)form(?:data|_|$)")
sounds_like_upload = _word_test(r"(?:^|_)(?:file|image|avatar|photo|pic|attachment|upload)s?$")
sounds_like_sql_text = _word_test(r"(?:sql|query|clause|condition|placeholder|where|mark|expr)s?$")
sounds_like_error_text = _word_test(r"^(?:message|stack|args|cause|msg|orig|stderr|strerror)$")
sounds_like_logging = _word_test(
    r"(?:^|[._])(?:log|logger|logging|console|sentry|winston|signale|consola)(?:[._]|$)"
    r"|^(?:print|debug|warn)$|\.(?:warning|warn|exception|critical|debug)$"
)
sounds_like_reporting = _word_test(
    r"\.exception$|print_exc|format_exc|exc_info|capture_exception|notice_error|reraise|reject"
)
# Their only way to say "malformed" or "not there" is to throw, or they only compute.
sounds_like_probe = _word_test(
    r"(?:^|[._])(?:parse|decode|json|text|verify|validate|check|l?stat|access|realpath|readlink"
    r"|readdir|read_file|unlink|rm|remove|rmdir|kill|int|float|close|exists|ping|play|write_text)"
    r"(?:_\w+)?$|^(?:json|yaml|os|datetime)\.|^(?:\?|url|zone_info|open|str|len|isinstance|getattr)$"
    r"|\.(?:join|split|strip|trim|lower|replace|append|read)$"
)
sounds_like_io = _word_test(
    r"(?:^|[._])(?:send|login|connect|save|commit|execute|create|update|delete|insert|fetch|sync|query"
    r"|requests?|post|put|write|upload|download|publish|notify|httpx|urlopen|api|service)(?:[._]|$)"
)
sounds_like_question = _word_test(r"^_*(?:is|has|can|try|safe|probe|detect|parse)_|available")
_sounds_like_debug = _word_test(
    r"debug|(?:^|_)(?:env|dev|prod)(?:_|$)|environ|getenv|develop|production|testing|verbose"
)


def is_debug_code(ref: Ref) -> bool:
    """Whether it is behind a test of where the program runs: `DEBUG`, `isDev`, `NODE_ENV`."""
    return any(map(_is_debug_setting, tests_around(ref)))


def _is_debug_setting(ref: Ref, depth: int = 4) -> bool:
    is_named = ref.op in (Op.ATTRIBUTE, Op.INDEX, Op.VARIABLE, Op.PARAMETER, Op.STRING)
    parts = ref.args[:1] if ref.op in (Op.GUARD, Op.ATTRIBUTE) else ref.args
    is_inside = depth > 0 and any(_is_debug_setting(part, depth - 1) for part in parts)
    return is_inside or (is_named and _sounds_like_debug(ref.text))


def is_script(frame: Frame) -> bool:
    """Whether a person or a build runs the file, and sees it hang or fail."""
    return _SCRIPTS.search(f"/{frame.file.path}") is not None


def is_attended(path: str) -> bool:
    """Whether its path suggests a script or a web page."""
    is_page = not path.endswith(".py") and (_PAGE_FILES.search(f"/{path}") or path.endswith("sx"))
    return bool(is_page or _SCRIPTS.search(f"/{path}"))


def is_service(frame: Frame) -> bool:
    return not (is_script(frame) or runs_in_browser(frame))


def runs_in_browser(frame: Frame) -> bool:
    """Whether the code is part of a web page, and not of a server or a command."""
    summary = frame.file.summary
    if "use client" in summary.functions[MODULE].traits:
        return True
    if is_server_file(summary) or frame.function.name.partition(".")[0] in _SERVER_FUNCTIONS:
        return False
    if markup := [each for each in summary.functions.values() if Trait.MARKUP in each.traits]:
        # Only a server can await a component.
        return not any(Trait.ASYNC in each.traits and each.parent == MODULE for each in markup)
    return bool(_PAGE_FILES.search(f"/{frame.file.path}")) or _uses_page(summary)


def _uses_page(summary: Summary) -> bool:
    has_ui = any(name.startswith(_UI_PACKAGES) for name in summary.imports)
    return has_ui or any(t.op == Op.VARIABLE and t.text in _PAGE_GLOBALS for t in summary.terms)


def is_server_file(summary: Summary) -> bool:
    on_server = any(name.startswith(_SERVER_PACKAGES) for name in summary.imports)
    return summary.is_python or on_server or "use server" in summary.functions[MODULE].traits
