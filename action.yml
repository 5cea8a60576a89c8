name: qualint
description: Check code, agent and skill trees, and research sources, with annotations and a summary.
branding:
  icon: check-square
  color: green

inputs:
  args:
    description: More arguments for `qualint check`, quoted as in a shell. Nothing in them is expanded.
    default: ""
  changed-only:
    description: With `true`, report only what the pull request or push adds. The action finds and fetches the base.
    default: "false"
  working-directory:
    description: The folder in which the repository is checked out.
    default: "."
  python-version:
    description: The Python that runs qualint, 3.11 or later. The job's own Python is left alone.
    default: "3.13"
  fail-on-findings:
    description: With `false`, a FAIL verdict is reported and the step passes.
    default: "true"
  upload-sarif:
    description: With `true`, send the findings to code scanning. Needs write access to security-events.
    default: "false"
  category:
    description: The code scanning category. A run that is not a full audit gets the suffix `-changed` or `-partial`.
    default: qualint
  github-token:
    description: Reads the pull request's reviews for the R-factor. With an empty value they are not fetched.
    default: ${{ github.token }}

outputs:
  verdict:
    description: PASS, FAIL, or ERROR if qualint could not run.
    value: ${{ steps.check.outputs.verdict }}
  sarif-file:
    description: The path of the SARIF report. Empty if qualint could not run.
    value: ${{ steps.check.outputs.sarif-file }}
  json-file:
    description: The path of the JSON report. Empty if qualint could not run.
    value: ${{ steps.check.outputs.json-file }}
  markdown-file:
    description: The path of the Markdown report, for a pull request comment. Empty if qualint could not run.
    value: ${{ steps.check.outputs.markdown-file }}
  reviews-file:
    description: The path of the pull request's reviews, for `qualint score --reviews`. Empty if they were not fetched.
    value: ${{ steps.check.outputs.reviews-file }}
  category:
    description: The category to upload `sarif-file` under, with its suffix.
    value: ${{ steps.check.outputs.category }}
  r-factor:
    description: The R-factor, from 0 to 1. Empty if the evidence is too thin for a band.
    value: ${{ steps.check.outputs.r-factor }}
  band:
    description: production-ready, good, acceptable or not-ready. Empty if the evidence is too thin.
    value: ${{ steps.check.outputs.band }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install qualint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # Outside GitHub's own tool cache, this Python cannot find libpython without help.
        # setup-python would set the variable for the whole job; here only these steps get it.
        libraries="$(dirname "$(dirname "$PYTHON")")/lib"
        export LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        echo "library-path=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"
        venv="$RUNNER_TEMP/qualint-venv"
        "$PYTHON" -m venv --clear "$venv"
        python="$venv/bin/python"
        [ -e "$python" ] || python="$venv/Scripts/python.exe"
        "$python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "python=$python" >> "$GITHUB_OUTPUT"

    # This step passes whatever the verdict, so that the upload still runs.
    - id: check
      name: Run qualint
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.library-path }}
        ARGS: ${{ inputs.args }}
        CHANGED_ONLY: ${{ inputs.changed-only }}
        CATEGORY: ${{ inputs.category }}
        TOKEN: ${{ inputs.github-token }}
      # -I keeps Python from importing modules of the repository that is being checked.
      run: |
        "$PYTHON" -I -X utf8 -m qualint.cli.action

    - if: inputs.upload-sarif == 'true' && steps.check.outputs.sarif-file != ''
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.sarif-file }}
        checkout_path: ${{ github.workspace }}/${{ inputs.working-directory }}
        category: ${{ steps.check.outputs.category }}

    - id: verdict
      name: Apply the verdict
      shell: bash
      env:
        VERDICT: ${{ steps.check.outputs.verdict }}
        FAIL_ON_FINDINGS: ${{ inputs.fail-on-findings }}
      run: |
        case "$VERDICT" in
          PASS) ;;
          FAIL) [ "$FAIL_ON_FINDINGS" = false ] || exit 1 ;;
          *) exit 2 ;;
        esac
