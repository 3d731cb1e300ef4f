import json

from hypothesis import given
from hypothesis import strategies as st

from tyl.clients.settings_files import rewrite

scalars = st.none() | st.booleans() | st.integers() | st.text(max_size=5)
values = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner), max_leaves=12
)
settings = st.dictionaries(st.text(max_size=3), values, min_size=1, max_size=4)


@st.composite
def saved(draw):
    text = json.dumps(
        draw(settings),
        indent=draw(st.sampled_from([None, 2, 4, "\t"])),
        separators=draw(st.sampled_from([(",", ":"), (",", ": "), (",", " : ")])),
        ensure_ascii=draw(st.booleans()),
    )
    line_end = draw(st.sampled_from(["\n", "\r\n"]))
    return text.replace("\n", line_end) + draw(st.sampled_from(["", line_end]))


@given(saved(), settings)
def test_the_new_text_holds_the_new_value(text, value):
    assert json.dumps(json.loads(rewrite(text, value))) == json.dumps(value)


@given(saved(), values)
def test_adding_a_key_and_taking_it_out_gives_the_bytes_back(text, value):
    added = rewrite(text, {**json.loads(text), "added": value})
    assert rewrite(added, json.loads(text)) == text


def test_additions_follow_the_layout_around_them():
    text = '{\n\t"allow": ["a", "b"],\n\t"cost": 1.50\n}\n'
    value = {"allow": ["a", "b", "c"], "cost": 1.5, "new": {"x": 1}}
    assert rewrite(text, value) == '{\n\t"allow": ["a", "b", "c"],\n\t"cost": 1.50,\n\t"new": {\n\t\t"x": 1\n\t}\n}\n'


def test_values_that_python_holds_equal_stay_what_they_were():
    assert rewrite('{"a": [1, true, 1.0]}', {"a": [1, True, 1.0, 2]}) == '{"a": [1, true, 1.0, 2]}'
