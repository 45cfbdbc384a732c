"""Each guard is tried against files, sockets and servers that the test makes. Every secret is made up."""

import os
import socket
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from cockpit.sandbox import runs
from cockpit.sandbox.project import Project
from cockpit.sandbox.runs import Grants, Ran
from tests.sandbox.helping import PYTHON, commit, contents, freeze, needs_sandbox, output, put, refusal, run

CONNECT = """
import socket, sys
for address in sys.argv[1:]:
    with socket.socket(socket.AF_INET if address.isdigit() else socket.AF_UNIX) as client:
        try:
            client.connect(("127.0.0.1", int(address)) if address.isdigit() else address.replace("@", "\\0"))
            client.sendall(b"reached")
            print(client.recv(99).decode())
        except OSError:
            print("refused")
"""


@pytest.fixture
def project(root):
    commit(root, {"connect.py": CONNECT})
    return freeze(root)


@pytest.fixture
def serve():
    """Starts an echo server at a Unix address, or on a free port, and returns the address or the port."""

    def echo(server):
        with suppress(OSError):
            while True:
                with server.accept()[0] as client:
                    client.sendall(client.recv(99))

    def start(address=None):
        server = servers.enter_context(socket.socket(socket.AF_UNIX if address else socket.AF_INET))
        server.bind(str(address).replace("@", "\0") if address else ("127.0.0.1", 0))
        server.listen()
        servers.callback(server.shutdown, socket.SHUT_RDWR)
        threading.Thread(target=echo, args=(server,), daemon=True).start()
        return address or server.getsockname()[1]

    with ExitStack() as servers:
        yield start


@needs_sandbox
def test_secrets_are_hidden_and_toolchains_are_not(project, tmp_path, either_way):
    home = Path.home()
    secrets = [".ssh/id", ".cargo/credentials.toml", ".fly/config.yml", ".local/share/app/login", "other/.env"]
    put(home, dict.fromkeys(secrets, "made-up") | {".cargo/config.toml": 'jobs = 3\ntoken = "made-up"\n'})
    put(home, {".fly/bin/fly": "echo fly", "apps/tool/bin/tool": "cat ~/apps/tool/lib/x", "apps/tool/lib/x": "tool\n"})
    put(home, {".local/bin/tool": "-> ../../apps/tool/bin/tool", ".local/bin/key": "-> ../../.ssh/id"})
    for program in (".fly/bin/fly", "apps/tool/bin/tool"):
        (home / program).chmod(0o755)
    project.write("Red", "idea", "made-up")
    before = contents(put(tmp_path / "beside", {"x": "made-up"})) | contents(home)
    env = {"PATH": f"{home}/.fly/bin:{home}/.local/bin:{home}:{os.environ['PATH']}", "DB_TOKEN": "made-up"}
    command = f"fly; tool; cat ~/.cargo/config.toml; grep -Rs made-up {tmp_path}; env | grep made-up; "
    command += f"touch ~/new ~/.cargo/new ~/.fly/bin/fly {tmp_path}/beside/new; grep CapEff /proc/self/status"
    seen = run(project, command, env=env, copy="Blue").stdout
    assert seen.split() == ["fly", "tool", "jobs", "=", "3", "CapEff:", "0" * 16]
    assert contents(tmp_path / "beside") | contents(home) == before


@needs_sandbox
def test_a_granted_folder_is_read_only_and_never_opens_the_labs_own(root, tmp_path):
    data = put(
        tmp_path / "data", {"x": "1\n", "out/y": "", "keys/brenner-cockpit/key": "made-up", "lab/ledger": "made-up"}
    )
    put(data, {"stores/other/x": "made-up"})
    project = Project.freeze(put(root, {"a": ""}), data / "stores/this", within=root, leave_out=[data / "lab"])
    command = f"cd {data}; cat x; grep -Rs made-up .; echo 2 >x; echo 3 >out/y"
    ran = run(project, command, grants=Grants(paths=[data, f"{data}/out:rw"]), env={"XDG_DATA_HOME": f"{data}/keys"})
    assert (ran.stdout, (data / "x").read_text(), (data / "out/y").read_text()) == ("1\n", "1\n", "3\n")
    for grants in (Grants(paths=[data / "nothing"]), Grants(ports=[70000])):
        refusal("BAD_GRANT", run, project, "true", grants=grants)


@needs_sandbox
def test_a_toolchain_that_holds_the_store_does_not_show_it(root, tmp_path):
    tools = put(tmp_path / "tools", {"lib/x": "1\n", "stores/other/x": "made-up"})
    project = Project.freeze(put(root, {"a": ""}), tools / "stores/this", within=root)
    ran = run(project, f"cd {tools}; cat lib/x; echo 2 >lib/x; ls stores", env={"JAVA_HOME": str(tools)})
    assert ran.stdout == (tools / "lib/x").read_text() == "1\n"


@needs_sandbox
def test_no_socket_or_port_is_reached_unless_it_is_granted(serve, either_way):
    # A socket's path must be short.
    short = Path(os.environ["COCKPIT_RUNTIME_DIR"])
    for folder in ("p/node_modules", "tools/bin", "granted/deeper"):
        (short / folder).mkdir(parents=True)
    places = ("s", "p/node_modules/s", "tools/bin/s", "granted/deeper/s", "granted/s")
    addresses = [serve(f"@{short}"), *(serve(short / place) for place in places), serve(), serve()]
    project = freeze(put(short / "p", {"connect.py": CONNECT}))
    command = f"{short}/tools/bin/python connect.py {' '.join(map(str, addresses))}"
    put(short, {"tools/bin/python": f"-> {PYTHON}"})
    env = {"PATH": f"{short}/tools/bin:{os.environ['PATH']}"}
    try:
        assert output(project, command, env=env).split() == ["refused"] * 8
        granted = output(project, command, env=env, grants=Grants([short / "granted"], addresses[-1:])).split()
        assert granted == ["refused"] * 5 + ["reached", "refused", "reached"]
        assert output(project, command, env=env, confined=False).split().count("reached") == 7
    finally:
        project.remove()
        for place in places:
            (short / place).unlink()


@needs_sandbox
def test_a_run_has_its_own_loopback_and_no_other_way_out(project):
    script = """
import errno, socket
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname())
try:
    socket.socket(socket.AF_VSOCK)
except OSError as error:
    print(errno.errorcode[error.errno])
"""
    assert output(project, f"python3 -c '{script}'; tail -n +2 /proc/net/route") == "ENOSYS"


@needs_sandbox
def test_a_link_that_setup_leaves_in_the_home_folder_is_not_followed(project, tmp_path):
    put(Path.home(), {".local/lib/x": "1"})
    outside = put(tmp_path / "outside", {})
    output(project, f"mv ~/.local ~/moved; ln -s /oldroot{outside} ~/.local", action=runs.prepare)
    assert output(project, "cat ~/.local/lib/x") == "1" and not os.listdir(outside)


def test_only_secrets_and_sockets_are_withheld():
    kept = "PATH VIRTUAL_ENV LANG PWD RUSTFLAGS NODE_ENV TOKENIZERS_PARALLELISM MAX_TOKENS GIT_AUTHOR_NAME KEYBOARD"
    named = "DB_TOKEN OPENAI_API_KEY PGPASSWORD MYSQL_PWD npm_config__auth AWS_SECRET_ACCESS_KEY SENTRY_DSN"
    named += " SSH_AUTH_SOCK TMUX TMUX_PANE COCKPIT_LAB DOCKER_HOST DBUS_SESSION_BUS_ADDRESS"
    plain = dict.fromkeys(kept.split(), "/usr/x") | {"DB_URL": "postgres://me@localhost:5432/db", "GIT_SHA": "a1" * 20}
    values = ["postgres://me:made-up@db/x", "host=db password=made-up", "sk-" + "a" * 30, "Bearer made-up-1", "a1" * 20]
    source = plain | dict.fromkeys(named.split(), "x") | {f"V{number}": value for number, value in enumerate(values)}
    assert runs.environment(source, Grants()) == plain
    assert runs.environment(source, Grants(env=["DB_TOKEN", "UNSET"])) == plain | {"DB_TOKEN": "x"}


@needs_sandbox
@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("python3 -c 'import os; os.environ[\"DB_TOKEN\"]'", "--allow-env DB_TOKEN."),
        ("sh quiet.sh", "--allow-env DB_TOKEN."),
        ("cat ~/data/x", "--allow-path HOME/data/x."),
        ("python3 -c 'open(\"../home/data/x\")'", "--allow-path HOME/data/x."),
        ("cat linked", "--allow-path HOME/data/x."),
        ("echo >~/data/new", "--allow-path HOME/data:rw."),
        ("python3 client.py", "--allow-port PORT."),
        ("test -e ~/data/x", "--allow-path HOME/data/x."),
        # It differs for no reason that a grant would cure, as a timed check may.
        ("echo >~/log; cat ~/log; test $$ = 2 # not DB_TOKEN", ""),
        ("cat ~/nothing; echo DB_TOKEN $$; exit 1", ""),
        ("echo 'DB_TOKEN is fine'; date +%N; cat nothing", ""),
    ],
)
def test_the_missing_grant_is_named(root, serve, command, flag):
    home, port = put(Path.home(), {"data/x": ""}), serve()
    client = f"import socket\naddress = '127.0.0.1', {port}\nsocket.create_connection(address)"
    project = freeze(put(root, {"quiet.sh": 'test -n "$DB_TOKEN"', "client.py": client, "linked": f"-> {home}/data/x"}))
    env = {**os.environ, "DB_TOKEN": "made-up"}
    inside, outside = (run(project, command, env={"DB_TOKEN": "made-up"}, confined=one) for one in (True, False))
    sentence = runs.missing_grant(inside, outside, env=env, grants=Grants(), command=command, project=project)
    assert sentence.rpartition(": add ")[2] == flag.replace("HOME", str(home)).replace("PORT", str(port))


def test_the_network_is_named_unless_it_is_missing_outside_too():
    failed = Ran(6, False, "", "curl: (6) Could not resolve host: example.org\n", False)
    options = {"env": {}, "grants": Grants(), "command": "./check"}
    assert "needs the network" in runs.missing_grant(failed, Ran(1, False, "slow", "", False), **options)
    assert runs.missing_grant(failed, failed, **options) == ""
