import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cockpit.errors import CockpitError
from cockpit.sandbox.files import File
from cockpit.sandbox.patches import Change, Patch
from tests.sandbox.helping import commit, contents, edit, freeze, git, put, refusal

CODE = "def one():\n    x = 1\n    return x\n\n\ndef two():\n    x = 1\n    return x\n\n"
FIXED = CODE.replace("two():\n    x = 1", "two():\n    x = 2")
NAMES = "--- a/app/m.py\n+++ b/app/m.py\n"
BODY = " def two():\n-    x = 1\n+    x = 2\n     return x\n"
BARE = "-    x = 1\n+    x = 2\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("patches") / "project"
    files = {"app/m.py": CODE, "crlf": "a\r\nb\r\n", "open": "a\nb", "latin": b"caf\xe9\nb\n", "bom": "\ufeffa\nb\n"}
    files |= {".gitignore": "out/\n*.log\n", "out/x": "", "x.log": "", "away": "-> /etc", "near": "-> app/m.py"}
    commit(root, files | {"sql": "a\n-- old\nb\n", "cockpit.toml": "a\n"})
    return freeze(root, "app", leave_out=[root / "cockpit.toml"])


def results(patch):
    return {change.path: change.new and change.new.data for change in patch.changes}


WAYS = {
    "wrong counts and offset": f"{NAMES}@@ -40,9 +40,2 @@\n{BODY}",
    "bare": f"{NAMES}@@\n{BODY}",
    "dots": f"{NAMES}@@ ... @@\n{BODY}",
    "no @@": NAMES + BODY,
    "placed by number": f"{NAMES}@@ -8 +8 @@\n{BARE}",
    "placed by heading": f"{NAMES}@@ -1 +1 @@ def two():\n{BARE}",
    "no prefix": f"--- app/m.py\n+++ app/m.py\n@@\n{BODY}",
    "from the folder": f"diff --git a/m.py b/m.py\n--- a/m.py\n+++ b/m.py\n@@\n{BODY}",
    "absolute": f"--- ROOT/app/m.py\n+++ ROOT/app/m.py\n@@\n{BODY}",
    "absolute with a prefix": f"--- aROOT/app/m.py\n+++ bROOT/app/m.py\n@@\n{BODY}",
    "in a copy": f"--- ROOT/app/m.py\n+++ COPY/app/m.py\n@@\n{BODY}",
    "backup": f"--- m.py.orig\t2020-01-01 10:00:00\n+++ m.py 2020-01-01 10:00:01\n@@\n{BODY}",
    "two trees": f"diff -ru old/m.py new/m.py\n--- old/m.py\n+++ new/m.py\n@@\n{BODY}",
    "through a link": f"--- a/near\n+++ b/near\n@@\n{BODY}",
    "no final newline": f"{NAMES}@@ -6,4 +6,4 @@\n{BODY}".rstrip(),
    "blank context stripped": f"{NAMES}@@ -4,6 +4,6 @@\n\n\n{BODY}\n\n\n",
    "context without its space": f"{NAMES}@@\n{BODY[1:]}",
    "misremembered context": f"{NAMES}@@\n # invented\n \n{BODY}",
    "fenced": f"Here it is:\n```diff\n{NAMES}@@\n{BODY}```\n- That is all.\n",
    "words after": f"{NAMES}@@ -6,3 +6,3 @@\n{BODY}\nThis fixes:\n- the bug\n",
    "indented": "".join(f"  {line}\n" for line in f"{NAMES}@@\n{BODY}".splitlines()),
    "CRLF": f"\ufeff{NAMES}@@\n{BODY}".replace("\n", "\r\n"),
    "mailed": f"Subject: Fix\n---\n m.py | 2 +-\n\n{NAMES}@@\n{BODY}-- \n2.39.5\n",
    "envelope": f"*** Begin Patch\n*** Update File: app/m.py\n@@ def two():\n{BARE}*** End Patch\n",
}


@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_writing_a_diff_gives_the_same_patch(project, way):
    text = WAYS[way].replace("ROOT", str(project.root)).replace("COPY", str(project.copy_path("Blue")))
    assert results(project.read_patch(text)) == {"app/m.py": FIXED.encode()}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("--- crlf\n+++ crlf\n@@\n a\n-b\n+c\n+d\n", {"crlf": b"a\r\nc\r\nd\r\n"}),
        ("--- open\n+++ open\n@@\n a\n-b\n+c\n", {"open": b"a\nc"}),
        ("--- open\n+++ open\n@@\n b\n+c\n", {"open": b"a\nb\nc\n"}),
        ("--- latin\n+++ latin\n@@\n café\n-b\n+c\n", {"latin": b"caf\xe9\nc\n"}),
        ("--- latin\n+++ latin\n@@\n-café\n+thé\n", {"latin": b"th\xe9\nb\n"}),
        ("--- bom\n+++ bom\n@@\n-a\n+c\n", {"bom": b"\xef\xbb\xbfc\nb\n"}),
        ("--- sql\n+++ sql\n@@\n a\n--- old\n+++ new\n b\n", {"sql": b"a\n++ new\nb\n"}),
        ("--- /dev/null\n+++ b/n.py\n@@ -0,0 +1,9 @@\n+a\n\n+b", {"app/n.py": b"a\n\nb\n"}),
        ("--- a/app/n.py\n+++ b/app/n.py\n@@ -0,0 +1 @@\n+a\n", {"app/n.py": b"a\n"}),
        ("--- a/open\n+++ /dev/null\n--- a/bom\n+++ /dev/null\n", {"open": None, "bom": None}),
        ("diff --git a/open b/x y\nrename from open\nrename to x y\n", {"open": None, "x y": b"a\nb"}),
        ("--- sql\n+++ sql\n@@\n-b\n+c\n@@\n-a\n+d\n--- sql\n+++ sql\n@@\n-c\n+e\n", {"sql": b"d\n-- old\ne\n"}),
    ],
)
def test_endings_encodings_and_whole_files(project, text, wanted):
    assert results(project.read_patch(text)) == wanted


def creating(path, mode="100644", line="x"):
    return f"diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n"


def linking(path, target):
    return creating(path, "120000", f"{target}\n\\ No newline at end of file")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Change x to 2.", "not a unified diff"),
        (f"@@\n{BODY}", "names no file"),
        (f"{NAMES}@@\n{BARE}", "several places (lines 2, 7)"),
        (f"{NAMES}@@\n def two():\n-    x = 5\n+    x = 2\n", "expects '    x = 5' at line 7, which is '    x = 1'"),
        (f"{NAMES}@@\n+import os\n", "no context"),
        (f"{NAMES}@@\n def two():\n", "changes nothing"),
        (f"--- a/src/m.py\n+++ b/src/m.py\n@@\n{BODY}", "Did you mean app/m.py?"),
        (creating("open"), "already exists"),
        (creating("open/x"), "not a folder"),
        (creating("app"), "is a folder"),
        (creating("x" * 300), "can't be a file's name"),
        *((creating(path), "not a file in the project") for path in ("../../x", "away/x")),
        *((creating(path), "belongs to git") for path in (".git/config", "app/.GIT/x", "cockpit.toml")),
        *((creating(path), "ignored or generated") for path in ("out/y", "x.log", "app/__pycache__/m.pyc")),
        *((linking("l", target), "leads outside") for target in ("/etc", "..", "away", ".git", "app/../..")),
        (linking("l", "app") + creating("l/x"), "not a folder"),
    ],
)
def test_a_bad_patch_is_refused_with_its_cause(project, text, cause):
    assert cause in refusal("BAD_PATCH", project.read_patch, text)


def test_hunks_can_be_dropped_and_joined(project):
    first, second = edit(project, "m.py", "def one():", "def uno():"), edit(project, "m.py", "def two():", "def dos():")
    new = project.read_patch(creating("n"))
    patch = project.join([first, second, first, new, new])
    assert [(one.path, one.line, one.removed, one.added, one.creates) for one in patch.hunks] == [
        ("app/m.py", 1, ("def one():",), ("def uno():",), False),
        ("app/m.py", 6, ("def two():",), ("def dos():",), False),
        ("n", 1, (), ("x",), True),
    ]
    assert [patch.only([hunk]) for hunk in patch.hunks] == [first, second, new]
    assert not patch.only([]) and patch.only(patch.hunks).digest == patch.digest != first.digest
    assert "at line 1" in refusal("BAD_PATCH", project.join, [first, edit(project, "m.py", "def one():", "other")])


def test_git_applies_the_text_of_every_kind_of_change(root):
    odd = os.fsdecode(b'sp ace\t"\xff\\')
    before = {"text": CODE, "bin": b"\0a", "latin": b"\xe9\n", "gone": "x", "empty": "", "tool": "", "swap": "x\n"}
    before |= {odd: "1\n", "é 2020-01-01 10:00": "1\r\n", "link": "-> text", "folder/x": "1", "file": "1"}
    project = freeze(put(root, before))
    copy = project.copy_of("Blue")
    shutil.rmtree(copy / "folder")
    put(copy, dict.fromkeys(["gone", "empty", "swap", "link", "file"]))
    put(copy, {"text": FIXED.rstrip(), "bin": bytes(range(256)), "latin": b"\xe8\n", "new empty": "", odd: "2\n"})
    put(copy, {"é 2020-01-01 10:00": "2\r\n", "swap": "-> text", "link": "-> bin", "folder": "2", "file/x": "2"})
    (copy / "tool").chmod(0o755)
    patch = project.changes("Blue")
    assert project.read_patch(patch.text) == patch
    other = put(root.parent / "other", before)
    git(other, "apply", "-", feed=patch.text.encode())
    project.apply_to_project(patch)
    assert contents(other) == contents(root) == contents(copy)
    assert os.access(other / "tool", os.X_OK) and os.access(root / "tool", os.X_OK)


PIECES = [
    b"\n",
    b"\n",
    b"a\n",
    b"    x = 1\n",
    b"\r\n",
    b" ",
    b"-- x",
    b"++ y",
    b"@@",
    b"```",
    b"\\ ",
    b"\xff",
    b"\x0c",
]


@settings(max_examples=200)
@given(st.sampled_from(["app/m.py", "crlf", "open", "latin", "bom", "sql", "new"]), st.data())
def test_a_patch_and_any_part_of_it_read_back_as_they_were(project, path, data):
    old = project.source_file(path)
    new = bytearray(old.data if old else b"")
    for piece, at, cut in data.draw(
        st.lists(st.tuples(st.sampled_from(PIECES), st.integers(0, 70), st.integers(0, 5)))
    ):
        new[at : at + cut] = piece
    patch = Patch.of([Change(path, old, File(bytes(new)))])
    assert project.read_patch(patch.text) == patch
    chosen = [hunk for hunk in patch.hunks if data.draw(st.booleans())]
    part = patch.only(chosen)
    assert project.read_patch(part.text) == part


@settings(max_examples=200)
@given(st.lists(st.sampled_from(sorted({*"".join(WAYS.values()).split("\n"), *linking("\0", "").split("\n")}))))
def test_any_jumble_of_diff_lines_is_read_or_refused(project, lines):
    try:
        patch = project.read_patch("\n".join(lines))
    except CockpitError as error:
        assert error.code == "BAD_PATCH"
    else:
        assert project.read_patch(patch.text) == patch
