"""Read a shell line as the programs that it runs and the files that it writes. Nothing is expanded or run.

This is on the way of every tool call, where loading a grammar would cost more than all the rest, and `shlex` knows
neither here-documents nor substitutions.
"""

import re
from collections.abc import Iterator, Sequence

from tyl.host.records import NamedTuple

_DEPTH = 20  # of substitutions and shells within each other
_PIECE = r"""(?x)
    (?P<space>[ \t\r]+|\\\r?\n)
  | (?P<redirection>[0-9]?(?:<<<|<<-?|>>|>\||[<>]&|[<>](?!\())|&>>?)
  | (?P<opening>[$<>]?\(|`)
  | (?P<separator>[;&|\n)])
  | '(?P<single>[^']*+)'?
  | \$'(?P<escaped>(?:[^'\\]|\\.)*+)'?
  | (?P<quote>")
  | \\?(?P<plain>[^ \t\r\n;&|()<>`'"\\$]++|.)
"""
_QUOTED_PIECE = r"""(?s)(?P<opening>\$\(|`)|(?P<quote>")|(?:\\(?=["$`\\]))?(?P<plain>[^"$`\\]++|.)"""

_SHELLS = ("sh", "bash", "zsh", "dash")
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{")
# Programs that run the rest of their line, each with its options that take a value. `uv run` and `npx` are not among
# them, since a rule often asks for just these in place of the bare program.
_WRAPPERS = {
    "command": "",
    "env": "-u -C",
    "exec": "-a",
    "nice": "-n",
    "nohup": "",
    "sudo": "-u -g -C -D",
    "time": "-f -o",
    "timeout": "-k -s",
    "xargs": "-a -d -I -L -n -P",
}


class ShellCommand(NamedTuple):
    program: str  # as written; empty where the line only sets variables or redirects
    words: Sequence[str]
    variables: Sequence[str] = ()  # `NAME=value`, before the program
    outputs: Sequence[str] = ()  # the files that it is redirected to
    input: Sequence[str] = ()  # its here-documents

    @property
    def name(self) -> str:
        return self.program.rpartition("/")[2].removesuffix(".exe")

    @property
    def written(self) -> list[str]:
        """The files that it plainly writes to."""
        operands = [word for word in self.words if word and not word.startswith("-")]
        if self.name == "sed" and any(word.startswith(("-i", "--in-place")) for word in self.words):
            return [*self.outputs, *operands[1:]]
        return [*self.outputs, *(operands if self.name == "tee" else ())]


def commands_in(line: str, depth: int = 0) -> list[ShellCommand]:
    """Wherever they stand. `sudo git stash` is given twice: as `sudo`, and as `git`."""
    reader = _LineReader(line)
    reader.read("", depth)
    return [command for written in reader.commands for command in _unwrapped(written, depth)]


class _LineReader:
    def __init__(self, line: str) -> None:
        self.line, self.at = line, 0
        self.commands: list[ShellCommand] = []
        self.awaited: list[tuple[str, list[str]]] = []  # each here-document's last line, and where its text goes

    def read(self, closing: str, depth: int) -> None:
        """Up to `closing`, or to the end of a line that never closes."""
        words: list[str] = []
        outputs: list[str] = []
        documents: list[str] = []
        word: list[str] = []
        redirection, is_quoted = "", False
        while True:
            piece = re.compile(_QUOTED_PIECE if is_quoted else _PIECE).match(self.line, self.at)
            kind, text = (piece.lastgroup, piece[piece.lastgroup or 0]) if piece else ("separator", closing)
            self.at = piece.end() if piece else len(self.line)
            if kind == "opening" and text == closing:
                kind = "separator"
            if kind == "quote":
                is_quoted = not is_quoted
                word.append("")
            elif kind == "opening":
                if depth < _DEPTH:
                    self.read("`" if text == "`" else ")", depth + 1)
                word += [] if text == "(" else ["$()"]
            elif kind == "plain" and piece and piece[0].startswith("#") and not word:
                self.at = self._line_end()
            elif kind in ("plain", "single", "escaped"):
                word.append(text)
            else:
                if word:
                    whole = "".join(word)
                    if not redirection:
                        words.append(whole)
                    elif redirection.endswith(("<<", "<<-")) and not redirection.endswith("<<<"):
                        self.awaited.append((whole, documents))
                    elif redirection.endswith((">", ">|")):
                        outputs.append(whole)
                    word, redirection = [], ""
                if kind == "redirection":
                    redirection = text
                elif kind == "separator":
                    if words or outputs:
                        self.commands.append(ShellCommand("", words, (), outputs, documents))
                    words, outputs, documents, redirection = [], [], [], ""
                    if text == "\n":
                        self._read_documents()
                    if text == closing:
                        return

    def _read_documents(self) -> None:
        for last, documents in self.awaited:
            lines = []
            while self.at < len(self.line):
                end = self._line_end()
                line, self.at = self.line[self.at : end], end + 1
                if line.strip() == last:
                    break
                lines.append(line)
            documents.append("\n".join(lines))
        self.awaited.clear()

    def _line_end(self) -> int:
        end = self.line.find("\n", self.at)
        return len(self.line) if end < 0 else end


def _unwrapped(written: ShellCommand, depth: int) -> Iterator[ShellCommand]:
    words, variables = written.words, list[str]()
    for _ in range(_DEPTH):
        start = next((at for at, word in enumerate(words) if word not in _KEYWORDS and not _sets(word)), len(words))
        variables = [*variables, *filter(_sets, words[:start])]
        command = written._replace(program="".join(words[start : start + 1]), words=words[start + 1 :])
        yield command._replace(variables=variables)
        if script := _script(command):
            yield from commands_in(script, depth + 1) if depth < _DEPTH else ()
            return
        if not (words := _wrapped(command)):
            return
        written = written._replace(outputs=())


def _sets(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _script(command: ShellCommand) -> str:
    """The text that it hands to a shell."""
    if command.name == "eval":
        return " ".join(command.words)
    if command.name not in _SHELLS:
        return ""
    for option, script in zip(command.words, command.words[1:], strict=False):
        if option.startswith("-") and option[1:].isalpha() and "c" in option:
            return script
    return "" if _wrapped(command) else "\n".join(command.input)


def _wrapped(command: ShellCommand) -> Sequence[str]:
    """The words of the command that it runs in turn."""
    if command.name not in (*_WRAPPERS, *_SHELLS) or (command.name == "command" and "-v" in command.words[:1]):
        return ()
    at, with_value = 0, _WRAPPERS.get(command.name, "-o").split()
    while at < len(command.words) and command.words[at].startswith("-"):
        at += 2 if command.words[at] in with_value else 1
    return command.words[at + (command.name == "timeout") :]
