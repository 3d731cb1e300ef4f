"""The MCP reference memory server: entities and relations, one JSON object a line."""

import re
from collections import defaultdict

from tyl.host.records import NamedTuple
from tyl.importers.source import Found, FoundNote, SourceRequest, damaged, json_objects, origin, required_path
from tyl.importers.source_projects import UNKNOWN
from tyl.sessions.payloads import Payload
from tyl.vault.notes.note import PEOPLE_TYPES


class Entity(NamedTuple):
    kinds: list[str]
    observations: list[str]
    relations: list[tuple[str, str]]


def read(request: SourceRequest) -> Found:
    file = required_path(request, "the server's memory.jsonl")
    entities: dict[str, Entity] = defaultdict(lambda: Entity([], [], []))
    for place, fields in json_objects(file):
        line, observed = Payload(fields), fields.get("observations", [])
        if line.text("from") and line.text("to"):
            entities[line.text("from")].relations.append((line.text("relationType"), line.text("to")))
        elif line.text("name") and "entityType" in fields and isinstance(observed, list):
            entity = entities[line.text("name")]
            entity.kinds.append("-".join(line.text("entityType").lower().split()))
            entity.observations.extend(Payload(each).text("text") or str(each) for each in observed)
        else:
            raise damaged(place, "is neither an entity nor a relation")
    for name, entity in entities.items():
        type = next((kind for kind in entity.kinds if kind in PEOPLE_TYPES), "fact")
        relations = [f"{verb} {_link(to) if to in entities else to}" for verb, to in entity.relations]
        body = "\n".join(f"- {line}" for line in dict.fromkeys((*entity.observations, *relations)))
        header = {"type": type, "title": name, "tags": list(dict.fromkeys(entity.kinds)), "origin": origin(file)}
        is_project = not {"project", "repository"}.isdisjoint(entity.kinds)
        project = None if type in PEOPLE_TYPES else request.projects.named(name) if is_project else UNKNOWN
        yield FoundNote(
            f"{origin(file)}: {name}", f"{origin(file)} {name}", body, header, project=project, names=(_target(name),)
        )


def _link(name: str) -> str:
    label = " ".join(name.replace("[", "(").replace("]", ")").split())
    return f"[[{_target(name)}|{label}]]"


def _target(name: str) -> str:
    """Without the signs that mean something in a link."""
    return " ".join(re.sub(r"[\[\]|#`/\\%]", lambda sign: f"%{ord(sign[0]):X}", name).split())
