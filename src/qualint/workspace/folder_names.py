"""Folder names that conventionally hold tests, test data or third-party code."""

TEST_FOLDERS = frozenset({"test", "tests", "__tests__"})
TEST_DATA_FOLDERS = frozenset({"testdata", "test_data", "__fixtures__", "__snapshots__"})
# Usually test data, but Django and Rails also keep real seed data under this name.
FIXTURES_FOLDER = "fixtures"
VENDORED_FOLDERS = frozenset(
    {"node_modules", "vendor", "vendored", "_vendor", "third_party", "site-packages"}
)
TEST_OR_DATA_FOLDERS = TEST_FOLDERS | TEST_DATA_FOLDERS | {FIXTURES_FOLDER}
