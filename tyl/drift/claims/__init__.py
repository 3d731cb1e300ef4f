"""What a line of markdown claims about a project, and whether it is so. Each kind of claim is one module."""
