"""Give notes to a project's team: into its `.tyl/`, and into the block of `AGENTS.md` that every agent reads."""
