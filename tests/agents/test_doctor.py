"""`cockpit doctor`."""


def checks(cockpit, status):
    return {check["name"]: check for check in cockpit.json("doctor", status=status)["checks"]}


def test_a_sound_lab_passes_and_a_missing_cli_is_a_warning_with_its_fix(cockpit):
    found = checks(cockpit, 0)
    assert [found[name]["status"] for name in ("tmux", "settings", "ledger", "key")] == ["ok"] * 4
    assert (found["claude"]["status"], "npm install" in found["claude"]["fix"]) == ("warn", True)


def test_every_failure_is_listed_with_a_fix(cockpit, lab, thread, monkeypatch):
    cockpit.drop("BlueLake", "bad.json", "{")
    cockpit.json("session", "status")
    (lab.root / "cockpit.toml").write_text("[panes]\nwatch = 'often'\n")
    (lab.folder / "profiles").mkdir()
    (lab.folder / "profiles" / "mine.toml").write_text("[[rule]]\nname = 'x'\nstate = 'idle'\ntext = '('\n")
    monkeypatch.setenv("PATH", "/nonexistent")
    found = checks(cockpit, 1)
    assert "install tmux" in found["tmux"]["fix"]
    assert "cockpit.toml, line 2" in found["settings"]["detail"]
    assert "mine.toml, line 4" in found["profile mine"]["detail"]
    assert "bad.json" in found["mail"]["detail"]
    assert all(check["fix"] for check in found.values() if not check["ok"])


def test_an_old_tmux_is_named(cockpit, tmp_path, monkeypatch):
    (tmp_path / "tmux").write_text("#!/bin/sh\necho tmux 3.1c\n")
    (tmp_path / "tmux").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "3.1 is too old" in checks(cockpit, 1)["tmux"]["detail"]
