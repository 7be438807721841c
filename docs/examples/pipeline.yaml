# A GitHub Actions workflow for a repository with fleet.yaml. See ../ci.md.
name: Seeds

on:
  pull_request:
  push:
    branches: [main]
  schedule:
  - cron: "23 * * * *"

permissions:
  contents: read

env:
  PROGRAM: https://github.com/landscaper-gardenlet/landscaper-gardenlet/releases/download/v0.1.0/landscaper-gardenlet_v0.1.0_linux_amd64.tar.gz

jobs:
  diff:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v5
    - uses: actions/checkout@v5
      with:
        ref: ${{ github.base_ref }}
        path: base
    - run: curl --fail --silent --show-error --location "$PROGRAM" | tar -xzf - landscaper-gardenlet
    - run: ./landscaper-gardenlet diff base/fleet.yaml fleet.yaml -o markdown >> "$GITHUB_STEP_SUMMARY"

  reconcile:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: seeds
    concurrency: reconcile
    steps:
    - uses: actions/checkout@v5
    - run: curl --fail --silent --show-error --location "$PROGRAM" | tar -xzf - landscaper-gardenlet
    - env:
        GARDEN: ${{ secrets.GARDEN_KUBECONFIG }}
        SEEDS: ${{ secrets.SEEDS_KUBECONFIG }}
      run: |
        umask 077
        printenv GARDEN > "$RUNNER_TEMP/garden"
        printenv SEEDS > "$RUNNER_TEMP/seeds"
        exec ./landscaper-gardenlet reconcile -f fleet.yaml --garden-kubeconfig "$RUNNER_TEMP/garden" --seed-kubeconfig "$RUNNER_TEMP/seeds"

  status:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    environment: seeds-read-only
    steps:
    - uses: actions/checkout@v5
    - run: curl --fail --silent --show-error --location "$PROGRAM" | tar -xzf - landscaper-gardenlet
    - env:
        GARDEN: ${{ secrets.GARDEN_KUBECONFIG }}
        SEEDS: ${{ secrets.SEEDS_KUBECONFIG }}
      run: |
        umask 077
        printenv GARDEN > "$RUNNER_TEMP/garden"
        printenv SEEDS > "$RUNNER_TEMP/seeds"
        ./landscaper-gardenlet status -f fleet.yaml --garden-kubeconfig "$RUNNER_TEMP/garden" --seed-kubeconfig "$RUNNER_TEMP/seeds" \
          -o markdown >> "$GITHUB_STEP_SUMMARY"
