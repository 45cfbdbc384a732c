"""A member's context, from a workgroup of 10,000 entries."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from cockpit.lab.lab import Lab
from cockpit.threads.workgroups import reading, writing
from cockpit.threads.workgroups.scene import view_of
from tests.bench.timing import wall_ms
from tests.support import Cockpit
from tests.threads.acting import start
from tests.workgroup.working import BLUE, fill

_ENTRIES = 10_000


def run():
    """Yields (name, measured, target, unit)."""
    with tempfile.TemporaryDirectory() as folder, closing(Lab.create(Path(folder))) as lab:
        thread = start(Cockpit(lab.root))["thread_id"]
        fill(lab, thread, _ENTRIES)

        def context(lab):
            given = reading.context(lab, thread, BLUE)
            assert len(given["entries"]) + len(given["conflicts"]) + given["omitted"]["entries"] >= _ENTRIES

        def newly_opened():
            with closing(Lab(lab.root)) as fresh:
                context(fresh)

        def after_a_post():
            version = view_of(lab, thread, BLUE).version
            writing.post(lab, thread, BLUE, writing.Draft(f"Run {version} was slow.", "PARTIAL_RESULT"), version)
            context(lab)

        def with_no_cache():
            shutil.rmtree(lab.cache)
            newly_opened()

        yield "context from 10,000 entries, in a newly opened lab", wall_ms(newly_opened), 100, "ms"
        yield "post, then context from 10,000 entries, in a running process", wall_ms(after_a_post), 100, "ms"
        yield "context from 10,000 entries, once, after the cache is deleted", wall_ms(with_no_cache), None, "ms"
