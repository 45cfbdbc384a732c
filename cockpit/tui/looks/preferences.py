"""The user's themes, layouts and keys, beside the ones that ship. A broken file is reported and passed over."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from textual.keys import Keys

from cockpit.errors import CockpitError
from cockpit.lab import places, ui_defaults
from cockpit.lab.files import write_whole
from cockpit.lab.names import check_name
from cockpit.lab.settings import Settings, Table, load_settings
from cockpit.lab.tomlfile import TomlFile, overlay
from cockpit.tui.looks import checked
from cockpit.tui.looks.formats import KeyFile, LayoutFile, ThemeFile
from cockpit.tui.looks.layouts import Node
from cockpit.tui.looks.themes import Theme
from cockpit.tui.opening import Look

_NAMED_KEYS = {key.value for key in Keys} | {"space", "shift+tab"}


class Preferences:
    """`default_keys` are each action's keys, by its id."""

    def __init__(self, lab_root: Path, default_keys: Mapping[str, tuple[str, ...]]) -> None:
        self._root, self._default_keys = lab_root, default_keys
        self._stamps: checked.Stamps | None = None
        self.settings = Settings()
        self.themes: dict[str, Theme] = {}
        self.layouts: dict[str, Node] = {}
        self.keys = dict(default_keys)
        self.problems: list[str] = []
        self.reload()

    def reload(self) -> bool:
        """False if no file has changed."""
        config = places.user_config()
        own = checked.stamps_of(checked.own_files())
        stamps = own + checked.stamps_of([config / "keys.toml", *places.settings_files(self._root)])
        if stamps == self._stamps:
            return False
        self._stamps, self.problems = stamps, []
        try:
            self.settings = load_settings(self._root)
        except CockpitError as error:
            self.problems.append(f"{error} The last good settings are in use.")
        # A user's theme need only name the colours that differ from the dark one's.
        dark = TomlFile.read(places.shipped("themes") / "dark.toml").data
        tables = {"themes": self._load("themes", ThemeFile, dark), "layouts": self._load("layouts", LayoutFile, {})}
        checked.keep(own, tables)
        self.themes = {name: Theme.of(table) for name, table in tables["themes"].items()}
        self.layouts = {name: Node.of(table) for name, table in tables["layouts"].items()}
        self.keys = self._load_keys(config / "keys.toml")
        for kind, name, known in (
            ("theme", self.settings.ui.theme, [*self.themes]),
            ("layout", self.settings.ui.layout, ["auto", *self.layouts]),
        ):
            if name not in known:
                self.problems.append(
                    f"There is no {kind} {name!r}, so the default is in use. Use one of: {', '.join(known)}."
                )
        return True

    def look(self, chosen_theme: str) -> Look:
        ui, themes = self.settings.ui, self.themes
        return Look(
            themes.get(chosen_theme) or themes.get(ui.theme) or themes[ui_defaults.THEME],
            ui.ascii,
            self.layouts,
            ui.layout,
        )

    def save_layout(self, name: str, layout: Node) -> Path:
        path = places.user_config() / "layouts" / f"{check_name(name, 'a layout').lower()}.toml"
        write_whole(path, layout.to_toml())
        self.reload()
        return path

    def _load(self, folder: str, model: type[Table], base: dict[str, object]) -> dict[str, dict[str, Any]]:
        loaded = {}
        for path in (*checked.files_in(places.shipped(folder)), *checked.files_in(places.user_config() / folder)):
            try:
                file = TomlFile.read(path)
                loaded[path.stem.lower()] = file.validate(model, overlay(base, file.data)).model_dump()
            except CockpitError as error:
                self.problems.append(f"{error} The default is in use.")
        return loaded

    def _load_keys(self, path: Path) -> dict[str, tuple[str, ...]]:
        try:
            chosen = _read_keys(TomlFile.read(path), self._default_keys) if path.exists() else {}
        except CockpitError as error:
            self.problems.append(f"{error} The default keys are in use.")
            chosen = {}
        # A key that the user has given to one action no longer does what it did by default.
        taken = {key for keys in chosen.values() for key in keys}
        return {
            action: tuple(key for key in keys if key not in taken) for action, keys in self._default_keys.items()
        } | chosen


def _read_keys(file: TomlFile, known: Mapping[str, object]) -> dict[str, tuple[str, ...]]:
    chosen: dict[str, tuple[str, ...]] = {}
    for action, written in file.validate(KeyFile).keys.items():
        if action not in known:
            raise file.error(["keys", action], "is not an action. The help screen lists their ids")
        keys = tuple(
            key if len(key) == 1 else key.lower() for key in ([written] if isinstance(written, str) else written) if key
        )
        for key in keys:
            if len(key) > 1 and key not in _NAMED_KEYS:
                raise file.error(
                    ["keys", action], f"has the unknown key {key!r}. Use one character, or a name such as ctrl+e or f5"
                )
            if other := next((name for name, used in chosen.items() if key in used), None):
                raise file.error(["keys", action], f"has the key {key!r}, which {other} has too. Change one")
        chosen[action] = keys
    return chosen
