"""Fetches the files that a request names by URL, from the operator's hosts and from no others."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import re
from collections.abc import Iterable, Iterator

import aiohttp
from yarl import URL

from hotplate.template import Sources
from hotplate.template.decoding import Unloadable, decode
from hotplate.template.sources import is_web_url, references

_HOST_ENTRY = re.compile(r"(?:([a-z0-9_.-]+)|\[([0-9a-f:.]+)\])(?::([0-9]{1,5}))?")
_REDIRECTS = (301, 302, 303, 307, 308)


@dataclasses.dataclass(frozen=True, slots=True)
class Bounds:
    """What one request may make the server fetch, in all."""

    files: int = 100
    content_bytes: int = 16 * 2**20
    time_s: float = 30.0
    redirects: int = 5  # For each file.


def is_host_entry(text: str) -> bool:
    """Whether an operator's entry is HOST, which allows every port, or HOST:PORT."""
    return _HOST_ENTRY.fullmatch(text.lower()) is not None


class Fetcher:
    """Serves one request, because it keeps count of what has been fetched."""

    def __init__(self, allowed_hosts: Iterable[str], bounds: Bounds | None = None) -> None:
        entries = filter(None, (_HOST_ENTRY.fullmatch(host.lower()) for host in allowed_hosts))
        self._allowed = {(one[1] or one[2], int(one[3]) if one[3] else None) for one in entries}
        self._bounds = bounds or Bounds()
        self._texts: dict[str, str] = {}
        self._files = self._bytes = 0
        self._deadline: float | None = None

    async def fetch(self, url: str, *, must_be_text: bool = True) -> str:
        """Raises Unloadable, whose text is the cause."""
        if url not in self._texts:
            self._texts[url] = decode(url, await self._content(url), must_be_text)
        return self._texts[url]

    async def complete(self, sources: Sources) -> Sources:
        """Add what the sources name by URL and lack. A failure is reported where it is named."""
        while wanted := await asyncio.to_thread(_lacking, sources):
            files, unreadable = dict(sources.files), dict(sources.unreadable)
            for url, is_template in wanted.items():
                try:
                    files[url] = await self.fetch(url, must_be_text=is_template)
                except Unloadable as error:
                    unreadable[url] = str(error)
            sources = dataclasses.replace(sources, files=files, unreadable=unreadable)
        return sources

    async def _content(self, address: str) -> bytes:
        bounds = self._bounds
        with _causes(bounds):
            url = self._checked(URL(address))
            self._files += 1
            if self._files > bounds.files:
                raise Unloadable(f"a request may fetch no more than {bounds.files} files")
            self._deadline = self._deadline or asyncio.get_running_loop().time() + bounds.time_s
            # It takes no proxy or .netrc from the environment: those are the operator's to use.
            session = aiohttp.ClientSession(
                headers={"User-Agent": "hotplate", "Accept-Encoding": "identity"},
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
            )
            async with session, asyncio.timeout_at(self._deadline):
                return await self._follow(session, url)

    async def _follow(self, session: aiohttp.ClientSession, url: URL) -> bytes:
        for _ in range(self._bounds.redirects + 1):
            async with session.get(url, allow_redirects=False) as response:
                if response.status not in _REDIRECTS or "Location" not in response.headers:
                    return await self._body(response)
                target = url.join(URL(response.headers["Location"]))
            if (url.scheme, target.scheme) == ("https", "http"):
                raise Unloadable("it redirects from https to http")
            try:
                url = self._checked(target)
            except Unloadable as error:
                raise Unloadable(f"it redirects, and {error}") from None
        raise Unloadable(f"it redirects more than {self._bounds.redirects} times")

    async def _body(self, response: aiohttp.ClientResponse) -> bytes:
        if response.status != 200:
            raise Unloadable(f"its host answered with status {response.status}")
        if response.headers.get("Content-Encoding", "identity") != "identity":
            raise Unloadable("its host compressed it, though asked not to")
        content, most = bytearray(), self._bounds.content_bytes
        async for chunk in response.content.iter_any():
            self._bytes += len(chunk)
            if self._bytes > most:
                raise Unloadable(f"a request may fetch no more than {most:,} bytes")
            content += chunk
        return bytes(content)

    def _checked(self, url: URL) -> URL:
        """Judge the very object that is then requested, so that no two parsers can disagree."""
        if url.scheme not in ("http", "https") or not url.raw_host:
            raise Unloadable("only http and https URLs are fetched")
        if url.raw_user is not None or url.raw_password is not None:
            raise Unloadable("a URL with a user or password is not fetched")
        if not self._allowed & {(url.raw_host, None), (url.raw_host, url.port)}:
            raise Unloadable(
                f"{url.origin()} is not among this server's template_hosts, so send the file in "
                "the request"
            )
        return url


@contextlib.contextmanager
def _causes(bounds: Bounds) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise Unloadable(f"a request may fetch for no more than {bounds.time_s:g} s") from None
    except aiohttp.ClientSSLError:
        raise Unloadable("no trusted TLS connection to its host could be made") from None
    except aiohttp.ClientConnectorError:
        raise Unloadable("its host cannot be reached") from None
    except ValueError:
        raise Unloadable("that is not a valid URL") from None
    except (aiohttp.ClientError, OSError):
        # The error's own text would quote whatever listens on that port.
        raise Unloadable("its host did not give a whole HTTP answer") from None


def _lacking(sources: Sources) -> dict[str, bool]:
    """Return the URLs that are still to be fetched, and whether each is a template."""
    if not any("http" in text for text in (*sources.files, *sources.files.values())):
        return {}
    return {
        reference.key: reference.is_template
        for reference in references(sources)
        if is_web_url(reference.key)
        and reference.key not in sources.unreadable
        and reference.key not in sources.files
        and reference.node.value not in sources.files
    }
