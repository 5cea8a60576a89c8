import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualint.research.licences import read_licence


@pytest.mark.parametrize(
    ("stated", "spdx"),
    [
        ("mit or apache-2.0", "MIT OR Apache-2.0"),
        ("The MIT License", "MIT"),
        ("Apache License, Version 2.0", "Apache-2.0"),
        ("CC BY 4.0", "CC-BY-4.0"),
        ("CC0", "CC0-1.0"),
        ("CC0 1.0 Universal", "CC0-1.0"),
        ("Creative Commons Attribution-NonCommercial 4.0 International", "CC-BY-NC-4.0"),
        ("Creative Commons Attribution 4.0 International (CC BY 4.0)", "CC-BY-4.0"),
        ("GNU General Public License v3.0 or later", "GPL-3.0-or-later"),
        ("https://creativecommons.org/licenses/by-sa/4.0/legalcode", "CC-BY-SA-4.0"),
        ("http://creativecommons.org/publicdomain/zero/1.0/", "CC0-1.0"),
        ("https://spdx.org/licenses/BSD-3-Clause.html", "BSD-3-Clause"),
        ("https://opensource.org/license/apache-2-0", "Apache-2.0"),
    ],
)
def test_standard_licences(stated, spdx):
    assert read_licence(stated).spdx == spdx


@pytest.mark.parametrize(
    "stated",
    ["CC BY", "GPL", "BSD", "Apache", "LicenseRef-x", "proprietary", "Not free (MIT only)"],
)
def test_nothing_is_guessed(stated):
    assert not read_licence(stated).is_standard


def test_any_creative_commons_address_is_standard():
    licence = read_licence("https://creativecommons.org/publicdomain/mark/1.0/")
    assert licence.is_standard


@given(st.text("MITor() +-withLicenseRef.2"))
def test_any_text_is_a_stated_licence(text):
    assert read_licence(text).stated == text
