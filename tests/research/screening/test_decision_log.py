"""The log of approvals that other review tools share."""

import pytest

from qualint.parsing.yaml import parse_yaml
from qualint.research.screening.protocol.decision_log import _dump


@pytest.mark.parametrize("value", ["12345e67", "089123", "0o17", "1.5", "abc", 7, 0.5])
def test_a_hash_that_looks_like_a_number_is_read_back_as_text(value):
    assert parse_yaml(_dump({"hash": value})).data == {"hash": value}
