"""`python -m cockpit.supervisor LAB`. It is started on demand, in a window of the lab's tmux server."""

import asyncio
import logging
import logging.handlers
import os
import sys
from contextlib import suppress
from pathlib import Path

from cockpit import collector, leave_ascii


def main(root: Path) -> None:
    collector.pause()
    from cockpit.agents import supervision
    from cockpit.lab import moves, passwords
    from cockpit.lab.files import LockBusy
    from cockpit.lab.lab import Lab

    lab = Lab(root)
    log = logging.handlers.RotatingFileHandler(lab.supervisor_log, maxBytes=2**20, backupCount=1, delay=True)
    logging.basicConfig(handlers=[log], format="%(asctime)s %(message)s")
    try:
        # Here, so that a broken installation is logged too.
        from cockpit.supervisor.loop import Supervisor

        collector.resume()
        folder = moves.OpenFolder(lab.folder)
        while (now_at := folder.root()) == lab.root and not moves.is_thrown_away(lab.place):
            try:
                with supervision.supervisor_lock(lab):
                    asyncio.run(Supervisor(lab, folder).run())
            except LockBusy:
                return supervision.dismiss_restarter(lab)
            # Whoever started an agent or added work just now saw the lock held, and started no supervisor.
            if folder.root() == lab.root and not supervision.is_needed(lab):
                supervision.remove_launch_notes(lab)
                return supervision.dismiss_restarter(lab)
        if now_at and now_at != lab.root:
            # Everything in this process holds the old path. The restarter goes on watching the same process id.
            os.chdir(now_at)
            os.execve(sys.executable, supervision.supervisor_command(now_at), os.environ | passwords.withdrawn())
        # The lab was deleted, so nothing else could ever find these agents to stop them.
        supervision.remove_launch_notes(lab)
        return supervision.server(lab).shut_down()
    except Exception:
        logging.exception("The supervisor failed.")
        raise


with suppress(KeyboardInterrupt):
    leave_ascii()
    main(Path(sys.argv[1]))
