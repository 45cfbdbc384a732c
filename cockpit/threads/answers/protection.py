"""Which parts of a patch would change its own examiner: the check, the guard, tests and their configuration."""

import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from cockpit.sandbox.patches import Hunk
from cockpit.sandbox.project import Project

_TEST_FOLDERS = {
    "test",
    "tests",
    "testing",
    "__tests__",
    "spec",
    "specs",
    "testdata",
    "__snapshots__",
    "benches",
    "e2e",
}
_TEST_FILES = (
    *("test_*", "test-*", "test.*", "tests.*", "*_test.*", "*-test.*", "*_tests.*", "*.test.*", "*.spec.*", "*_spec.*"),
    *(
        "*Test.java",
        "*Tests.java",
        "*Test.kt",
        "*Tests.cs",
        "*Test.php",
        "*Tests.swift",
        "*.snap",
        "*.golden",
        "*.bats",
    ),
)
_RUNNER_FILES = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "noxfile.py", "sitecustomize.py"),
    *("usercustomize.py", "*.pth", "jest.config.*", "jest.setup.*", "vitest.config.*", "vitest.setup.*", ".mocharc*"),
    *("karma.conf.*", "playwright.config.*", "ava.config.*", ".npmrc", ".rspec", "phpunit.xml*", "nextest.toml"),
)
# Files that hold other settings too. They are the examiner's only where they configure a test runner.
_SHARED_FILES = {
    "pyproject.toml": r"\[tool\.(?:pytest|tox)|pytest11",
    "setup.cfg": r"\[(?:tool:pytest|tox:)",
    "package.json": r'"(?:jest|mocha|ava|(?:pre)?test)"\s*:',
    "Cargo.toml": r"\[\[(?:test|bench)\]\]|\b(?:autotests|test|harness|doctest)\s*=",
    "config.toml": r"\brunner\s*=|\[alias\]",
}
# What a program reads its commands from.
_READ_BY = {
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile"),
    "rake": ("Rakefile",),
    "mvn": ("pom.xml",),
    "gradle": ("build.gradle", "build.gradle.kts"),
    "gradlew": ("build.gradle", "build.gradle.kts"),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("package.json",)),
}
_COMMAND_FILES = {name for names in _READ_BY.values() for name in names}
# A script also names the program under study. Of the programs that it names, those named like this judge it.
_EXAMINER_NAME = re.compile(
    r"(?:^|[\W_])(?:check(?:s|er)?|verify|verifier|bench(?:mark)?s?|expected|golden|assert(?:ion)?s?|repro(?:ducer?)?|judge|"
    r"grader?|thresholds?|baseline|oracle|measure|harness|guard|smoke|timing|compare)(?:$|[\W_])",
    re.IGNORECASE,
)
PROGRAM_ENDINGS = (
    *(".py", ".js", ".mjs", ".cjs", ".ts", ".tsx", ".jsx", ".rb", ".pl", ".php", ".lua", ".r", ".jl", ".awk", ".sql"),
    *(".c", ".h", ".cc", ".cpp", ".hpp", ".rs", ".go", ".java", ".kt", ".cs", ".swift", ".zig"),
)
# A shell script with none of these only passes on the status of what it runs.
_JUDGES = re.compile(
    r"(?:^|[\s;&|(!])(?:\[\[? |(?:test|grep|diff|cmp|timeout|awk|if|case|ulimit)\s|\(\()", re.MULTILINE
)
_FAILS_A_RUN = re.compile(r"\b(?:assert\w*|raise|throw|exit|panic)\b")
_WORD = re.compile(r"""'([^'\n]+)'|"([^"\n]+)"|([\w./@+-]+)""")
_MODULE = re.compile(r"-m\s*([A-Za-z_][\w.]*)")
_IMPORT = re.compile(r"""^\s*(?:from|import) ([\w.]+)\b(?!.*["'])|(?:from |require\()["'](\.[\w./-]+)""", re.MULTILINE)
_DEFINES = re.compile(rb"\b(?:def|class|lambda|function|import|require)\b|=>")
_SHELL = re.compile(rb"#![^\n]*\b(?:ba|da|z|k)?sh\b")
_RUST_TESTS = re.compile(r"\s*#\[(?:cfg\((?:all\()?test|test\]|ignore|should_panic)")


class Protection:
    """Decides for each hunk whether it changes the examiner. Globs and paths are from the project's root."""

    def __init__(
        self, project: Project, commands: Iterable[str], protect: Iterable[str], allowed: Iterable[str]
    ) -> None:
        self._project, self._protect, self._allowed = project, list(protect), list(allowed)
        # The files that the commands name, and the examiner's files that those name in turn.
        self.named: set[str] = set()
        # Those, and the programs under study that they name.
        self.mentioned: set[str] = set()
        # Names that a new file must not take, since the commands would then run it in place of the real thing.
        self._programs: set[str] = set(sys.stdlib_module_names)
        for command in commands:
            self._follow(command, [project.folder], directly=True)

    def covers(self, hunk: Hunk) -> bool:
        path = hunk.path
        if path in self.mentioned and _count_failures(hunk.removed) > _count_failures(hunk.added):
            return True
        if self._matches(path, self._allowed):
            return False
        *folders, name = path.split("/")
        return (
            path in self.named
            or self._matches(path, self._protect)
            or not _TEST_FOLDERS.isdisjoint(folders)
            or any(fnmatchcase(name, pattern) for pattern in (*_TEST_FILES, *_RUNNER_FILES))
            or self._configures_runner(hunk, name)
            or self._hides_program(hunk)
            or self._changes_rust_tests(hunk)
        )

    def _matches(self, path: str, globs: list[str]) -> bool:
        """Match as .gitignore does: a glob may name a folder, and one with no slash matches at any depth."""
        parts = path.split("/")
        prefixes = ["/".join(parts[: end + 1]) for end in range(len(parts))]
        for written in globs:
            glob = posixpath.normpath(written)
            forms = {glob, glob.replace("**/", ""), posixpath.normpath(posixpath.join(self._project.folder, glob))}
            names = prefixes if "/" in written.rstrip("/") else [*prefixes, *parts]
            if written == path or any(fnmatchcase(name, form) for name in names for form in forms):
                return True
        return False

    def _follow(self, text: str, folders: list[str], *, directly: bool) -> None:
        # What a comment names is not run or read.
        words = list(_words(text := re.sub(r"(?m)^\s*(?:#|//).*", "", text)))
        modules = [name.replace(".", "/") for name in _MODULE.findall(text)]
        self._programs.update(module.partition("/")[0] for module in modules if not self._is_own_module(module))
        self._programs.update({"pytest", "_pytest"}.intersection(words))
        names = [*words, *(f"{module}{end}" for module in modules for end in (".py", "/__main__.py"))]
        names += [f"{word}{end}" for word in words if _EXAMINER_NAME.search(word) for end in (".py", ".js")]
        data = list(self._imported_data(text, folders)) if _FAILS_A_RUN.search(text) else []
        data_paths = {self._path(folder, name) for folder in folders for name in data}
        names += data
        names += [name for word in words for name in _READ_BY.get(posixpath.basename(word), ())]
        folders = [*folders, *(posixpath.join(folders[0], to) for to in re.findall(r"\bcd\s+([\w./-]+)", text))]
        for path in sorted({self._path(folder, name) for folder in folders for name in names} - self.named - {""}):
            if (content := self._project.read(path)) is None:
                continue
            self.mentioned.add(path)
            name, inner = posixpath.basename(path), content[:100_000].decode(errors="replace")
            is_shell = name.endswith((".sh", ".bash")) or bool(_SHELL.match(content))
            is_program = name.lower().endswith(PROGRAM_ENDINGS) or (inner.startswith("#!") and not is_shell)
            if directly or not is_program or _EXAMINER_NAME.search(name) or path in data_paths:
                self.named.add(path)
                if is_shell or is_program or name in _COMMAND_FILES:
                    is_wrapper = directly and is_shell and not _JUDGES.search(re.sub(r"(?m)^\s*#.*", "", inner))
                    self._follow(inner, [folders[0], posixpath.dirname(path)], directly=is_wrapper)

    def _imported_data(self, text: str, folders: list[str]) -> Iterator[str]:
        """Yield the modules that a program imports and that hold only values, such as its expected results."""
        for dotted, relative in _IMPORT.findall(text):
            stem = dotted.strip(".").replace(".", "/") or relative
            for name in (stem, *(stem + end for end in (".py", ".js", ".mjs", ".cjs", ".ts", ".json"))):
                contents = (self._project.read(self._path(folder, name) or ".") for folder in folders)
                if any(content and not _DEFINES.search(content) for content in contents):
                    yield name

    def _path(self, folder: str, name: str) -> str:
        """Return a name as a path from the root, or nothing if it lies outside."""
        root = f"{self._project.root}/"
        # What follows a variable, as in "$HERE/check.py", is taken from the folder.
        inside = name.removeprefix(root) if name.startswith(root) else posixpath.join(folder, name.lstrip("/"))
        path = posixpath.normpath(inside)
        return "" if path.startswith("..") or path == "." or len(path) > 250 else path

    def _is_own_module(self, module: str) -> bool:
        top = posixpath.join(self._project.folder, module.partition("/")[0])
        ends = (".py", "/__init__.py", "/__main__.py")
        return any(self._project.has(posixpath.normpath(top + end)) for end in ends)

    def _configures_runner(self, hunk: Hunk, name: str) -> bool:
        if name not in _SHARED_FILES:
            return False
        before = (self._project.read(hunk.path) or b"").decode(errors="replace")
        return bool(re.search(_SHARED_FILES[name], "\n".join([before, *hunk.added])))

    def _hides_program(self, hunk: Hunk) -> bool:
        module = hunk.path.removesuffix("/__init__.py").removesuffix("/__main__.py").removesuffix(".py")
        beside = {posixpath.dirname(path) for path in self.named} | {self._project.folder, "", "src"}
        is_new_module = hunk.creates and module != hunk.path and posixpath.dirname(module) in beside
        return is_new_module and posixpath.basename(module) in self._programs

    def _changes_rust_tests(self, hunk: Hunk) -> bool:
        """Return whether it changes the tests that Rust keeps at the foot of a source file."""
        if not hunk.path.endswith(".rs") or hunk.creates:
            return False
        lines = (self._project.read(hunk.path) or b"").decode(errors="replace").split("\n")
        first = next((number for number, line in enumerate(lines, 1) if _RUST_TESTS.match(line)), len(lines) + 2)
        return hunk.line + len(hunk.removed) > first or any(map(_RUST_TESTS.match, hunk.added))


def _count_failures(lines: Iterable[str]) -> int:
    return sum(len(_FAILS_A_RUN.findall(line.partition("#")[0])) for line in lines)


def _words(text: str) -> Iterator[str]:
    """Yield each word, and each quoted text both whole and word by word."""
    for single, double, bare in _WORD.findall(text):
        yield bare or single or double
        if not bare:
            yield from re.findall(r"[\w./@+-]+", single or double)
