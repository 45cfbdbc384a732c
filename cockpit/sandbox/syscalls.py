"""A seccomp filter for what namespaces leave shared with the host: kernel keyrings and sockets to a hypervisor."""

import errno
import os
import struct
from dataclasses import dataclass

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.ENOSYS
_X32_CALLS = 0x40000000
_VSOCK = 40
# It can make sockets too. Programs that use it fall back, since container engines refuse it as well.
_IO_URING_SETUP = 425


@dataclass(frozen=True)
class _Machine:
    architecture: int
    socket: int
    # add_key, request_key and keyctl.
    keyring: tuple[int, int, int]


_MACHINES = {"x86_64": _Machine(0xC000003E, 41, (248, 249, 250)), "aarch64": _Machine(0xC00000B7, 198, (217, 218, 219))}


def seccomp_filter() -> bytes:
    """Return the compiled filter, or nothing on another kind of processor. 32-bit calls would get round it, so fail."""
    machine = _MACHINES.get(os.uname().machine)
    if not machine:
        return b""
    # Each step is an operation, how many steps to skip if it is true, how many if it is false, and a value.
    refuse, allow = (_RETURN, 0, 0, _REFUSE), (_RETURN, 0, 0, _ALLOW)
    steps = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, machine.architecture), refuse]
    steps += [(_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _X32_CALLS), refuse]
    for number in (*machine.keyring, _IO_URING_SETUP):
        steps += [(_IF_EQUAL, 0, 1, number), refuse]
    steps += [(_IF_EQUAL, 1, 0, machine.socket), allow]
    steps += [(_LOAD, 0, 0, _FIRST_ARGUMENT), (_IF_EQUAL, 0, 1, _VSOCK), refuse, allow]
    return b"".join(struct.pack("=HBBI", *step) for step in steps)
