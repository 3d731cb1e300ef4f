"""The same as `tyl recall`."""

from tyl.cli.commands import recall

EXAMPLE = "tyl search retry policy"

arguments, run = recall.arguments, recall.run
