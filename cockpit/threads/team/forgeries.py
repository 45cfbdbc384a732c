"""Checks each new row of a shared ledger, since the prompts that the cockpit writes quote the record."""

from itertools import islice

from cockpit.lab import host, provenance
from cockpit.lab.lab import Lab

_PLACE = "checked"
# What came long before a host joined is for `cockpit verify`.
_BACKLOG_EVENTS = 5000
_AT_ONCE = 200


class Forgeries:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        saved: tuple[int, list[int]] = host.recall(lab, _PLACE) or (max(-1, lab.ledger.head() - _BACKLOG_EVENTS), [])
        self.checked, self._found = saved
        self._saved = self.checked

    def check_some(self) -> bool:
        """Whether there is more to check. It takes a few at a time, so that the supervisor stays quick."""
        records, known = list(islice(self._lab.ledger.store.read(after=self.checked), _AT_ONCE)), len(self._found)
        self._found += [record.seq for record in records if provenance.is_forged(self._lab, record)]
        self.checked = records[-1].seq if records else self.checked
        if len(self._found) > known or self.checked - self._saved >= _AT_ONCE or self._saved < 0:
            host.remember(self._lab, _PLACE, (self.checked, self._found))
            self._saved = self.checked
        return len(records) == _AT_ONCE

    def first_before(self, seq: int) -> int | None:
        """One whose body has been redacted can no longer be quoted."""
        records = (self._lab.ledger.store.get(forged) for forged in self._found if forged < seq)
        return next((record.seq for record in records if record and record.body is not None), None)
