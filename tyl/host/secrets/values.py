"""Tell a credential from the code, the placeholder or the prose that stands where one could."""

import re
from collections.abc import Callable

_PLACEHOLDER = r"""(?ix)
    ^(?: \$[{(] | \$env: | \$(?:[a-z_]+|\d|(?-i:[A-Z_][A-Z0-9_]*))$ | \#\{ | %[s(] | %\w+%$ | :\w+$ )  # variables
  | ^[{<\[(] (?: [a-z_.{\ -]*$ | .*[}>\])]$ ) | \{[a-z_.]+\}                                          # slots
  | ^(?: op:// | vault: | arn: | env: | https?:// | ~?\.{0,2}/[a-z_.-]+(?:/|$) | [a-z]:\\ )           # where it is kept
  | ^\$?(?:scrypt|argon2\w*|pbkdf2\w*|2[aby])[$:]                                                     # hashes
  | ^(?: [\W_x]* | pass | passwd | password | pwd? | token | your\D* | your[_-].* )$
  | \.\.\. | … | \*\*\* | xxxx | [_-]here$ | placeholder | change[_-]?(?:me|it) | replace[_-]?me
"""
_ORDINARY_WORD = r"""(?ix)
    true|false|yes|no|on|off|none|null|nil|undefined|empty|unset|required|optional|hidden|masked|todo|tbd|n/a
  | string\??|text|bytes|bool|boolean|object|varchar|await|\w*(?-i:Str|String|Type|Field|Input)
  | example|dummy|fake|test|value|secret|hashed|encrypted|invalid|incorrect|missing|expired|denied
  | requires|option|flag|argument|include|same-origin
  | (?:sha|md|aes|utf|base|argon|pbkdf|hmac|oauth|rsa|[hre]s|v)-?[\d.]+(?:id)?(?:-\w+)? | \d+-[a-z]+
"""
_CODE = r"""(?x)
    [&*!@]?[A-Za-z_$]++\d{0,3}[a-z_]* (?: !?[(\[<] | (?:\??\.|::|->)[A-Za-z_]++\d{0,3}[a-z_]*(?:[.(\[:]|$) )
  | [\w.]*[a-z](?:\d*Private)?(?:Key|Token)(?:[A-Z][a-z]+)*\b
  | &?[A-Z][a-z]*\d*(?:[A-Z][a-z]+)*(?:Secret|Key|Token)$ | [A-Z]+(?:_[A-Z]+|_\d+){2,}$ | [a-z_.]+\.[A-Z\d]+_[A-Z\d_]+$
"""
_FILE = r"[\w./@-]+\.(?:ya?ml|json|toml|env|ini|conf|txt|md|py|[jt]sx?|go|r[bs]|java|sh|pem|key|html)(?::\d+)*"
_FEW_WORDS = 4
_NEARBY = 3000  # characters
_ABOUT_A_PASSWORD = r"(?i)pass(?:word|phrase)|secret|token|^[\s,)+]|\b(?:the|your|is|must|for|to|not)\b"


def is_literal(found: re.Match[str]) -> bool:
    """For a place that can hold nothing but a password."""
    return not re.search(_PLACEHOLDER, _value(found))


def is_password(found: re.Match[str]) -> bool:
    """Any word may be a password, so what stands around it decides."""
    value = _value(found)
    if len(value) < 4 or not is_literal(found) or re.fullmatch(_ORDINARY_WORD, value):
        return False
    if _is_about_a_name(found):
        return is_random(found)
    if _is_shell_variable(found):
        is_code = re.match(r"[a-z_]+(?:\.[a-z_]+)*[(\[]|[A-Z]+(?:_[A-Z]+)+$", value)
        return _is_quoted(found) or not is_code
    if _is_quoted(found):
        is_name = re.fullmatch(r"(?i)[a-z_.-]*[_.-]pass(?:word|wd)?", value)
        return not is_name and not (" " in value and re.search(_ABOUT_A_PASSWORD, value))
    if re.match(_CODE, value) and not _is_left_open(found):
        return False
    if re.search(r"\d|[!@#$%^&*+]\w", value) and not re.fullmatch(r"[a-z]+\d*(?:_[a-z]+\d*)+", value):
        return True
    # Letters alone are a password only as a whole setting: not as an argument, a variable or the start of a sentence.
    after = found.string[found.end() : found.end() + 2]
    is_last = after[:1] in ("", "\n", "\r", "&", ";", '"', "\\") or after == " -"
    is_word = re.fullmatch(r"[A-Za-z-]+", found["secret"]) and not re.fullmatch("[a-z]+Password", value)
    return bool(is_last and is_word and not _is_variable(found))


def is_token(found: re.Match[str]) -> bool:
    """Parsers and models have tokens too, so a plain word does not count."""
    value = _value(found)
    if len(value) < 8 or " " in value or value.isdigit():
        return False
    is_named_secret = "secret" in found["name"].lower() and not re.fullmatch(r"[A-Z_]+|[a-z_]+_[a-z]+", value)
    is_set_outright = _is_shell_variable(found) or (is_named_secret and _is_quoted(found))
    stands_out = is_set_outright or _has_digit(value) or _is_too_long_for_a_word(value) or is_random(found)
    return stands_out and is_password(found)


def is_told(found: re.Match[str]) -> bool:
    """In a sentence, a password stands out by its digits, its quotes or its jumble."""
    value = _value(found)
    if re.fullmatch(_FILE, value):
        return False
    is_cited = found.groupdict().get("verb") and found["quote"] not in (None, "`")
    stands_out = (len(value) >= 6 and _has_digit(value)) or is_cited
    return is_random(found) or (bool(stands_out) and is_password(found))


def is_argument(found: re.Match[str]) -> bool:
    """After a secret's name in a call, where a label or another name may stand as well."""
    return " " not in _value(found) and is_told(found)


def is_default(found: re.Match[str]) -> bool:
    return is_literal(found) and not re.fullmatch(_ORDINARY_WORD, _value(found))


def is_printed(found: re.Match[str]) -> bool:
    """A word on a line of its own, where a secret was asked for. The less else there is, the less it must stand out."""
    value = _value(found)
    if re.fullmatch(_FILE, value) or not is_default(found):
        return False
    words = len(found.string[:_NEARBY].split(maxsplit=_FEW_WORDS))
    is_plain = "/" not in value and not value.isdigit()
    is_short_answer = words == 1 or (words <= _FEW_WORDS and _has_digit(value))
    return (is_plain and is_short_answer) or (is_random(found) and not re.search(r"[/.][a-z]{3,}[/.:]", value))


def is_random(found: re.Match[str]) -> bool:
    """Long, and changing between digits, small and capital letters more often than a name made of words."""
    value = _value(found)
    rest = re.sub(r"(?<![A-Za-z\d])[a-z]{3,}[_-]", "", value)
    changes = len(re.findall(r"(?=\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z](?![a-z]{2}))", rest))
    if len(rest) < 14 or changes < 4 or " " in value.replace("; ", ""):
        return False
    return (_is_quoted(found) or not re.match(_CODE, value)) and is_literal(found)


def is_header_value(found: re.Match[str]) -> bool:
    value = _value(found)
    is_name = re.fullmatch(r"_?(?:[A-Za-z][a-z]+[_.:/-]?)++|[A-Z_]+", value) or re.match(_CODE, value)
    return (not is_name or _is_too_long_for_a_word(value)) and is_literal(found)


def has_key_text(found: re.Match[str]) -> bool:
    return bool(re.search("[A-Za-z0-9+/]{12}", found[0]))


def _value(found: re.Match[str]) -> str:
    """Enough of it to judge, without the punctuation of the code or the sentence around it."""
    value = found["secret"][:200]
    return value if _is_quoted(found) or value.endswith("...") else value.rstrip(",;:.)]}")


def _is_about_a_name(found: re.Match[str]) -> bool:
    """The program 1Password, or a variable that a sentence cites."""
    before = found.string[max(0, found.start() - 2) : found.start()]
    is_program = before.endswith("1") and not before[:-1].isalnum() and found[0][:8].lower() == "password"
    is_cited = found.groupdict().get("quote") == "`" and re.fullmatch(r"[A-Z]+\d?(?:_[A-Z\d]+)+", found["secret"])
    return bool(is_program or is_cited)


def _is_left_open(found: re.Match[str]) -> bool:
    """`aB(x9$kLm2` begins like a call, but no line of code ends so."""
    is_last = found.string[found.end() : found.end() + 1] in ("", "\n", "\r")
    is_open = is_last and found["secret"][-1] not in ")]>([{,;"
    return is_open and bool(re.fullmatch(r"\w+[(\[<][^)\]>]+", found["secret"][:200]))


def _is_quoted(found: re.Match[str]) -> bool:
    return bool(found.groupdict().get("quote"))


def _is_variable(found: re.Match[str]) -> bool:
    """`password = word` is a setting in an INI file and an assignment in code, where the word is also used nearby."""
    if not found.groupdict().get("sign", "").startswith(" "):
        return False
    word, before = found["secret"], found.string[max(0, found.start() - _NEARBY) : found.start()]
    if before.endswith(("self.", "this.", "self._", "this._", "has_")) or re.match("[a-z]+[A-Z][a-z]", word):
        return True
    around = f"{before} {found.string[found.end() : found.end() + _NEARBY]}"
    as_a_name = rf"{word}(?![\w-])(?<![\w=:\"'-]{word})(?<![=:] {word})"  # not as another setting's value
    return word in around and bool(re.search(as_a_name, around))


def _is_shell_variable(found: re.Match[str]) -> bool:
    groups = found.groupdict()
    return groups.get("sign") == "=" and groups.get("name", "").isupper()


def _has_digit(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))


def _is_too_long_for_a_word(value: str) -> bool:
    return bool(re.search("[a-z]{20}|[A-Z]{20}", value))


CHECKS: dict[str, Callable[[re.Match[str]], bool]] = {
    "literal": is_literal,
    "password": is_password,
    "token": is_token,
    "told": is_told,
    "argument": is_argument,
    "default": is_default,
    "printed": is_printed,
    "random": is_random,
    "header": is_header_value,
    "key-text": has_key_text,
}
