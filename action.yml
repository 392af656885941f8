name: quickstarted
description: Test whether a newcomer, human or AI, can get through your quickstart with the docs alone
branding: {icon: book-open, color: green}

inputs:
  tasks:
    description: Task files, docs pages, folders or globs, split as a shell would but never expanded. Default is tasks/.
  agent:
    description: replay (the default), claude, openai, gemini, claude-code or codex. A model's key goes in the step's env. To compare several, add --agent to args.
  model:
    description: The model's id.
  repeat:
    description: Attempts of each task.
  shard:
    description: I/N, this job's part of the attempts.
  allow-docker:
    description: 'true lets tasks with `docker: true` start their own rootless Docker engine. See SECURITY.md.'
    default: "false"
  patch:
    description: After a finding, look for a patch with which a rerun passes, and add it to the summary and the artifact.
    default: "true"
  args:
    description: More flags, split like tasks. The action sets --out, --junit and --github-summary.
  merge:
    description: A folder of downloaded shards. They are merged and judged, and no task runs.
  working-directory:
    description: Where qs runs.
    default: .
  artifact:
    description: The name under which the report and traces are uploaded. Empty uploads nothing.
    default: quickstarted

outputs:
  results:
    description: The folder with results.json, report.html, junit.xml, the traces and any fix.patch.
    value: ${{ steps.qs.outputs.results }}
  exit-status:
    description: 0 no gap, 1 a docs gap, 2 no evidence, 3 bad usage, 130 interrupted.
    value: ${{ steps.qs.outputs.exit-status }}

runs:
  using: composite
  steps:
    - id: uv
      uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      env:
        UV_NO_MODIFY_PATH: "1" # later steps keep the uv that the job installed, or none
      with:
        version: "0.14.0"
        working-directory: ${{ github.action_path }}
        enable-cache: false
        add-problem-matchers: false

    # From the action's own checkout: the name `quickstarted` on PyPI is another project's.
    # uv takes the runner's Python if it is new enough, and otherwise downloads one. It runs outside
    # the repository under test, so that no configuration or interpreter comes from there.
    - id: install
      name: Install qs
      shell: bash
      env:
        QS_UV: ${{ steps.uv.outputs.uv-path }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        venv="$RUNNER_TEMP/quickstarted-venv"
        "$QS_UV" venv --quiet --no-project --clear --python '>=3.11' "$venv"
        "$QS_UV" pip install --quiet --python "$venv" --constraints requirements-dev.txt '.[openai]'

    # The results lie outside the checkout, so that a pull request cannot add to what is uploaded.
    - id: qs
      name: Run qs
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        QS_TASKS: ${{ inputs.tasks }}
        QS_AGENT: ${{ inputs.agent }}
        QS_MODEL: ${{ inputs.model }}
        QS_REPEAT: ${{ inputs.repeat }}
        QS_SHARD: ${{ inputs.shard }}
        QS_ALLOW_DOCKER: ${{ inputs.allow-docker }}
        QS_PATCH: ${{ inputs.patch }}
        QS_ARGS: ${{ inputs.args }}
        QS_MERGE: ${{ inputs.merge }}
        QS_REPOSITORY: ${{ github.action_repository }}
      run: |
        out=$(mktemp -d "$RUNNER_TEMP/quickstarted.XXXXXX")
        echo "results=$out" >> "$GITHUB_OUTPUT"
        add_words() {
          xargs -r printf '%s\0' <<< "$1" > "$RUNNER_TEMP/quickstarted-words"
          mapfile -d '' -O "${#words[@]}" words < "$RUNNER_TEMP/quickstarted-words"
        }
        if [ -n "$QS_MERGE" ]; then
          words=(merge --exit-status)
        else
          words=(run ${QS_AGENT:+"--agent=$QS_AGENT"} ${QS_MODEL:+"--model=$QS_MODEL"})
          words+=(${QS_REPEAT:+"--repeat=$QS_REPEAT"} ${QS_SHARD:+"--shard=$QS_SHARD"})
          if [ "$QS_ALLOW_DOCKER" = true ]; then words+=(--allow-docker); fi
          if [ "$QS_PATCH" = true ]; then words+=(--patch); fi
        fi
        add_words "$QS_ARGS"
        words+=("--out=$out" "--junit=$out/junit.xml" --github-summary --)
        if [ -n "$QS_MERGE" ]; then words+=("$QS_MERGE"); else add_words "$QS_TASKS"; fi
        if [ -n "$QS_REPOSITORY" ]; then
          export QUICKSTARTED_CONTACT="${QUICKSTARTED_CONTACT:-$GITHUB_SERVER_URL/$QS_REPOSITORY}"
        fi
        status=0
        "$RUNNER_TEMP/quickstarted-venv/bin/qs" "${words[@]}" || status=$?
        echo "exit-status=$status" >> "$GITHUB_OUTPUT"
        exit "$status"

    - name: Upload the report
      if: always() && inputs.artifact != '' && steps.qs.outputs.results != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.qs.outputs.results }}
        if-no-files-found: ignore
