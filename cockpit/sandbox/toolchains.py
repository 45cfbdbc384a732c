"""Finds the folders outside a project that its tools need, so that the rest of the home folder can stay hidden."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from cockpit.sandbox.files import home_folders, is_within
from cockpit.sandbox.frozen import Frozen

SYSTEM = (
    *("/var/lib/texmf", "/var/lib/ghc", "/var/lib/gems", "/var/cache/fontconfig"),
    *("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/sys", "/nix/store", "/gnu/store"),
)
_ADDED_SOFTWARE = ("/opt", "/usr/local", "/snap")
_IN_HOME = """
    .cargo .rustup .pyenv .nvm .volta .fnm .asdf .rbenv .rvm .sdkman .ghcup .opam .elan .local/lib .bun/install
    .m2/repository .m2/wrapper .gradle/caches .gradle/wrapper .gradle/jdks .ivy2/cache .nuget/packages .npm/_cacache
    .gem/ruby .cabal/store .julia/packages .julia/artifacts .julia/juliaup .pub-cache/hosted .hex/packages go/pkg/mod
    .tool-versions .python-version .nvmrc .config/mise/config.toml Library/Python
"""
_IN_DATA = "uv/python pnpm mise fnm virtualenvs hatch/env gem/ruby"
_IN_CACHE = "pypoetry/virtualenvs uv go-build ms-playwright node/corepack yarn coursier ccache"
_VARIABLES = """
    VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYTHONHOME PYTHONPATH UV_PYTHON_INSTALL_DIR UV_PROJECT_ENVIRONMENT CARGO_HOME
    RUSTUP_HOME NVM_DIR VOLTA_HOME NODE_PATH JAVA_HOME GOROOT GOMODCACHE GOCACHE GEM_HOME GEM_PATH PERL5LIB DOTNET_ROOT
    LD_LIBRARY_PATH LIBRARY_PATH CPATH PKG_CONFIG_PATH CARGO_TARGET_DIR
"""
# A folder with one of these is an installation as a whole. Of another, only the parts beside `bin` are shown.
_INSTALLATION_MARKS = ("pyvenv.cfg", "conda-meta", "shims", "Cellar", "pkg/tool", "lib/modules", "lib/rustlib")
_BESIDE_BIN = ("lib", "lib64", "libexec", "include", "share")
_SHARED = ("/tmp", "/var/tmp", "/var/lib", "/run", "/mnt", "/media", "/srv", "/dev", "/proc", "/private/tmp")
_SHARED_IN_HOME = (".config", ".cache", ".local/share", ".local/state", ".ssh")
_QUOTED_PATH = re.compile(r"""['"](/[^'"\n]+)['"]""")


def homes(env: Mapping[str, str]) -> list[str]:
    """Return the run's home folder, and then any other that is the user's."""
    given = env.get("HOME", "")
    first = given if os.path.isabs(given) else str(Path.home())
    return list(dict.fromkeys([os.path.realpath(first), *map(str, sorted(home_folders()))]))


def needed_paths(frozen: Frozen, env: Mapping[str, str]) -> list[str]:
    """Return the existing paths that tools need, as they are named: some lead through links."""
    home = homes(env)[0]
    data, cache = env.get("XDG_DATA_HOME") or f"{home}/.local/share", env.get("XDG_CACHE_HOME") or f"{home}/.cache"
    found = list(_ADDED_SOFTWARE)
    for base, known in ((home, _IN_HOME), (data, _IN_DATA), (cache, _IN_CACHE)):
        found += [f"{base}/{name}" for name in known.split()]
    found += [path for name in _VARIABLES.split() for path in env.get(name, "").split(os.pathsep)]
    for folder in dict.fromkeys(env.get("PATH", "").split(os.pathsep)):
        if os.path.isabs(folder) and not _is_provided(frozen, folder):
            found += _for_programs(folder)
    found += _dependency_folders(frozen)
    for folder in list(dict.fromkeys(found)):
        if os.path.isabs(folder) and os.path.isfile(f"{folder}/pyvenv.cfg"):
            found += _for_environment(folder)
    too_wide = [data, cache, *_SHARED, *(f"{one}/{name}" for one in homes(env) for name in _SHARED_IN_HOME)]
    return [
        path
        for path in dict.fromkeys(found)
        if os.path.isabs(path)
        and os.path.exists(path)
        and not _is_provided(frozen, path)
        and (path in _ADDED_SOFTWARE or not any(is_within(wide, os.path.realpath(path)) for wide in too_wide))
    ]


def _is_provided(frozen: Frozen, path: str) -> bool:
    """Say whether a path is the system's or the project's."""
    if is_within(path, "/usr/local"):
        return False
    real = os.path.realpath(path)
    return is_within(real, frozen.facts.root) or any(is_within(path, top) and is_within(real, "/usr") for top in SYSTEM)


def _dependency_folders(frozen: Frozen) -> list[str]:
    """Return the project's ignored folders. Tracked files may be a stranger's, so they never widen what is shown."""
    usual = [os.path.normpath(f"{top}/{name}") for top in (".", frozen.folder) for name in (".venv", "node_modules")]
    linked = [path for path in usual if path not in frozen.sources and os.path.islink(frozen.source / path)]
    return [f"{frozen.root}/{path}" for path in frozen.facts.borrowed + linked]


def _for_programs(folder: str) -> Iterator[str]:
    """Yield a folder on the PATH, its installation, and those of the programs that it links to."""
    yield folder
    yield from _installation(os.path.realpath(folder))
    with suppress(OSError), os.scandir(folder) as listing:
        links = [entry.path for entry in listing if entry.is_symlink()]
        targets = {os.path.join(folder, target) for link in links if "/" in (target := os.readlink(link))}
        targets = {target for target in targets if not target.startswith(("/usr/bin/", "/bin/"))}
        targets = {target for target in targets if os.path.isfile(target) and os.access(target, os.X_OK)}
        yield from targets
        for holder in {os.path.dirname(os.path.realpath(target)) for target in targets}:
            yield from _installation(holder)


def _installation(folder: str) -> list[str]:
    top, name = os.path.split(folder)
    if "/node_modules/" in folder:
        return [folder.partition("/node_modules/")[0] + "/node_modules"]
    if name not in ("bin", "sbin", "shims", "condabin"):
        return []
    if Path(top) in home_folders():
        return [folder]
    if os.path.basename(top) != ".local" and any(os.path.exists(f"{top}/{mark}") for mark in _INSTALLATION_MARKS):
        return [top]
    return [folder, *(f"{top}/{part}" for part in _BESIDE_BIN)]


def _for_environment(folder: str) -> Iterator[str]:
    """Yield what a Python environment needs: its base Python, and the code of its editable installs."""
    with suppress(OSError):
        yield os.path.join(folder, "bin", os.readlink(f"{folder}/bin/python"))
    yield from _installation(os.path.dirname(os.path.realpath(f"{folder}/bin/python")))
    if base := re.search(r"^home *= *(.+)", _text(f"{folder}/pyvenv.cfg"), re.MULTILINE):
        yield base[1]
        yield from _installation(os.path.realpath(base[1]))
    yield from editable_paths(folder)


def editable_files(environment: str) -> list[str]:
    """Return the files by which an environment's editable installs point at their code."""
    packages = glob.glob(f"{glob.escape(environment)}/lib/python*/site-packages")
    wanted = re.compile(r".*\.(pth|egg-link)|_+editable.*\.py")
    return [f"{folder}/{name}" for folder in packages for name in os.listdir(folder) if wanted.fullmatch(name)]


def editable_paths(environment: str) -> Iterator[str]:
    for file in editable_files(environment):
        text = _text(file)
        yield from _QUOTED_PATH.findall(text) if file.endswith(".py") else re.findall(r"^/.*", text, re.MULTILINE)


def _text(path: str) -> str:
    try:
        return os.fsdecode(Path(path).read_bytes())
    except OSError:
        return ""
