from scripts.generate import generated_files
from tests.support import PROJECT_ROOT


def test_generated_files_are_current():
    stale = [
        path
        for path, text in generated_files().items()
        if (PROJECT_ROOT / path).read_text(encoding="utf-8") != text
    ]
    assert stale == [], "Run: python scripts/generate.py"


def test_generated_files_are_text():
    assert [path for path, text in generated_files().items() if "\0" in text] == []
