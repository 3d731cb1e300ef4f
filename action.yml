name: tyl drift
description: Find the lines of CLAUDE.md, AGENTS.md and their like that the code has made false.
branding:
  icon: check-circle
  color: green

inputs:
  files:
    description: The markdown files to check, one on each line. By default, all instruction files.
    default: ""
  check:
    description: Whether a stale line fails the job. With `false`, it is only annotated.
    default: "true"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.15"
        update-environment: false
    - name: Install tyl
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv --without-pip "$RUNNER_TEMP/tyl"
        "$PYTHON" -m pip --python "$RUNNER_TEMP/tyl" install --quiet \
          --constraint "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH"
    - name: Check the files
      shell: bash
      env:
        FILES: ${{ inputs.files }}
        CHECK: ${{ inputs.check }}
      run: |
        # Causes and successors come from history. Without it, tyl says what it cannot show.
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git fetch --quiet --unshallow || true
        fi
        words=(drift --no-notes)
        if [ "$CHECK" != false ]; then words+=(--check); fi
        while IFS= read -r file; do
          if [ -n "$file" ]; then words+=("./$file"); fi
        done <<< "$FILES"
        PATH="$RUNNER_TEMP/tyl/bin:$RUNNER_TEMP/tyl/Scripts:$PATH" tyl "${words[@]}"
