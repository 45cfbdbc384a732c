"""Python's cycle collector, in the processes that run all day."""

import gc
import sys


def pause() -> None:
    """Start-up makes many objects and no garbage, so collecting would only slow it."""
    gc.disable()


def resume() -> None:
    """What start-up made is never searched again, so full collections are cheap enough to come often.

    At a command's thresholds the first would come after two million objects, and garbage would pile up until then.
    """
    if not gc.isenabled():
        gc.freeze()
        gc.enable()
        gc.set_threshold(5_000, 1, 1)
        _give_back_after_collections()


def _give_back_after_collections() -> None:
    """glibc keeps what each thread has freed for that thread alone, until it is asked to return it to the system."""
    if sys.platform != "linux":
        return
    import ctypes

    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        gc.callbacks.append(lambda phase, info: phase == "stop" and info["generation"] > 0 and trim(0))
