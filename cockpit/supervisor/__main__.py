"""`python -m cockpit.supervisor LAB`. It is started on demand, in a window of the lab's tmux server."""

import asyncio
import logging
import logging.handlers
import sys
from contextlib import suppress
from pathlib import Path

from cockpit import collector, leave_ascii


def main(root: Path) -> None:
    collector.pause()
    from cockpit.lab.files import LockBusy
    from cockpit.lab.lab import Lab, is_lab

    lab = Lab(root)
    log = logging.handlers.RotatingFileHandler(lab.supervisor_log, maxBytes=2**20, backupCount=1, delay=True)
    logging.basicConfig(handlers=[log], format="%(asctime)s %(message)s")
    try:
        # Here, so that a broken installation is logged too.
        from cockpit.agents import supervision
        from cockpit.supervisor import status_socket
        from cockpit.supervisor.loop import Supervisor

        collector.resume()
        while True:
            with supervision.supervisor_lock(lab), status_socket.answering(lab):
                asyncio.run(Supervisor(lab).run())
            # Whoever started an agent or added work just now saw the lock held, and started no supervisor.
            if not is_lab(root) or not supervision.is_needed(lab):
                return
    except LockBusy:
        return
    except Exception:
        logging.exception("The supervisor failed. The next command starts another.")
        raise


with suppress(KeyboardInterrupt):
    leave_ascii()
    main(Path(sys.argv[1]))
