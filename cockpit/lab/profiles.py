"""The agent profiles: the built-in ones, then the user's, then the lab's. A broken one costs only itself."""

from pathlib import Path
from typing import Any

from cockpit.errors import CockpitError
from cockpit.lab import places
from cockpit.lab.tomlfile import TomlFile, overlay
from panes.profile import BUILT_IN, Profile


class Profiles:
    def __init__(self, lab_folder: Path | None = None) -> None:
        self._folders = [
            BUILT_IN,
            places.user_config() / "profiles",
            *([lab_folder / "profiles"] if lab_folder else []),
        ]
        self._loaded: dict[str, Profile] = {}
        self._stamps: list[tuple[Path, int]] = []

    def names(self) -> list[str]:
        return sorted({path.stem.lower() for path in self._files()})

    def get(self, name: str) -> Profile:
        name = name.lower()
        if name not in self._loaded:
            if name not in self.names():
                cause = f"There is no profile {name!r}. Use one of: {', '.join(self.names())}"
                raise CockpitError("UNKNOWN_PROFILE", f"{cause}; or write {self._folders[1] / 'NAME.toml'}.")
            self._loaded[name] = self._load(name, [])[0]
        return self._loaded[name]

    def reload_changed(self) -> None:
        stamps = [(path, path.stat().st_mtime_ns) for path in self._files()]
        if stamps != self._stamps:
            self._stamps, self._loaded = stamps, {}

    def _files(self) -> list[Path]:
        return [path for folder in self._folders for path in sorted(folder.glob(places.TOML_FILES))]

    def _load(self, name: str, within: list[Path]) -> tuple[Profile, dict[str, Any]]:
        """A file may extend the profile of its own name that it hides."""
        path = [path for path in self._files() if path.stem.lower() == name and path not in within][-1]
        file = TomlFile.read(path)
        parent = file.data.pop("extends", None)
        data = file.data | {"name": name}
        profile = file.validate(Profile, data)
        if parent is None:
            return profile, data
        if not any(other.stem.lower() == parent and other not in (*within, path) for other in self._files()):
            raise file.error(["extends"], f"names no other profile. Use one of: {', '.join(self.names())}")
        inherited = self._load(parent, [*within, path])[1]
        # The file's own rules and boxes are tried before the inherited ones.
        data = overlay(inherited, data) | {
            key: [*data.get(key, ()), *inherited.get(key, ())] for key in ("rule", "input_box")
        }
        return file.validate(Profile, data), data
