# Written by `tyl site publish`. The site that it makes is PUBLIC, even if this repository is private.
# It holds the notes with `publish: true`, and those chosen under [site] in tyl.toml.
name: Publish the marked notes

on:
  push:
    branches: [__BRANCH__]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages
  cancel-in-progress: true

jobs:
  build:
    runs-on: ubuntu-latest
    env:
      TYL_SOURCE: __SOURCE__
      TYL_MODEL: none
      TYL_LLM: none
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # a note without `created` is dated by its first commit
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - run: pip install "$TYL_SOURCE"
      # --allow-empty, so that unmarking the last note takes it down too
      - run: tyl site build --vault . --out "$RUNNER_TEMP/site" --allow-empty
      - uses: actions/upload-pages-artifact@v4
        with:
          path: ${{ runner.temp }}/site

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
