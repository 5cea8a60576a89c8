"""v1/upgrade passed `check --strict` under release 0.1.0, which also wrote its baseline."""

from tests.released.test_version_1 import stored


def test_it_still_passes_and_the_same_problems_fail_in_new_code(repo):
    files = stored("upgrade")
    repo.write(files).commit()
    report = repo.json("check", "--strict")
    assert (report["verdict"], report["findings"]) == ("PASS", [])
    assert report["hidden"]["from before the upgrade"] >= 3
    report = repo.write({"more.test.js": files["sums.test.js"]}).json("check")
    assert report["verdict"] == "FAIL"
    assert {finding["path"] for finding in report["findings"]} == {"more.test.js"}
