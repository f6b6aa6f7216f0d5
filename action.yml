name: toolcost
description: Annotate what breaks prompt caching in a pull request, and show what the change costs a month.
branding:
  icon: dollar-sign
  color: green

inputs:
  working-directory:
    description: The project's folder, if it is not the top of the repository.
    default: .
  paths:
    description: Files and folders to check, one a line, relative to the working directory.
    default: .
  base:
    description: The branch or commit to compare with. If it is empty, every finding is reported.
    default: ${{ github.base_ref || github.event.merge_group.base_sha }}
  fail-on:
    description: The least severity that fails the step (error, warning, note or never). It overrides the settings.
    default: ""
  sarif-file:
    description: Also write SARIF to this file, relative to the working directory.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - id: install
      name: Install toolcost
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # setup-python was told to leave the job's environment alone, so its shared library is named here.
        [[ -z "$PYTHON" ]] || export LD_LIBRARY_PATH="${PYTHON%/*/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        # -I keeps modules in the checkout from being imported.
        "${PYTHON:-python3}" -I -m venv "$RUNNER_TEMP/toolcost"
        bin="$RUNNER_TEMP/toolcost/bin"
        [[ -d "$bin" ]] || bin="$RUNNER_TEMP/toolcost/Scripts"
        "$bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "command=$bin/toolcost" >> "$GITHUB_OUTPUT"

    - id: base
      name: Fetch the base
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
      run: |
        [[ -n "$BASE" ]] || exit 0
        common() { git merge-base --end-of-options "$1" HEAD 2> /dev/null; }
        commit=$(common "origin/$BASE" || common "$BASE" || true)
        # A little history is usually enough. The second depth is git's word for all of it.
        for depth in 50 2147483647; do
          [[ -z "$commit" ]] || break
          options=(--quiet --no-tags --no-recurse-submodules)
          [[ $(git rev-parse --is-shallow-repository) == false ]] || options+=("--depth=$depth")
          git fetch "${options[@]}" --end-of-options origin "${BASE#origin/}" "$(git rev-parse HEAD)" || break
          commit=$(common FETCH_HEAD || true)
        done
        if [[ -z "$commit" ]]; then
          echo "::error::toolcost could not fetch the base. Check the 'base' input, or check out with 'fetch-depth: 0'."
          exit 2
        fi
        echo "commit=$commit" >> "$GITHUB_OUTPUT"

        # toolcost fetches nothing itself, and says so if something that it needs is still missing.
        fetch_contents() (
          cd "$1" || exit
          git cat-file -e "$2^{commit}" 2> /dev/null || git fetch --quiet --no-tags --no-recurse-submodules origin "$2"
          # In a partial clone, this fetches the changed files in one go.
          git diff --shortstat --no-ext-diff --no-textconv "$2" HEAD -- > /dev/null
          [[ ! -d $(git rev-parse --git-common-dir)/lfs/objects ]] || git lfs fetch origin "$2" > /dev/null
          git ls-tree -r -z "$2" | { grep -z '^160000' || true; } | while IFS=$'\t' read -r -d '' facts path; do
            [[ ! -e "$path/.git" ]] || fetch_contents "./$path" "${facts##* }" < /dev/null
          done
        )
        fetch_contents "$(git rev-parse --show-toplevel)" "$commit" || true

    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        TOOLCOST: ${{ steps.install.outputs.command }}
        BASE: ${{ steps.base.outputs.commit }}
        PATHS: ${{ inputs.paths }}
        FAIL_ON: ${{ inputs.fail-on }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        [[ -z "$PYTHON" ]] || export LD_LIBRARY_PATH="${PYTHON%/*/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        arguments=(--format=github "--output=markdown:$GITHUB_STEP_SUMMARY")
        [[ -z "$BASE" ]] || arguments+=("--base=$BASE")
        [[ -z "$FAIL_ON" ]] || arguments+=("--fail-on=$FAIL_ON")
        [[ -z "$SARIF_FILE" ]] || arguments+=("--output=sarif:$SARIF_FILE")
        arguments+=(--)
        while read -r path; do
          [[ -z "$path" ]] || arguments+=("$path")
        done <<< "${PATHS//$'\r'/}"
        "$TOOLCOST" check "${arguments[@]}"
