"""The cockpit's entries in a CLI's settings: in a project's file, and in Gemini's private home."""

import json
import random
import uuid
from pathlib import Path

import pytest

from cockpit.agents import controls, launch
from cockpit.agents.roster import AgentAdded, Roster
from panes import hook_settings, jsonc
from panes.errors import PaneError
from tests.support import THREAD, wait_for, write_profile

COMMENTED = """\
// Team settings
{
  "theme": "dark", // agreed in March
  /* servers */
  "mcpServers": {
    "ours": {"command": "a"} // slow
  },
  "list": [1, /* two */ 2, 3]
}
"""


class TestProjectSettings:
    COMMAND = "/venv/python /venv/hook.py gemini"

    @pytest.fixture
    def path(self, tmp_path):
        (tmp_path / ".gemini").mkdir()
        return tmp_path / ".gemini" / "settings.json"

    def merge(self, path, command=COMMAND):
        hook_settings.merge_in(path, ["AfterAgent"], command, path.parent.parent / "backup")
        return [group["hooks"][0]["command"] for group in hook_settings.read(path)["hooks"]["AfterAgent"]]

    def take_out(self, path, command=COMMAND):
        hook_settings.take_out(path, command, path.parent.parent / "backup")

    @pytest.mark.parametrize(
        "original",
        [
            b"",
            b"{}",
            b'{"hooks": {}}',
            b'{"hooks": {"AfterAgent": []}}',
            b'\xef\xbb\xbf{\r\n\t// mine\r\n\t"url": "a://b/*c*/\\ud800" /* too */\r\n}',
            '{"theme": "naïve"}'.encode("utf-16"),
            b'{"hooks": {"disabled": ["x"], "AfterAgent": [{"hooks": [{"command": "mine"}]}]}}',
        ],
    )
    def test_the_users_bytes_and_permissions_come_back(self, path, original):
        path.write_bytes(original)
        path.chmod(0o600)
        assert self.merge(path) == self.merge(path) == [*["mine"] * (b'"mine"' in original), self.COMMAND]
        self.take_out(path)
        assert (path.read_bytes(), path.stat().st_mode & 0o777) == (original, 0o600)

    def test_a_file_that_we_made_goes_with_its_folder(self, path):
        self.merge(path)
        self.take_out(path)
        assert not path.parent.exists()

    def test_what_the_user_changed_meanwhile_stays(self, path):
        path.write_text('{"a": 1}')
        self.merge(path)
        path.write_text(json.dumps(json.loads(path.read_bytes()) | {"b": 2}))
        self.take_out(path)
        assert json.loads(path.read_bytes()) == {"a": 1, "b": 2}

    def test_two_profiles_share_it_and_an_old_installations_hook_is_replaced(self, path):
        path.write_text("{} // mine")
        self.merge(path, "/old/python /old/hook.py gemini")
        other = self.COMMAND + "-pro"
        assert (self.merge(path), self.merge(path, other)) == ([self.COMMAND], [self.COMMAND, other])
        self.take_out(path)
        assert other in path.read_text()
        self.take_out(path, other)
        assert path.read_text() == "{} // mine"

    @pytest.mark.parametrize("broken", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"AfterAgent": 5}}'])
    def test_a_broken_file_is_named_and_left_alone(self, path, broken):
        path.write_text(broken)
        with pytest.raises(PaneError, match=r"settings\.json can't be read"):
            self.merge(path)
        assert path.read_text() == broken

    def test_comments_stay_while_it_is_merged_and_after_the_user_has_edited_it(self, path):
        path.write_text(COMMENTED)
        self.merge(path)
        assert jsonc.comments(path.read_text()) == jsonc.comments(COMMENTED)
        path.write_text(path.read_text().replace('"dark",', '"light", /* new */'))
        self.take_out(path)
        assert path.read_text() == COMMENTED.replace('"dark",', '"light", /* new */')


def test_any_edit_gives_the_wanted_value_and_keeps_every_comment():
    chance = random.Random(1)

    def value(depth):
        kind, size = chance.randrange(3) if depth else 0, chance.randrange(4)
        if kind == 0:
            return chance.choice([1, True, None, "a // b", "]"])
        items = [value(depth - 1) for _ in range(size)]
        return items if kind == 1 else dict(zip(chance.sample("abcd", size), items, strict=True))

    for _ in range(1500):
        words = json.dumps(value(3), indent=1, separators=("\n,", "\n:\n")).split("\n")
        gaps = (chance.choice(["", " ", "\r\n ", f"// {n},\n", f"/*{n}*/"]) for n in range(len(words)))
        text = "".join(word + gap for word, gap in zip(words, gaps, strict=True))
        edited = jsonc.edited(text, wanted := value(3))
        assert (jsonc.parse(edited), jsonc.comments(edited)) == (wanted, jsonc.comments(text)), text


@pytest.fixture
def launch_gemini(lab):
    """Launches a stand-in as Gemini, and returns the `.gemini` folder that it is given."""
    spec = AgentAdded(name="Gem", profile="gemini", pane=True, command=["sh", "-c", "echo $GEMINI_CLI_HOME; cat", "-"])

    lab.ledger.append(spec, actor="operator", thread=THREAD)

    def start():
        launch.start(lab, lab.ledger.fold(Roster).get("Gem"), "operator")
        return Path(wait_for(lambda: "".join(controls.tail(lab, lab.ledger.fold(Roster).get("Gem"), 9))), ".gemini")

    return start


class TestGeminiHome:
    @pytest.fixture
    def own(self):
        (folder := Path.home() / ".gemini").mkdir()
        (folder / "settings.json").write_text(COMMENTED)
        (folder / "oauth_creds.json").write_text("made-up login")
        return folder

    def test_it_has_the_users_files_and_neither_they_nor_the_project_change(self, lab, own, launch_gemini):
        private = launch_gemini()
        settings = json.loads((private / "settings.json").read_bytes())
        assert (settings["theme"], list(settings["mcpServers"])) == ("dark", ["ours", "cockpit"])
        assert "hook.py" in settings["hooks"]["AfterAgent"][0]["hooks"][0]["command"]
        assert (private / "settings.json").stat().st_mode & 0o077 == 0
        assert [(private / name).resolve().parent for name in ("oauth_creds.json", "tmp")] == [own.resolve()] * 2
        assert (own / "settings.json").read_text() == COMMENTED
        assert not (lab.root / ".gemini").exists()

    def test_the_next_launch_follows_the_user_and_keeps_what_was_chosen_in_the_pane(self, own, launch_gemini):
        private = launch_gemini()
        for name in ("oauth_creds.json", "made-here.json"):
            (private / name).unlink(missing_ok=True)
            (private / name).write_text("written by Gemini")
        chosen = json.loads((private / "settings.json").read_bytes()) | {"security": {"auth": "chosen"}}
        (private / "settings.json").write_text(json.dumps(chosen))
        (own / "settings.json").write_text('{"theme": "light"}')
        (own / "oauth_creds.json").unlink()

        for _ in range(2):
            settings = json.loads((launch_gemini() / "settings.json").read_bytes())
            assert (settings["theme"], settings["security"], "list" in settings) == ("light", {"auth": "chosen"}, False)
        assert [(private / name).exists() for name in ("oauth_creds.json", "made-here.json")] == [False, True]

    @pytest.mark.parametrize("edited", [False, True])
    def test_entries_left_in_the_project_are_taken_out_and_its_comments_come_back(self, lab, launch_gemini, edited):
        backup = lab.folder / "backups" / f"{uuid.uuid5(uuid.NAMESPACE_URL, '.').hex}-settings.json"
        path, hook = lab.root / ".gemini" / "settings.json", {"AfterAgent": "/old/python /old/hook.py gemini"}
        merged = json.dumps(hook_settings.with_ours(jsonc.parse(COMMENTED), hook, {"args": ["--pane-only"]}), indent=2)
        for file, text in ((backup, COMMENTED), (path, merged.replace("dark", "light") if edited else merged)):
            file.parent.mkdir()
            file.write_text(text)
        launch_gemini()
        assert path.read_text() == (COMMENTED.replace("dark", "light") if edited else COMMENTED)
        assert not backup.exists()


def test_another_clis_file_is_merged_in_the_project_but_never_in_the_home_folder(lab, cockpit):
    write_profile(lab, "other", '[replies]\nproject_settings = "o.json"\nhooks = {Stop = "finished"}')
    who = ("agent", "add", "--name", "Amber", "--profile", "other")
    assert cockpit.error(*who, "--cwd", Path.home(), "--", "cat")["code"] == "HOME_FOLDER"
    cockpit.json(*who, "--", "cat")
    assert "hook.py" in (lab.root / "o.json").read_text()
    cockpit.json("down")
    assert not (lab.root / "o.json").exists()
