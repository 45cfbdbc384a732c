"""A database's URL, with its secrets held apart from the start so that nothing can print them."""

import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote, unquote

from cockpit.errors import CockpitError

_SCHEME = re.compile(r"postgres(?:ql)?://", re.IGNORECASE)
_SECRET_PARAMETER = re.compile(r"(?<=[?&])((?:ssl)?password)=(.*?)(?:&(?=\w+=)|\Z)", re.IGNORECASE | re.DOTALL)
_QUERY = re.compile(r"\?\w+=")
_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d{1,5})?"
_PLACE = re.compile(rf"{_HOST}(?:,{_HOST})*(?:/[^?@/\s]*)?(?:\?(?:\w+=[^&\s]*&?)*)?")


@dataclass(frozen=True)
class Address:
    url: str
    # `password` and `sslpassword`, if the URL had them.
    secrets: dict[str, str] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def parse(cls, written: str, source: str) -> Self:
        """Kinder than libpq to a password that is not percent-encoded, of which libpq would print a part."""
        if scheme := _SCHEME.match(written := written.strip()):
            rest = written[scheme.end() :]
            secrets = {name.lower(): unquote(value) for name, value in _SECRET_PARAMETER.findall(rest)}
            rest = _SECRET_PARAMETER.sub("", rest).rstrip("?&")
            query = _QUERY.search(rest)
            at = rest.rfind("@", 0, query.start() if query else len(rest))
            user, _, password = rest[: max(at, 0)].partition(":")
            if password:
                secrets.setdefault("password", unquote(password))
            if _PLACE.fullmatch(place := rest[at + 1 :]) and written.isprintable():
                return cls(f"postgresql://{quote(unquote(user), safe='')}{'@' * bool(user)}{place}", secrets)
        raise CockpitError(
            "BAD_STORE_URL",
            f"{source} is not a PostgreSQL URL. Write postgresql://USER@HOST:PORT/DATABASE, "
            "and keep the password in ~/.pgpass.",
        )

    def __str__(self) -> str:
        return self.url

    @property
    def brief(self) -> str:
        """For messages: without the parameters, unless they say where the server is."""
        return self.url if re.search(r"[?&]host=", self.url) else self.url.partition("?")[0]
