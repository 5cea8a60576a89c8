name: qualint
description: Check code, agent and skill trees, and research sources, with annotations and a summary.
branding:
  icon: check-square
  color: green

inputs:
  args:
    description: More arguments for `qualint check`, quoted as in a shell. Nothing in them is expanded.
    default: ""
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

outputs:
  verdict:
    description: PASS, FAIL, or ERROR if qualint could not run.
    value: ${{ steps.check.outputs.verdict }}
  sarif-file:
    description: The path of the SARIF report. Empty if qualint could not run.
    value: ${{ steps.check.outputs.sarif-file }}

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
        ARGS: ${{ inputs.args }}
      run: |
        folder="$(mktemp -d "$RUNNER_TEMP/qualint.XXXXXX")"
        # -I keeps Python from importing modules of the repository that is being checked.
        "$PYTHON" -I -X utf8 -c '
        import os, shlex, sys
        try:
            sys.stdout.write("".join(word + "\0" for word in shlex.split(os.environ["ARGS"])))
        except ValueError as error:
            sys.exit(f"::error title=qualint::The input args cannot be read: {error}")
        ' > "$folder/args"
        set -- --format github --format "sarif:$folder/qualint.sarif"
        while IFS= read -r -d '' word; do set -- "$@" "$word"; done < "$folder/args"

        status=0
        "$PYTHON" -I -X utf8 -m qualint check "$@" || status=$?
        case "$status" in
          0) verdict=PASS ;;
          1) verdict=FAIL ;;
          *) verdict=ERROR ;;
        esac
        # A run that left no report judged nothing, whatever its status.
        [ -f "$folder/qualint.sarif" ] || verdict=ERROR
        echo "verdict=$verdict" >> "$GITHUB_OUTPUT"
        # Uploading a partial report would close the alerts that it lacks.
        [ "$verdict" = ERROR ] || echo "sarif-file=$folder/qualint.sarif" >> "$GITHUB_OUTPUT"

    - if: inputs.upload-sarif == 'true' && steps.check.outputs.sarif-file != ''
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.sarif-file }}
        checkout_path: ${{ github.workspace }}/${{ inputs.working-directory }}
        category: qualint

    - id: judge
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
