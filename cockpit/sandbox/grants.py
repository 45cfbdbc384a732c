"""What the operator lets a run have, and the variables that it has anyway."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cockpit.errors import CockpitError

WRITABLE = ":rw"

_SECRET_NAME = re.compile(
    r"TOKEN(?!S|IZ)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|ACCESSKEY|PRIVATE_?KEY|WEBHOOK|CONNECTION_?STRING"
    r"|(^|_)(KEYS?|PASS|AUTH|AUTHORIZATION|PAT|JWT|DSN|COOKIES?|SESSION|SALT|BEARER|CREDS|OTP|PIN|PW|SK|MNEMONIC)(_|$)"
    r"|_PWD(_|$)|(API|ACCESS|AUTH)_TOKENS",
    re.IGNORECASE,
)
_SECRET_VALUE = re.compile(
    r"://[^/\s:@]*:[^\s@]+@|://[^/\s:@]{16,}@|-----BEGIN |\beyJ[\w-]{8,}\.[\w-]{8,}\.|\b(AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|(?<![\w/.-])(sk-|[sr]k_(live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|AIza)[\w-]{16,}"
    r"|(?i:(password|passwd|pwd|secret|token|api[_-]?key|accountkey|\bsig)[\"']?\s*[=:]\s*\S|\bbearer\s+\S{8})"
)
# Long, with letters and digits, and with none of the separators that names and paths have.
_RANDOM_VALUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9+][A-Za-z0-9+/]{31,}={0,2}")
_DIGEST_NAME = re.compile(r"SHA|COMMIT|REV|HASH|DIGEST|VERSION|PATH|DIR|FILE", re.IGNORECASE)
# These lead to the host's services, or to folders that a run doesn't have.
_HOST_NAME = re.compile(
    r"(COCKPIT|TMUX|SSH|DOCKER|DBUS|GPG|KRB5|SUDO|VSCODE|KITTY|WEZTERM|ZELLIJ).*|.*_(SOCK|SOCKET|ASKPASS)"
    r"|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|CONTAINER_HOST|KUBECONFIG|STY|NVIM|TMPDIR|TMP|TEMP"
    r"|GIT_(DIR|WORK_TREE|INDEX_FILE|CONFIG_.*)|(?i:(https?|all|ftp)_proxy)"
)


@dataclass(frozen=True)
class Grants:
    # Each is readable. One that ends in `:rw` is also writable, and what a run writes there stays.
    paths: Sequence[str | Path] = ()
    # TCP ports of the host's loopback.
    ports: Sequence[int] = ()
    env: Sequence[str] = ()

    def places(self) -> dict[str, bool]:
        """Return each granted path, made absolute, and whether it is writable."""
        ordered = sorted(map(str, self.paths), key=lambda path: path.endswith(WRITABLE))
        return {
            os.path.abspath(os.path.expanduser(one.removesuffix(WRITABLE))): one.endswith(WRITABLE) for one in ordered
        }

    def check(self) -> None:
        """Raise BAD_GRANT for a path that does not exist or a port that a run can't open."""
        for path in self.places():
            if not os.path.exists(path):
                raise CockpitError("BAD_GRANT", f"--allow-path names {path}, which does not exist. Check the path.")
        for port in self.ports:
            if not 1024 <= port <= 65535:
                cause = f"--allow-port takes a port from 1024 to 65535, not {port}: a run has no right to a lower one."
                raise CockpitError("BAD_GRANT", f"{cause} Serve or forward it on a port in that range.")


def holds_secret(text: str) -> bool:
    return bool(_SECRET_VALUE.search(text))


def environment(source: Mapping[str, str], grants: Grants) -> dict[str, str]:
    """Return the variables that a confined run may have: those granted, and all but secrets and sockets."""
    return {name: value for name, value in source.items() if name in grants.env or not _is_withheld(name, value)}


def _is_withheld(name: str, value: str) -> bool:
    if name in ("PATH", "HOME"):
        return False
    if _HOST_NAME.fullmatch(name) or _SECRET_NAME.search(name) or holds_secret(value):
        return True
    return bool(_RANDOM_VALUE.fullmatch(value)) and not _DIGEST_NAME.search(name)
