"""All that the site takes from Material for MkDocs: two stylesheets. Its pages and scripts are tyl's own.

They style what is inside `.md-typeset`, in the colours that `data-md-color-scheme` chooses on the body.
"""

from importlib.resources import files

from tyl.host.files import bundled

_CREDIT = b"/* Material for MkDocs, copyright Martin Donath, under the MIT license */\n"
_MATERIAL = ("main.", "palette.")


def theme_files() -> dict[str, bytes]:
    """By address. The logo and the colours are also the manual's."""
    sheets = list(files("material").joinpath("templates/assets/stylesheets").iterdir())
    chosen = (sheet for name in _MATERIAL for sheet in sheets if sheet.name.startswith(name))
    style = b"\n".join(sheet.read_bytes() for sheet in chosen if sheet.name.endswith(".css"))
    shared = {f"assets/{file.name}": file.read_bytes() for file in (bundled("site") / "theme" / "assets").iterdir()}
    return {"assets/theme.css": _CREDIT + style.replace(b"sourceMappingURL", b""), **shared}
