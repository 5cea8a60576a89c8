- id: qualint
  name: qualint
  description: Check code, agent and skill trees, and research sources.
  entry: qualint hook pre-commit
  language: python
  # A commit that only deletes passes no file name, and can still break a reference.
  always_run: true
  # One process sees all the names, and prints one table.
  require_serial: true
  # A passing run prints only the warnings on changed lines, which pre-commit would hide.
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: qualint-checkpoint
  name: qualint checkpoint
  description: Pause a commit that changes far more than this repository's commits usually do.
  entry: qualint checkpoint
  language: python
  always_run: true
  pass_filenames: false
  # Its warnings do not fail the hook, and pre-commit would hide them.
  verbose: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
