# Any change to the code can make a line false, so these run on every commit.
- id: tyl-drift
  name: instruction files match the code
  description: Find the lines of CLAUDE.md, AGENTS.md and their like that the code has made false.
  entry: tyl drift --no-notes --check
  language: python
  language_version: python3.15
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-push, manual]
