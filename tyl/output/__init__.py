"""The text and JSON that the command line and MCP give."""
