"""Gemini CLI, Copilot CLI and OpenCode as tyl's model, against the loopback mock."""

import os
import sqlite3
from contextlib import closing

import pytest

from tests.harness.mock_model import HttpError, mock_model, text_of, use_in
from tests.harness.real_clients import find_client
from tests.host.models.test_ask import SCHEMA
from tyl.host.models.ask import ask
from tyl.host.models.model_choice import Model, Provider
from tyl.host.models.provider import LimitError, ModelError
from tyl.host.models.usage import Trigger, usage_today

pytestmark = [pytest.mark.more_clients, pytest.mark.parametrize("client", ["gemini", "copilot", "opencode"])]


def call(machine, client, url, prompt="Which port?"):
    machine.env.update(use_in(client, machine.home, url))
    machine.env["PATH"] = f"{os.path.dirname(find_client(client))}{os.pathsep}{machine.env['PATH']}"
    return ask(Model(Provider(client)), "Answer briefly.", prompt, SCHEMA, Trigger.AUTOMATIC)


def test_the_model_gets_the_text_alone_and_the_client_keeps_no_session(machine, client):
    secret = machine.write("diary.txt", "the wren sings", machine.home)
    with mock_model(['```json\n{"port": 6543}\n```']) as (url, requests):
        assert call(machine, client, url, f"/quit Welcher Port für die Brücke? @{secret}").value == {"port": 6543}
    (request,) = requests
    assert all(text in text_of(request) for text in ("Answer briefly.", '"port"', "Welcher Port für die Brücke?"))
    assert "the wren sings" not in text_of(request)
    assert [name for tool in request.get("tools") or () for name in tool.get("functionDeclarations", [tool])] == []
    assert usage_today()[:3] == (1, 100, 10)
    assert [file for file in machine.home.rglob("*") if file.is_file() and "Brücke" in content(file)] == []


def content(file):
    if ".db" not in file.name:
        return file.read_text(errors="replace")
    with closing(sqlite3.connect(file.with_suffix(".db"))) as database:  # its rows, not its free pages
        return "\n".join(database.iterdump())


def test_a_refused_key_is_an_error_of_one_line(machine, client):
    with mock_model((), then=HttpError(401, "authentication_error")) as (url, _), pytest.raises(ModelError) as caught:
        call(machine, client, url)
    assert not isinstance(caught.value, LimitError) and "\n" not in str(caught.value)
