# Copy this to .github/workflows/agent.yml, and job.sh to .github/job.sh.
name: Agent

on:
  workflow_dispatch:
    inputs:
      task:
        description: What the agent should do
        required: true

permissions:
  contents: write

jobs:
  agent:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false # the run needs no token

      - name: Install Halter
        run: |
          curl -fsSL --create-dirs -o ~/.local/bin/halter "$HALTER_URL"
          chmod +x ~/.local/bin/halter
          echo ~/.local/bin >>"$GITHUB_PATH"
        env:
          HALTER_URL: ${{ vars.HALTER_URL }}

      - name: Do the task
        run: sh .github/job.sh "$TASK"
        env:
          TASK: ${{ inputs.task }}
          MIRROR: ${{ vars.MIRROR }}
          REPORT: ${{ runner.temp }}/run.json
          HALTER_MODEL: ${{ vars.HALTER_MODEL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

      - name: Push a branch for review
        run: |
          gh auth setup-git
          git push origin "HEAD:refs/heads/agent/$GITHUB_RUN_ID"
        env:
          GH_TOKEN: ${{ github.token }}

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: run
          path: ${{ runner.temp }}/run.json
