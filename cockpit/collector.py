"""Python's cycle collector and the C allocator, in the processes that run all day."""

import gc
import sys
from typing import Any

_M_ARENA_MAX = -8


def pause() -> None:
    """Start-up makes many objects and no garbage, so collecting would only slow it. Call it before threads start."""
    gc.disable()
    # glibc would give each thread a heap, and keep what one has freed from the rest. Ours take turns anyway.
    if tune := _of_glibc("mallopt"):
        tune(_M_ARENA_MAX, 1)


def resume() -> None:
    """What start-up made is never searched again, so full collections are cheap enough to come often.

    At a command's thresholds the first would come after two million objects, and garbage would pile up until then.
    """
    if not gc.isenabled():
        gc.freeze()
        gc.enable()
        gc.set_threshold(5_000, 1, 1)
        # glibc returns freed memory to the system only when asked.
        if trim := _of_glibc("malloc_trim"):
            gc.callbacks.append(lambda phase, info: phase == "stop" and info["generation"] > 0 and trim(0))


def _of_glibc(function: str) -> Any:
    if sys.platform != "linux":
        return None
    import ctypes

    return getattr(ctypes.CDLL(None), function, None)
