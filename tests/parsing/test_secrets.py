"""The secret detector."""

import ast
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualint.parsing.secrets import blank_secrets, find_secrets, is_credential, redact
from tests.invented_secrets import (
    AWS_ID,
    AWS_SECRET,
    DATABASE_URL,
    GITHUB,
    KEY_LINES,
    PASSWORD,
    PRIVATE_KEY,
    STRIPE,
    noise,
    supabase_key,
)

HEX = "0123456789abcdef"
FIREBASE = "AI" + "za" + noise(35)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (GITHUB, "GitHub"),
        (f"https://bot:{GITHUB}@github.com/a/b", "GitHub"),
        (rf"first\n{GITHUB}", "GitHub"),
        (f"first\n{GITHUB}", "GitHub"),
        ("github_" + "pat_" + noise(22) + "_" + noise(59), "GitHub"),
        ("glp" + "at-" + noise(20), "GitLab"),
        (AWS_ID, "AWS access key ID"),
        (f'secretAccessKey: "{AWS_SECRET}"', "AWS secret"),
        (f"AWS_SECRET_ACCESS_KEY={AWS_SECRET}", "AWS secret"),
        ("sk-" + "ant-api03-" + noise(93) + "AA", "Anthropic"),
        ("sk-" + "proj-" + noise(156), "OpenAI"),
        ("sk" + "-" + noise(48), "in OpenAI's format"),
        ("sk-" + "or-v1-" + noise(64, HEX), "OpenRouter"),
        (f'genai.configure(api_key="{FIREBASE}")', "Google"),
        (STRIPE, "live Stripe"),
        ("xo" + "xb-4658585187-2641239675231-" + noise(24), "Slack"),
        ("7203948571:" + "AA" + noise(33), "Telegram"),
        ("SG" + "." + noise(22) + "." + noise(43), "SendGrid"),
        (supabase_key("service_role"), "Supabase"),
        (DATABASE_URL, "database"),
        (DATABASE_URL.replace("postgresql", "mongodb+srv"), "database"),
        (DATABASE_URL.replace("postgresql://orders", "rediss://"), "database"),
        (PRIVATE_KEY, "private key"),
        (PRIVATE_KEY.replace("\n", "\r\n"), "private key"),
        (json.dumps(PRIVATE_KEY), "private key"),
        (PRIVATE_KEY.replace("\n", '\\n" +\n    "'), "private key"),
    ],
)
def test_found_and_masked(text, kind):
    (secret,) = find_secrets(text)
    assert kind in secret.kind
    hidden = text[secret.start : secret.start + 16]
    assert hidden not in redact(text)
    assert hidden.encode() not in blank_secrets(text.encode())


@pytest.mark.parametrize(
    "text",
    [
        "ghp" + "_" + "x" * 36,
        "ghp" + "_" + "1234567890abcdefghijklmnopqrstuvwxyz",
        "AK" + "IAIOSFODNN7EXAMPLE",
        noise(30) + AWS_ID,
        f"https://a.s3.amazonaws.com/b?X-Amz-Credential={AWS_ID}%2F2024",
        f'{{apiKey: "{FIREBASE}", authDomain: "a.firebaseapp.com"}}',
        f"# This key is public.\nKEY = '{FIREBASE}'",
        "pk_" + "live_" + noise(60),
        supabase_key("anon"),
        f'sha = "{noise(64, HEX)}"',
        DATABASE_URL.replace("pg-2.larkmoor-freight.net", "localhost"),
        DATABASE_URL.replace("pg-2.larkmoor-freight.net", "db:5432"),
        DATABASE_URL.replace("larkmoor-freight.net", "example.com"),
        *(DATABASE_URL.replace(PASSWORD, p) for p in ("${PW}", "{pw1}", "%s", "<pw>", "Password1")),
        PRIVATE_KEY.replace("PRIVATE", "PUBLIC"),
        PRIVATE_KEY.replace("\n".join(KEY_LINES), "MIIEvQ..."),
        PRIVATE_KEY.replace("\n".join(KEY_LINES), "${body}"),
    ],
)
def test_not_a_secret(text):
    assert find_secrets(text) == ()


def test_the_secret_of_a_positional_key_pair_is_masked_too():
    assert AWS_SECRET not in redact(f'connect("{AWS_ID}", "{AWS_SECRET}")')


def test_blanked_files_still_parse():
    assert KEY_LINES[-1] not in json.loads(blank_secrets(json.dumps(PRIVATE_KEY).encode()))
    code = 'é = ("' + PRIVATE_KEY.replace("\n", '\\n" +\n"') + '")'
    assert ast.parse(blank_secrets(code.encode())).body


def test_credentials_by_name():
    token = noise(24, HEX)
    assert is_credential("WIKI_TOKEN", token)
    assert is_credential("ANYTHING", blank_secrets(GITHUB.encode()).decode())
    assert not is_credential("COMMIT", token)
    assert not is_credential("WIKI_TOKEN", "${WIKI_TOKEN_NUMBER_2}")
    assert token not in redact(f'"Authorization": "Bearer {token}"')
    assert token in redact(f'"commit": "{token}"')


@pytest.mark.parametrize(
    "name", ["Token", "SECRET", "password", "apiKey", "ACCESS_KEY", "authorization", "GH_PAT"]
)
def test_each_credential_name_is_masked_after_text_that_is_not_ascii(name):
    assert redact(f'İß🙂 {name} = "{noise(24, HEX)}"') == f'İß🙂 {name} = "{"*" * 24}"'


@given(st.lists(st.text(max_size=9) | st.sampled_from([GITHUB, PRIVATE_KEY, DATABASE_URL])))
def test_masking_keeps_every_position(parts):
    text = " ".join(parts)
    masked = redact(text)
    assert [len(line) for line in masked.split("\n")] == [len(line) for line in text.split("\n")]
    assert GITHUB not in masked
    assert find_secrets(masked) == ()
