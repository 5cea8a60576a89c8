# Copy this job into .gitlab-ci.yml, and set QUALINT_GIT_URL here or in the project's CI/CD variables.
qualint:
  image: python:3.13
  variables:
    QUALINT_GIT_URL: ""  # the git URL of qualint's repository
    QUALINT_REF: main  # better: a tag or commit, so that the rules change only when you choose
    GIT_DEPTH: "0"  # the whole history, for --diff and the R-factor's base
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # A merge request shows new and fixed findings by comparing with this branch's report.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - pip install --quiet "git+${QUALINT_GIT_URL:?set it to the git URL of qualint}@${QUALINT_REF}"
  script:
    - >-
      qualint check --format text
      --format gitlab:qualint-code-quality.json
      --format junit:qualint-junit.xml
      --format html:qualint-audit.html
  artifacts:
    when: always
    paths:
      - qualint-audit.html
    reports:
      codequality: qualint-code-quality.json
      junit: qualint-junit.xml
