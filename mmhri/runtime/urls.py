"""Cameras' URLs, which hold secrets anywhere: only what is known to be safe is ever shown."""

from __future__ import annotations

import re
from urllib.parse import quote

URL = re.compile(r"([a-z][a-z0-9+]+)://(.*)", re.IGNORECASE | re.DOTALL)
HOST = re.compile(r"(\[[0-9a-f:.]+\]|[\w.-]+)(:\d{1,5})?(?=$|[/?#])", re.IGNORECASE)
# The words of cameras' usual paths. With small numbers, they tell one channel from another.
SAFE_WORDS = (
    "amp|api|av|axis|bin|cam|camera|cgi|channels?|ch|feed|flv|hls|index|isapi|jpe?g|live|m3u8|"
    "main|media|mjpe?g|mp4|onvif|preview|profile|realmonitor|sdp|streaming|stream|sub|ts|video|h"
)
SAFE_SEGMENT = re.compile(rf"(?:{SAFE_WORDS}|\d{{1,3}}(?!\d)|[._-])*", re.IGNORECASE)
SAFE_PARAMETER = re.compile(r"(?:channel|camera|stream|subtype)=\d{1,2}", re.IGNORECASE)
MISTYPED_URL = re.compile(
    r"""
      (?:^|[^a-z])(?:rtsp|rtmp|http|srt|udp|tcp)s?\ *(?:[:;]|//|\\\\)  # a scheme, but not its ://
    | ://
    | :(?![\\/]).*@                          # user:password@, and not a Windows drive
    | [?&;]\w+=                              # a query
    | ^[\w-]+(?:[.:][\w-]+)+/.*=             # a host, and settings in the path
    | ^\d+(?:\.\d+){3}[:/]                   # an IP address
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
HIDDEN = "***"


def _host_in(address: str) -> re.Match | None:
    """Find the host in what follows ``://``. A password may hold ``/``, and a query ``@``.

    Gives None unless exactly one reading is possible, since the wrong one would show a secret.
    """
    starts = [0, *(at.end() for at in re.finditer("@", address))]
    hosts = [host for host in (HOST.match(address, start) for start in starts) if host]
    return hosts[0] if len(hosts) == 1 else None


def _safe_path(text: str) -> str:
    """Keep a path up to its first unknown segment, and the safe parameters that follow it."""
    path, _, query = text.partition("?")
    kept: list[str] = []
    for segment in path.split("/"):
        if not SAFE_SEGMENT.fullmatch(segment):
            return "/".join([*kept, HIDDEN])
        kept.append(segment)
    shown = []
    for parameter in query.split("&") if query else ():
        if not SAFE_PARAMETER.fullmatch(parameter):
            shown.append(HIDDEN)
            break
        shown.append(parameter)
    return f"{path}?{'&'.join(shown)}" if shown else path


def safe_name(name: object) -> str:
    """Give what may be printed of something that a user typed, which is all of a plain path."""
    text = str(name)
    url = URL.fullmatch(text)
    if url is None:
        return f"{HIDDEN} (a mistyped URL?)" if MISTYPED_URL.search(text) else text
    scheme, address = url.groups()
    host = _host_in(address)
    if host is None:
        return f"{scheme}://{HIDDEN}"
    return f"{scheme}://{host[0]}{_safe_path(address[host.end() :])}"


def escaped(url: str) -> str:
    """Escape a password's ``/``, ``?`` and ``#``, lest FFmpeg take the user's name for the host."""
    scheme, _, address = url.partition("://")
    host = _host_in(address)
    start = host.start() if host else 0
    login = re.sub(r"[/?#]", lambda found: quote(found[0], safe=""), address[:start])
    return f"{scheme.lower()}://{login}{address[start:]}"
