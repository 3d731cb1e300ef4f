"""Serve the MCP tools on standard input and output."""

from argparse import ArgumentParser, Namespace

from tyl.output.terminal import Report
lazy from tyl.mcp.server import serve

EXAMPLE = "claude mcp add tyl -- tyl mcp"


def arguments(parser: ArgumentParser) -> None:
    """It has none of its own."""


def run(args: Namespace) -> Report:
    serve(args.vault)
    return Report(None, "")
