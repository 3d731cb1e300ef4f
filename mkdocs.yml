# `mkdocs build` or `zensical build` renders the manual in docs/ with this.
site_name: tyl
docs_dir: docs
site_dir: build/docs

nav:
  - Set up: [index.md, upgrading.md, clients.md, import.md]
  - Teach: [learning.md, guards.md, primer.md, mind.md]
  - Find and read: [search.md, site.md, obsidian.md]
  - Keep it true: [drift.md, instructions.md, dreams.md, history.md]
  - Share and separate: [team.md, sync.md, privacy.md]
  - troubleshooting.md
  - Reference:
      - commands.md
      - settings.md
      - vault-format.md
      - reliability.md
      - reference/projects.md
      - reference/clients.md
      - reference/import.md
      - reference/learning.md
      - reference/primer.md
      - reference/mind.md
      - reference/search.md
      - reference/site.md
      - reference/drift.md
      - reference/dreams.md
      - reference/history.md
      - reference/sync.md
  - benchmarks.md
  - architecture.md

theme:
  name: material
  custom_dir: site/theme
  font: false # the system's own, so that no font host is asked
  logo: assets/logo.svg
  favicon: assets/logo.svg
  features: [content.code.copy, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/weather-night, name: Switch to dark }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/weather-sunny, name: Switch to light }

extra_css: [assets/tyl.css]

plugins:
  - search:
      # Also inside code names, and between Chinese or Japanese characters.
      separator: '[\s\-_,:!=\[\]()"`/#]+|\.(?!\d)|&(?:[lg]t|quot|#\w+);|(?=[\u3040-\u30ff\u4e00-\u9fff])'

markdown_extensions:
  - admonition
  - pymdownx.superfences
  - toc: { permalink: true }
