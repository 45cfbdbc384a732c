"""Finding a lab, its settings and its files."""

import json
import os
import shutil

import pytest

from cockpit.errors import CockpitError
from cockpit.lab import places
from cockpit.lab.files import is_locked, locked, read_json, read_text, write_whole
from cockpit.lab.lab import Lab
from cockpit.lab.settings import load_settings


def test_a_lab_is_named_by_flag_then_variable_then_found_upward(lab, tmp_path, monkeypatch):
    with pytest.raises(CockpitError, match="cockpit init"):
        Lab.find()
    by_variable, by_flag = Lab.create(tmp_path / "variable"), Lab.create(tmp_path / "flag")
    (deep := lab.root / "a" / "b").mkdir(parents=True)
    monkeypatch.chdir(deep)
    assert Lab.find().root == lab.root
    monkeypatch.setenv("COCKPIT_LAB", str(by_variable.root))
    assert (Lab.find().root, Lab.find(str(by_flag.root)).root) == (by_variable.root, by_flag.root)


def test_init_again_keeps_the_lab_and_mends_a_deleted_marker(cockpit, lab, thread):
    assert cockpit.json("init")["created"] is False
    (lab.folder / "lab.json").write_text("{")
    assert "run `cockpit init`" in cockpit.error("session", "status")["message"]
    (lab.folder / "lab.json").unlink()
    cockpit.json("init")
    assert cockpit.json("session", "status")["thread_id"] == thread
    (lab.folder / "lab.json").write_text(json.dumps({"format": 99}))
    assert cockpit.error("session", "status")["code"] == "NEWER_FORMAT"


def test_a_copy_of_a_lab_has_its_own_tmux_server(lab, tmp_path):
    shutil.copytree(lab.root, tmp_path / "copy")
    assert Lab(tmp_path / "copy").tmux.socket != lab.tmux.socket


def test_a_runtime_folder_that_others_can_write_to_is_refused(tmp_path, monkeypatch):
    (tmp_path / "open").mkdir()
    (tmp_path / "open").chmod(0o777)
    monkeypatch.setenv("COCKPIT_RUNTIME_DIR", str(tmp_path / "open"))
    with pytest.raises(CockpitError, match="you alone"):
        places.runtime_folder("lab")


def test_variables_beat_the_labs_settings_which_beat_the_users(lab, monkeypatch):
    write_whole(places.user_config() / "cockpit.toml", "[panes]\nwidth = 60\nheight = 20\nwatch = 'poll'\n")
    (lab.root / "cockpit.toml").write_bytes("[panes]\r\nwidth = 70\r\nheight = 30\r\n".encode("utf-16"))
    monkeypatch.setenv("COCKPIT_PANES_WIDTH", "80")
    panes = load_settings(lab.root).panes
    assert (panes.width, panes.height, panes.watch) == (80, 30, "poll")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[panes]\n\nwidht = 90", r"line 3: panes.widht is not a known key. Correct it \(to width\?\)"),
        ("# note\npanes.width = 5", "line 2: panes.width should be greater"),
        ("[notify]\ncommand = 'open", "line 2"),
        ("format = 2", "format version 2"),
        pytest.param("format = " + "9" * 5000, "line 1", id="too many digits"),
    ],
)
def test_broken_settings_name_their_line_and_give_way_to_the_last_good_ones(lab, text, expected):
    (lab.root / "cockpit.toml").write_text("[panes]\nwidth = 77\n")
    assert lab.reload_settings() == ""
    (lab.root / "cockpit.toml").write_text(text)
    with pytest.raises(CockpitError, match=expected):
        load_settings(lab.root)
    assert ("cockpit.toml" in lab.reload_settings(), lab.settings.panes.width) == (True, 77)


def test_writing_replaces_a_link_and_keeps_a_private_file_private(tmp_path):
    (tmp_path / "target").write_text("kept")
    (tmp_path / "link").symlink_to(tmp_path / "target")
    write_whole(tmp_path / "link", "new", private=True)
    assert ((tmp_path / "target").read_text(), os.lstat(tmp_path / "link").st_mode) == ("kept", 0o100600)


def test_reading_names_the_limit_and_the_cause(tmp_path):
    (tmp_path / "big").write_bytes(b"x" * (2**20 + 1))
    for name, cause in {"big": "limit of 1 MiB for a prompt", "home": "Is a directory", "none": "No such file"}.items():
        with pytest.raises(CockpitError, match=cause):
            read_text(tmp_path / name, 2**20, "a prompt")


def test_json_may_nest_64_deep_and_brackets_in_a_string_do_not_count(tmp_path):
    (path := tmp_path / "a.json").write_text("[" * 64 + '"\\"[[["' + "]" * 64)
    assert read_json(path, 2**20, "a test")
    path.write_text("[" * 65 + "]" * 65)
    with pytest.raises(CockpitError, match="limit of 64"):
        read_json(path, 2**20, "a test")


def test_a_lock_is_seen_only_while_it_is_held(tmp_path):
    with locked(tmp_path / "lock", seconds=0):
        assert is_locked(tmp_path / "lock")
    assert not is_locked(tmp_path / "lock")


@pytest.mark.parametrize(("policy", "said"), [("~nobody-here/gate.toml", "~nobody-here"), ("\\u0000", "line 2")])
def test_a_path_in_the_settings_that_can_name_nothing_is_explained(cockpit, tmp_path, policy, said):
    (cockpit.root / "cockpit.toml").write_text(f'[reflexes]\npolicy = "{policy}"\n')
    (action := tmp_path / "action.json").write_text('{"tool_name": "Bash", "tool_input": {"command": "ls"}}')
    assert said in cockpit.error("reflex", "gate", "--file", action)["message"]
