"""Keeps hearing agents that answer by file after the project has moved, since they were told their outbox's path."""

import os
from contextlib import suppress
from pathlib import Path

from cockpit.agents import queue
from cockpit.agents.remote import placement
from cockpit.agents.sightings import profile_of
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.mail import outbox
from cockpit.mail.messages import own_folder


def tell_agents(lab: Lab) -> None:
    """Give each such agent its new outbox, if the lab has moved since a supervisor last ran."""
    told, root = lab.run / "announced-root", os.fsencode(lab.root)
    if told.exists() and told.read_bytes() != root and lab.place.roots[1:]:
        for agent in placement.local_agents(lab):
            if agent.spec.pane and not agent.stopped and profile_of(lab, agent).replies.source == "outbox":
                box = lab.mail / agent.name / outbox.OUTBOX
                news = f"The project has moved to {lab.root}. From now on your outbox is {box}. This needs no answer."
                queue.enqueue(lab, agent.thread, agent.name, news, COCKPIT, first=True)
    write_whole(told, root)


def collect(lab: Lab) -> None:
    """Bring in what an agent wrote at an old path, and remove the folders that it made there."""
    for root in map(Path, lab.place.roots[:-1]):
        if os.path.lexists((folder := root / lab.folder.name) / "lab.json"):
            continue
        for dropped in outbox.waiting(folder / lab.mail.name, outbox.OUTBOX):
            target = Path(own_folder(lab.mail, f"{dropped.sender}/{outbox.OUTBOX}"), dropped.name)
            if dropped.status.st_uid == os.getuid() and not dropped.settles_in() and not os.path.lexists(target):
                dropped.path.rename(target)
                with suppress(OSError):
                    for made in dropped.path.parents[:5]:
                        made.rmdir()
