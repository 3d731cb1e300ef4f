"""What tyl uses of the machine: files, git, settings, projects, secrets and language models."""
