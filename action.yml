name: Assay
description: Test a live API from its OpenAPI file, or scan Python source, and write SARIF.

inputs:
  command:
    description: test or scan.
    required: true
  spec:
    description: The OpenAPI file or URL. For scan, it ranks findings by the operations that reach them.
  url:
    description: For test, the API's base address.
  header:
    description: "For test, one header a line, as in 'Authorization: Bearer ...'."
  path:
    description: For scan, the folder to scan. For test, the API's source, to point findings at their handlers.
  sarif:
    description: Where to write the SARIF file.
    default: assay.sarif
  arguments:
    description: Further arguments, one a line.

outputs:
  sarif:
    description: The SARIF file. It is written even when findings fail the step.
    value: ${{ inputs.sarif }}

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      id: python
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install Assay
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/assay"
        "$RUNNER_TEMP/assay/bin/pip" install -q -c "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH"
    - name: Run Assay
      shell: bash
      # Inputs pass through the environment, so that none is read as shell code.
      env:
        COMMAND: ${{ inputs.command }}
        SPEC: ${{ inputs.spec }}
        URL: ${{ inputs.url }}
        HEADER: ${{ inputs.header }}
        FOLDER: ${{ inputs.path }}
        SARIF: ${{ inputs.sarif }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        case "$COMMAND" in
          test) words=(test "$SPEC" ${URL:+--url "$URL"} ${FOLDER:+--source "$FOLDER"}) ;;
          scan) words=(scan "${FOLDER:-.}" ${SPEC:+--spec "$SPEC"}) ;;
          *) echo "command is test or scan." >&2; exit 2 ;;
        esac
        while IFS= read -r line; do [ -z "$line" ] || words+=(-H "$line"); done <<< "$HEADER"
        while IFS= read -r line; do [ -z "$line" ] || words+=("$line"); done <<< "$ARGUMENTS"
        "$RUNNER_TEMP/assay/bin/assay" "${words[@]}" --sarif "$SARIF"
