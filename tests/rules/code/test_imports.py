"""`code.imports`, through the real engine."""

import json

import pytest
from msgspec.structs import replace

from qualint.engine.check import check
from qualint.engine.project import open_project
from qualint.engine.request import Request
from tests.support import places

PROJECT = {"pyproject.toml": '[project]\nname = "shop"\ndependencies = ["httpx"]\n'}
PACKAGE = {"shop/__init__.py": "", "shop/cart.py": "def total():\n    return 1\n"}
ALIASED = {
    "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./*"]}}}',
    "client/src/a.ts": 'import "@/lib/b";',
    "client/src/lib/b.ts": "",
}
PARTLY_PARSED = "let = = 1;\n"
NODE = {"package.json": '{"dependencies": {"express": "4"}}'}


def found(repo, files):
    report = repo.write(files).check("code.imports")
    assert not report.crashes
    return places(report)


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ("import shop.basket", "missing-module"),
        ("from shop.cart.items import x", "missing-module"),
        ("def f(): from shop.basket import x", "missing-module"),
        ("from shop import basket", "missing-export"),
        ("from shop.cart import subtotal", "missing-export"),
        ("from shop import cart; cart.subtotal()", "missing-export"),
        ("import shop.cart as c; c.subtotal", "missing-export"),
        ("import tenacity.retry", "undeclared-package"),
        ("if __name__ == '__main__': import tenacity", "undeclared-package"),
        ("from shop import cart; cart.total(); cart.__file__", None),
        ("import shop; shop.cart.total()", None),
        ("from shop.cart import total; total.cache_clear()", None),
        ("from shop import cart\ndef f(cart): cart.items", None),
        ("from shop import cart; cart.rate = 1; print(cart.rate)", None),
        ("from shop import cart; hasattr(cart, 'rate') and cart.rate", None),
        ("try: import shop.basket\nexcept (OSError, ImportError): import ujson", None),
        ("import contextlib\nwith contextlib.suppress(ImportError): import ujson", None),
        ("import sys\nif sys.version_info < (3, 11): import tomli", None),
        ("import httpx\nif httpx.__version__ < '1': from shop.cart import old_total", None),
        ("import pytest; pytest.importorskip('numpy'); import numpy", None),
        ("import sys; sys.path.insert(0, 'x'); import shop.basket, helpers", None),
        ("import httpx, os.path, annotationlib, imp", None),
        ('# /// script\n# dependencies = ["rich"]\n# ///\nimport rich', None),
    ],
)
def test_python_importer(repo, code, rule):
    files = {**PROJECT, **PACKAGE, "app.py": code, "requirements-dev.txt": "pytest"}
    assert found(repo, files) == ([f"{rule} app.py:1"] if rule else [])


@pytest.mark.parametrize(
    ("module", "is_defined"),
    [
        ("if True:\n    a, (x, *b) = 1, (2, 3)", True),
        ("for x in []: pass", True),
        ("import os as x", True),
        ("def f():\n    global x\n    x = 1", True),
        ("def __getattr__(name): return 1", True),
        ("globals().update(x=1)", True),
        ("from os import *", True),
        ("from other import *", True),
        ("type x = int", True),
        ("from cycle import *", False),
        ("def f():\n    x = 1", False),
        ("class A:\n    x = 1", False),
        ("__all__ = ['x']", False),
    ],
)
def test_python_names(repo, module, is_defined):
    files = {"lib.py": module, "other.py": "x = 1", "cycle.py": "from lib import *"}
    expected = [] if is_defined else ["missing-export app.py:1"]
    assert found(repo, {**files, "app.py": "from lib import x"}) == expected


def test_setting_attributes_of_a_variable_says_nothing_about_a_module(repo):
    files = {
        "a.py": "def f(cart, key):\n    setattr(cart, key, 1)",
        "b.py": "from shop.cart import x",
    }
    assert found(repo, {**PACKAGE, **files}) == ["missing-export b.py:1"]


def test_a_package_that_takes_a_name_from_its_parent(repo):
    files = {"shop/__init__.py": "rate = 1", "shop/tax/__init__.py": "from .. import rate"}
    assert found(repo, {**files, "app.py": "from shop.tax import rate"}) == []


def test_a_package_that_imports_its_own_missing_submodule(repo):
    files = {**PACKAGE, "shop/__init__.py": "from . import cart, basket"}
    assert found(repo, files) == ["missing-export shop/__init__.py:1"]


@pytest.mark.parametrize(
    "extra",
    [
        {".gitignore": "fast.py"},
        {"shop/fast.pyi": ""},
        {"shop/fast.cpython-311-x86_64-linux-gnu.so": ""},
        {"src/lib.rs": "", "pyproject.toml": '[tool.maturin]\nmodule-name = "shop.fast"'},
        {"shop/__init__.py": "import sys\nsys.modules['shop.fast'] = sys"},
    ],
)
def test_python_modules_that_a_build_or_the_package_creates(repo, extra):
    files = {**PACKAGE, "app.py": "from shop.fast import x\nfrom shop import fast"}
    assert len(found(repo, files)) == 2
    assert found(repo, extra) == []


def test_undeclared_needs_a_manifest_and_reads_lock_files(repo):
    assert found(repo, {"app.py": "import anyio", "pyproject.toml": "[tool.ruff]"}) == []
    assert found(repo, PROJECT) == ["undeclared-package app.py:1"]
    assert found(repo, {"uv.lock": '[[package]]\nname = "anyio"\n'}) == []


def test_a_projects_own_extra_is_no_package(repo):
    manifest = '[project]\nname = "shop"\n[project.optional-dependencies]\ndev = ["shop[tests]"]'
    files = {"pyproject.toml": manifest, "tests/__init__.py": "", "tests/base.py": ""}
    files["tests/test_a.py"] = "from tests.base import User"
    assert found(repo, files) == ["missing-export tests/test_a.py:1"]


def test_a_committed_build_folder_hides_nothing(repo):
    files = {**PACKAGE, "build/lib/shop/__init__.py": "", "build/lib/shop/tax.py": ""}
    assert found(repo, {**files, "app.py": "import shop.tax"}) == ["missing-module app.py:1"]


def test_a_broken_manifest_is_a_visible_skip(repo):
    report = repo.write({"app.js": 'require("dayjs");', "package.json": "{"}).check("code.imports")
    assert not report.findings
    assert [skipped.path for skipped in report.skipped] == ["package.json"]


def test_notebook(repo):
    cells = [{"cell_type": "code", "source": s} for s in ("import rich", "\nimport shop.basket")]
    notebook = json.dumps({"nbformat": 4, "metadata": {}, "cells": cells})
    report = repo.write({**PROJECT, **PACKAGE, "a.ipynb": notebook}).check("code.imports")
    assert [(f.rule, f.cell, f.line) for f in report.findings] == [("missing-module", 2, 2)]


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ('import "./gone.css";', "missing-module"),
        ('import a from "./Lib";', "missing-module"),
        ('export * from "./gone";', "missing-module"),
        ('const a = require("./gone");', "missing-module"),
        ('const a = require("./gone.json");', "missing-module"),
        ('const { version } = require("../package.json");', None),
        ('const a = () => import("./gone");', "missing-module"),
        ('import(/* webpackChunkName: "a" */ "./gone");', "missing-module"),
        ('require("./gone" + name); require(name);', None),
        ('import a from "./lib";', "missing-export"),
        ('import type { B } from "./lib";', "missing-export"),
        ('export { b as a } from "./lib";', "missing-export"),
        ('import * as lib from "./lib"; lib.b();', "missing-export"),
        ('const { b } = await import("./lib");', "missing-export"),
        ('import dayjs from "dayjs/esm";', "undeclared-package"),
        ('import * as lib from "./lib"; lib.a(); lib.b?.(); if (lib.c) lib.c();', None),
        ('import * as lib from "./lib"; const f = (lib) => lib.b();', None),
        ('const { b = 1 } = require("./lib");', None),
        ('try { require("./gone"); } catch { other(); }', None),
        ('if (typeof exports == "object") f(require("./gone")); else f(a);', None),
        ('import("./gone").catch(other);', None),
        ('const a = window.a || require("./gone");', None),
        ('// @ts-expect-error\nimport a from "./gone";', None),
        ('import text from "./lib?raw";', None),
        ('import a from "./dist/lib"; import b from "./api.gen";', None),
        ('import a from "virtual:x"; import b from "~icons/a"; import c from "@/x";', None),
        ('import e from "express"; import t from "node:test"; import fs from "fs";', None),
    ],
)
def test_javascript_importer(repo, code, rule):
    files = {**NODE, "lib.ts": "export const a = 1;", "app.ts": code}
    assert found(repo, files) == ([f"{rule} app.ts:1"] if rule else [])


@pytest.mark.parametrize(
    ("module", "is_exported"),
    [
        ("export const { a: [x] } = f();", True),
        ("export declare const x: number;", True),
        ("export declare async function x(): void;", True),
        ("export interface x {}", True),
        ("/** @typedef {{\n * a: string\n * }} x */\nexport {};", True),
        ("/** @callback x */\nexport {};", True),
        ("/** @typedef {object} y\n * @property {string} x */\nexport {};", False),
        ("export type x<T> = T;", True),
        ("export const enum x {}", True),
        ("export namespace x.y {}", True),
        ("const a = 1; export { a as x };", True),
        ('export * as x from "./other";', True),
        ('export * from "./other";', True),
        ('export * from "express";', True),
        ("export = f();", True),
        ("module.exports = { x() {} };", True),
        ("module.exports = { ...f() };", True),
        ("module.exports = new A();", True),
        ("Object.assign(exports, f());", True),
        ("exports.x = 1;", True),
        ("exports.y = 1;", False),
        (f"{PARTLY_PARSED}export const x = 1;", True),
        (f"{PARTLY_PARSED}export * from 'express';", True),
        (f"{PARTLY_PARSED}export const y = 1;", False),
        ("module.exports = { y: x };", False),
        ("export default function x() {}", False),
        ('export * from "./lib"; const x = 1;', False),
    ],
)
def test_javascript_exports(repo, module, is_exported):
    files = {"lib.ts": module, "other.ts": "export const x = 1;"}
    expected = [] if is_exported else ["missing-export app.ts:1"]
    report = repo.write({**files, "app.ts": 'import { x } from "./lib";'}).check("code.imports")
    assert places(report, "missing-export") == expected


@pytest.mark.parametrize(
    "extra",
    [
        {"package-lock.json": '{"packages": {"node_modules/widgets": {}}}'},
        {"pnpm-lock.yaml": "packages:\n  widgets@1.0.0:\n"},
        {"yarn.lock": 'widgets@^1:\n  version "1"\n'},
        {"vite.config.js": "export default { resolve: { alias: { widgets: '/w' } } };"},
        {"types/env.d.ts": 'declare module "widgets/*";'},
    ],
)
def test_javascript_packages_that_are_locked_or_aliased(repo, extra):
    assert found(repo, {**NODE, "a.js": 'import "widgets/a";'}) == ["undeclared-package a.js:1"]
    assert found(repo, extra) == []


def test_default_exports_in_plain_javascript(repo):
    files = {
        "a.js": "export default 1;",
        "b.js": 'export { default as A, default } from "./a"; const c = 1; export { c as d };',
        "c.js": 'import { default as B, A, d } from "./b";\nimport { c } from "./b";',
    }
    assert found(repo, files) == ["missing-export c.js:2"]


def test_a_mock_decides_what_a_module_exports(repo):
    test = 'vi.mock("./a", () => ({ b: 1 }));\nimport { b } from "./a";\nimport { c } from "./c";'
    files = {"a.js": "export {};", "c.js": "export {};", "a.test.js": test}
    assert found(repo, files) == ["missing-export a.test.js:3"]


def test_a_file_named_like_a_declared_package_under_base_url(repo):
    files = {"tsconfig.json": '{"compilerOptions": {"baseUrl": "."}}', **NODE}
    assert found(repo, {**files, "express.js": 'import { Router } from "express";'}) == []


BROKEN, SPEC = 'import "./gone";\n', 'it("adds", () => expect(add()).toBe(1));\n'


@pytest.mark.parametrize(
    ("path", "extra", "runs"),
    [
        ("src/files/a.js", {}, True),
        ("app/templates/new/page.tsx", {}, True),
        ("test/any-name/a.js", {}, False),
        ("test-errors/a.js", {}, False),
        ("test/any-name/a.test.js", {}, True),
        ("test/setup.js", {}, True),
        ("test/unit/a.js", {"test/unit/a.js": BROKEN + SPEC}, True),
        ("test/x/a.js", {"test/x/a.js": BROKEN + 'test.equals("a", b);'}, False),
        ("test/x/a.js", {"test/x/b.js": 'import "./a";'}, False),
        (
            "test/x/a.js",
            {"test/x/b.js": 'import "./a";', "c.test.js": 'import "./test/x/b";'},
            True,
        ),
        (
            "test/x/a.js",
            {"a.test.js": 'await expect(import("./test/x/a")).rejects.toThrow();'},
            False,
        ),
        ("test/x/a.js", {"a.test.js": 'assert.throws(() => {\nrequire("./test/x/a");\n});'}, False),
        ("test/fixtures/a.test.js", {}, False),
        ("test/x/a.test.js", {"test/x/package.json": "{}"}, False),
        ("test/e2e/a.test.js", {"test/e2e/package.json": "{}"}, True),
        ("cli/template-react/a.js", {"cli/template-react/package.json": "{}"}, False),
        ("src/templates/a.js", {"src/main.js": 'import "./templates/a";'}, True),
        ("examples/a.js", {}, False),
        ("examples/a.js", {"examples/a.js": BROKEN + 'import "../lib";', "lib.js": ""}, True),
        ("examples/shop/a.js", {"examples/shop/package.json": "{}"}, True),
    ],
)
def test_test_input_and_templates_count_only_if_they_run(repo, path, extra, runs):
    assert found(repo, {path: BROKEN, **extra}) == [f"missing-module {path}:1"] * runs


@pytest.mark.parametrize(
    ("test", "code"),
    [
        ("tests/test_a.py", "from .support import outer"),
        ("tests/a.spec.js", 'import "./support/outer";'),
    ],
)
def test_the_hook_sees_a_broken_helper_that_a_test_starts_to_import(repo, test, code):
    helpers = {"outer.py": "from . import inner", "inner.py": "from .gone import x"}
    helpers |= {"outer.js": 'import "./inner";', "inner.js": BROKEN}
    repo.write({f"tests/support/{name}": text for name, text in helpers.items()}).commit()
    assert run(repo) == []
    repo.write({test: code}).git("add", "-A")
    assert (
        run(repo, staged=True) == run(repo) == [f"missing-module tests/support/inner{test[-3:]}:1"]
    )


@pytest.mark.parametrize(
    "files",
    [
        {"a.js": 'import "./<%= name %>.js";\nimport all from "./*.json";'},
        {"a.ts": 'import B from "./B.svelte";', "B.svelte": "", "B.svelte.ts": "export {};"},
        {
            "a.ts": 'import type { Options } from "./b";',
            "b.ts": "export {};",
            "c.ts": 'declare module "./b" { interface Options {} }',
        },
        {
            "package.json": '{"name": "shop"}',
            "api/package.json": '{"dependencies": {"shop": "^2"}}',
            "api/a.js": 'import "shop/types";',
        },
        {
            "shop/__init__.py": "",
            "shop/plugins/vault/__init__.py": "",
            "shop/plugins/vault/hook.py": "import vault\nfrom vault.client import C\nvault.login()",
        },
        {
            "requirements.txt": "alembic",
            "alembic/__init__.py": "",
            "alembic/env.py": "from alembic.script import ScriptDirectory",
        },
        {
            "package.json": '{"name": "shop", "main": "src/a.js"}',
            "src/a.js": "export {};",
            "src/cli.js": 'import "shop";',
            "src/test/project/package.json": '{"name": "shop"}',
        },
        {"scripts/vault.py": "from vault.client import Client"},
        {
            "tsconfig.json": '{"compilerOptions": {"paths": {"@*": ["*"]}}}',
            "a.ts": 'import "@a/b";',
        },
        {**ALIASED, "vite.config.ts": 'alias: { "@": resolve(root, "client", "src") }'},
        {**ALIASED, "jest.config.js": 'x = { "^@/lib/(.*)$":\n"<rootDir>/client/src/lib/$1" }'},
        {**ALIASED, "vite.config.ts": 'x = [{ find: "@/lib/b", replacement: stub }]'},
        {**ALIASED, "jest.config.js": 'x = { "^@/(.*)$": "<rootDir>/client/src/$1" }'},
        {
            "package.json": '{"dependencies": {"@docusaurus/core": "3"}}',
            "tsconfig.json": '{"compilerOptions": {"paths": {"@theme/*": ["./theme/*"]}}}',
            "theme/Foot.ts": 'import "@theme/Layout"; import type { Props } from "@theme/Foot";',
        },
        {
            "package.json": '{"exports": {"require": "./build/a.js", "import": "./a.mjs"}}',
            "a.mjs": "export const a = 1;",
            "cli/b.js": 'const { b } = require("..");',
        },
        {
            "a.cjs": 'const { b } = require("./cli");',
            "cli": "exports.b = 1",
            "cli.mjs": "export {};",
        },
        {"package.json": '{"name": "shop"}', "shop/a.js": "", "b.js": 'require("shop/a");'},
        {
            "package.json": '{"name": "shop"}',
            "sdk/package.json": '{"name": "shop", "main": "dist/index.js"}',
            "web/package.json": '{"dependencies": {"shop": "workspace:*"}}',
            "web/a.js": 'import "shop";',
        },
        {
            "package.json": '{"name": "smtp", "dependencies": {"smtp": "^3"}}',
            "src/a.js": 'import { Server } from "smtp";',
        },
        {"tsconfig.json": '{"compilerOptions": {"baseUrl": "."}}', "a.ts": 'import "/logo.svg";'},
        {
            "tsconfig.json": '{"compilerOptions": {"baseUrl": ".", "paths": {"posts": [".g/a"]}}}',
            "posts.ts": "export default {};",
            "src/a.ts": 'import { all } from "posts";',
        },
    ],
)
def test_imports_that_only_look_broken(repo, files):
    assert found(repo, files) == []


def test_ignoring_compiled_files_does_not_hide_missing_typescript(repo):
    files = {".gitignore": "*.js\nout/\n", "a.ts": 'import "./gone";\nimport "./out/a";'}
    assert found(repo, files) == ["missing-module a.ts:1"]


def test_ignoring_compiled_files_does_not_hide_an_import_with_their_extension(repo):
    files = {".gitignore": "*.js\n", "a.ts": 'import "./gone.js";'}
    assert found(repo, files) == ["missing-module a.ts:1"]


def test_the_help_suggests_a_similar_name(repo):
    report = repo.write({**PACKAGE, "a.py": "from shop.cart import totals"}).check("code.imports")
    assert report.findings[0].help.startswith("Did you mean `total`?")


MONOREPO = {
    **PROJECT,
    "shop/__init__.py": "from .cart import *\n",
    "shop/cart.py": "total = 1\n",
    "shop/tax/__init__.py": "rate = 1\n",
    "shop/tax/rules.py": "from . import rate\nfrom .. import cart\nprint(cart.total)\n",
    "tests/test_shop.py": "from shop import total\nimport shop.tax.rules\nimport httpx\n",
    "package.json": '{"workspaces": ["ui", "web"], "dependencies": {"react": "18"}}',
    "web/package.json": '{"dependencies": {"@x/kit": "workspace:*"}}',
    "ui/package.json": '{"name": "@x/kit", "main": "src/main.ts"}',
    "ui/src/main.ts": 'export * from "./parts";\n',
    "ui/src/parts/index.ts": 'export * from "./button.js";\nimport "./a.css";\n',
    "ui/src/parts/a.css": "",
    "ui/src/parts/button.ts": "export const Button = 1;\n",
    "ui/src/parts/menu.ts": 'import { Button } from ".";\n',
    "web/tsconfig.json": '{"compilerOptions": {"paths": {"@db": ["./store.ts"]}}}',
    "web/store.ts": "export const db = 1;\n",
    "web/page.ts": 'import { Button } from "@x/kit";\nimport { db } from "@db";\nimport "react";\n',
    "web/near.ts": 'import { Button } from "../ui";\n',
}
EMPTY = {".json": "{}", ".toml": '[project]\nname = "shop"\n'}


@pytest.mark.parametrize("path", MONOREPO)
def test_the_hook_reports_what_a_full_run_does(repo, path):
    fillers = {f"web/f{number}.ts": f"// {number}" for number in range(25)}
    repo.write({**MONOREPO, **fillers}).commit()
    assert run(repo) == []
    repo.write({path: EMPTY.get(path[path.rfind(".") :], "")}).git("add", path)
    assert run(repo, staged=True) == run(repo)
    repo.git("rm", "-qf", path)
    assert run(repo, staged=True) == run(repo)


def run(repo, **request):
    project = open_project(near=repo.root)
    project = replace(project, settings=replace(project.settings, select=("code.imports",)))
    return places(check(project, Request(jobs=1, **request)))


def test_deleting_or_renaming_a_module_is_blocked_by_its_importers(repo):
    files = {
        "helpers.py": "x = 1\n",
        "a.py": "import helpers",
        "b.js": 'import "./c";',
        "c.js": "1",
    }
    repo.write(files).commit()
    repo.git("rm", "-q", "helpers.py")
    repo.git("mv", "c.js", "d.js")
    report = repo.json("check", "--staged", "--select", "code.imports")
    assert places(report) == ["missing-module a.py:1", "missing-module b.js:1"]
    assert "renamed to `d.js`" in report["findings"][1]["help"]


def test_a_conftest_changes_the_path_only_for_tests(repo):
    files = dict.fromkeys(("shop/api.py", "tests/test_a.py"), "import shop.basket")
    files["conftest.py"] = "import sys; sys.path.insert(0, 'x')"
    assert found(repo, {**PACKAGE, **files}) == ["missing-module shop/api.py:1"]


def test_a_deleted_module_is_missing_whatever_the_path(repo):
    repo.write({**PACKAGE, "run.py": "import sys; sys.path.append('.'); import shop.cart"}).commit()
    repo.git("rm", "-q", "shop/cart.py")
    assert run(repo, staged=True) == ["missing-module run.py:1"]


@pytest.mark.parametrize(
    "text", ["# sys.path and __path__ = x", "'globals(), sys.modules[a]'", "find(__path__)"]
)
def test_mentioning_import_machinery_hides_nothing(repo, text):
    files = {"shop/__init__.py": f"import shop.basket; from shop import tax\n{text}"}
    assert len(found(repo, {**PACKAGE, **files})) == 2


@pytest.mark.parametrize(
    ("path", "code", "is_reported"),
    [
        (
            "a.py",
            "def f():\n try: from . import gone; import ujson; %s\n except Exception: g()",
            True,
        ),
        (
            "a.py",
            "def f():\n try: from . import gone; %s\n except (ImportError, Exception): g()",
            False,
        ),
        (
            "a.js",
            "function f() { try { require('./gone'); require('uws'); %s } catch { g(); } }",
            True,
        ),
    ],
)
def test_a_long_try_that_catches_everything_makes_no_module_optional(repo, path, code, is_reported):
    files = {**PROJECT, **NODE, "shop/__init__.py": ""}
    assert found(repo, {**files, f"shop/{path}": code % "g()"}) == []
    assert len(found(repo, {f"shop/{path}": code % "g(); g(); g(); g()"})) == is_reported


def test_a_python_script_with_no_suffix(repo):
    files = {**PACKAGE, "sync": "#!/usr/bin/env python3\nfrom shop.cart import total, tax\n"}
    assert found(repo, files) == ["missing-export sync:2"]


def test_the_compilers_output_folder_is_generated(repo):
    files = {"tools/run.mjs": 'import "../compiled/a.js";\nimport "../lib/a.js";'}
    files["tsconfig.tools.json"] = '{"compilerOptions": {"outDir": "./compiled"}}'
    findings = repo.write(files).check("code.imports").findings
    assert [each.severity for each in findings] == ["warning", "error"]


@pytest.mark.parametrize(
    "code",
    [
        "import shop.tax.rules; import shop.tax.rules as r; r.rate",
        "from shop.tax.rules import rate",
        "from .tax import rules; rules.rate",
        "from shop import tax; tax.rules; from .tax.rules import rate",
        "from ..shop.tax.rules import rate",
    ],
)
def test_the_hook_finds_each_spelling_of_an_import(repo, code):
    files = {"shop/tax/__init__.py": "", "shop/tax/rules.py": "rate = 1", "shop/api.py": code}
    repo.write({**PACKAGE, **files}).commit()
    repo.write({"shop/tax/rules.py": "vat = 1"}).git("add", "-A")
    assert run(repo, staged=True) == ["missing-export shop/api.py:1"]


@pytest.mark.parametrize("name", ["pkg", "build"])
def test_a_python_package_may_have_the_name_of_an_output_folder(repo, name):
    files = {f"{name}/__init__.py": "", f"{name}/a.py": ""}
    files["app.py"] = f"from {name}.gone import x\nfrom {name}.a import x\n"
    assert found(repo, files) == ["missing-module app.py:1", "missing-export app.py:2"]


def test_a_missing_lib_folder_beside_src_is_build_output(repo):
    files = {"client.js": 'require("./lib/client");', "src/a.js": 'import "./lib/client";'}
    assert found(repo, files) == ["missing-module src/a.js:1"]


def test_a_pkg_folder_is_build_output_only_if_it_is_not_committed(repo):
    code = 'import "./pkg/gone";\nimport "./engine/pkg/engine";\n'
    assert found(repo, {"pkg/a.js": "", "app.js": code}) == ["missing-module app.js:1"]


MANY = 'import "./a";\nimport "./b";\nimport "./c";\n'
BOOT = {"tools/boot.js": 'require("./web/server");'}
OVERLAY = {"ui/overlay/main.js": MANY}
MOSTLY = {**OVERLAY, "ui/overlay/a.js": "", "ui/overlay/b.js": ""}
PLUGIN = {"plugins/relay.js": 'require("./queue");', "queue.js": ""}


def severities(report):
    assert {each.rule for each in report.findings} == {"missing-module"}
    return {each.severity for each in report.findings}


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        (BOOT, "warning"),
        ({**BOOT, "app.js": 'import "./tools/boot";'}, "error"),
        ({**BOOT, "package.json": '{"main": "tools/boot.js"}'}, "error"),
        (PLUGIN, "warning"),
        ({**PLUGIN, "plugins/relay.js": 'require("./queue"); require("../queue");'}, "warning"),
        ({"src/index.js": MANY}, "error"),
        ({"web/src/index.js": MANY}, "warning"),
        ({"web/src/index.js": MANY, "web/package.json": "{}"}, "error"),
        (OVERLAY, "warning"),
        ({"ui/overlay/main.test.js": MANY}, "error"),
        (MOSTLY, "error"),
        ({**MOSTLY, "tsconfig.json": '{"exclude": ["dist"]}'}, "error"),
        ({**MOSTLY, "tsconfig.json": '{"exclude": ["./ui/over*/**"]}'}, "warning"),
        (ALIASED, "warning"),
        ({"deploy/web.py": "from .base import A"}, "warning"),
        ({"deploy/web.py": "from .base import A", "deploy/__init__.py": ""}, "error"),
        ({**PACKAGE, "tools/seed.py": "import shop.basket"}, "error"),
        ({"src/a.js": 'require("./lib2/b");', "Dockerfile": "COPY lib2 /app/lib2"}, "warning"),
        ({"examples/a.js": 'import "../lib";\nimport "./a.css";', "lib.js": ""}, "warning"),
        ({"src/app.js": 'require("./deployments/latest.json");'}, "warning"),
        ({"app.js": 'require("./conf.json");', "Conf.json": "{}"}, "error"),
    ],
)
def test_an_old_import_needs_evidence_that_the_file_runs_where_it_is(repo, files, severity):
    repo.write(files).commit()
    assert severities(repo.check("code.imports")) == {severity}


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"tools/new.js": MANY}, "error"),
        ({"tools/new.py": "from .base import A"}, "error"),
        ({"tools/old.js": 'import "./help";'}, "error"),
        ({"plugins/new.js": 'require("./queue");'}, "warning"),
    ],
)
def test_a_new_import_is_an_error_unless_its_folder_has_old_broken_ones(repo, files, severity):
    repo.write({**PLUGIN, "tools/old.js": 'import "./helpers";', "tools/helpers.js": ""}).commit()
    repo.write(files).git("add", "-A")
    report = repo.json("check", "--staged", "--select", "code.imports")
    assert {each["severity"] for each in report["findings"]} == {severity}


def test_a_neighbours_generated_import_excuses_no_invented_module(repo):
    repo.write({"lib/db.js": 'import "./generated/client";', "app.js": 'import "./lib/db";'})
    repo.commit()
    assert severities(repo.write({"lib/new.js": MANY}).check("code.imports")) == {"error"}


def test_a_commit_changes_what_is_new_though_no_file_changes(repo):
    assert severities(repo.write(BOOT).check("code.imports")) == {"error"}
    repo.commit()
    assert severities(repo.check("code.imports")) == {"warning"}


def test_the_hook_sees_a_broken_file_that_the_program_starts_to_import(repo):
    repo.write(BOOT).commit()
    repo.write({"app.js": 'import "./tools/boot";'}).git("add", "-A")
    assert run(repo, staged=True) == ["missing-module tools/boot.js:1"]


def test_a_target_that_the_commit_removes_is_always_an_error(repo):
    repo.write({**BOOT, "tools/web/server.js": "", "a.js": 'require("./env.json");'}).write(
        {"env.json": "1"}
    )
    repo.commit()
    repo.git("rm", "-q", "tools/web/server.js", "env.json")
    report = repo.json("check", "--staged", "--select", "code.imports")
    assert [each["severity"] for each in report["findings"]] == ["error", "error"]


@pytest.mark.parametrize(
    "build",
    [
        {"package.json": '{"scripts": {"api": "openapi-typescript api.yml -o src/api/types.ts"}}'},
        {"openapi.config.ts": 'export default { output: "src/api" };'},
        {"scripts/api.js": 'writeFileSync(join(root, "src", "api", "types.ts"), text);'},
    ],
)
def test_a_module_that_a_build_step_writes(repo, build):
    files = {"src/app.ts": 'import "./api/types";', "scripts/a.js": "// The output is src/api."}
    assert severities(repo.write(files).check("code.imports")) == {"error"}
    assert severities(repo.write(build).check("code.imports")) == {"warning"}


UNBUILT = {
    "package.json": '{"workspaces": ["kit", "web"]}',
    "kit/package.json": '{"name": "kit", "main": "dist/index.js"}',
    "kit/src/index.ts": 'export * from "./price";',
    "kit/src/price.ts": "export const price = 1;\nexport const form = { exports: [] };",
    "web/package.json": '{"dependencies": {"kit": "workspace:*"}}',
    "web/page.ts": 'import { price, addedByTheBuild } from "kit";',
}
ALIASED_KIT = {
    "kit/package.json": '{"name": "@x/kit", "main": "src/index.ts"}',
    "web/package.json": "{}",
    "web/page.ts": 'import { price } from "@x/kit";',
    "vitest.config.ts": 'export default { alias: { "@x/kit": source("kit") } };',
}
PLAIN = {"shop/cart/sums.py": "total = 1", "shop/cart/tax.py": ""}


@pytest.mark.parametrize(
    ("files", "path", "text", "expected"),
    [
        (UNBUILT, "kit/src/price.ts", "export const form = { exports: [] };", "export web/page.ts"),
        ({**UNBUILT, **ALIASED_KIT}, "kit/src/price.ts", "export {};", "export web/page.ts"),
        ({**PLAIN, "a.py": "import shop.cart.sums"}, "shop/cart/sums.py", None, "module a.py"),
        ({**PLAIN, "a.py": "from shop.cart import sums"}, "shop/cart/sums.py", None, "export a.py"),
        ({**PLAIN, "a.py": "from cart.sums import total"}, "shop/cart/sums.py", "", "export a.py"),
        (
            {**PACKAGE, "shop/cart/a.csv": "", "a.py": "from shop.cart import total"},
            "shop/cart.py",
            None,
            "module a.py",
        ),
        (
            {"ui.js": "", "ui.js.backup": "", "ui/menu.js": "", "a.js": 'import "./ui";'},
            "ui.js",
            None,
            "module a.js",
        ),
    ],
)
def test_a_change_shows_what_an_uncertain_import_meant(repo, files, path, text, expected):
    repo.write(files).commit()
    assert run(repo) == []
    (repo.root / path).unlink() if text is None else repo.write({path: text})
    repo.git("add", "-A")
    assert run(repo, staged=True) == [f"missing-{expected}:1"]


def test_a_package_can_lose_its_init_file(repo):
    files = {"shop/tax/__init__.py": "", "shop/tax/vat.py": "", "a.py": "from shop import tax"}
    repo.write({**PACKAGE, **files}).commit()
    repo.git("rm", "-q", "shop/tax/__init__.py")
    assert run(repo, staged=True) == []


@pytest.mark.parametrize(
    ("path", "code", "severity"),
    [
        ("a.py", "if settings.PAID: import shop.paid", "warning"),
        ("a.py", "if os.getenv('x'): from shop.cart import paid", "warning"),
        ("a.py", "if TYPE_CHECKING: import shop.paid", "error"),
        ("a.py", "if user.is_new: import shop.paid", "error"),
        ("src/a.js", 'if (process.env.paid) require("./paid");', "warning"),
        ("src/a.js", 'if (user.isNew) require("./paid");', "error"),
    ],
)
def test_a_module_may_be_left_out_where_its_flag_is_off(repo, path, code, severity):
    [finding] = repo.write({**PACKAGE, path: code}).check("code.imports").findings
    assert finding.severity == severity
