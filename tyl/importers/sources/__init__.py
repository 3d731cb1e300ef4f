"""One module for each tool that notes can come from, each with a `read` function."""
