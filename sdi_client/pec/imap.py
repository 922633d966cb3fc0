"""Reads a mailbox that people and other software share. It marks, moves and deletes nothing."""

import logging
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError, LoginError

from sdi_client.pec.account import CONNECT_SECONDS, Account, Server, cut_off
from sdi_client.pec.channel import Folder, Listed, MailboxFault
from sdi_client.pec.sorting import TELLING_HEADERS

_HEAD = f"BODY.PEEK[HEADER.FIELDS ({' '.join(TELLING_HEADERS)})]"

# At DEBUG it logs every line, the sign-in and the mails included.
logging.getLogger("imapclient").setLevel(logging.WARNING)


class ImapMailbox:
    def __init__(self, account: Account, server: Server) -> None:
        self._account, self._server = account, server

    @contextmanager
    def visit(self, seconds: float) -> Iterator["_Reader"]:
        with _faults():
            password = self._account.password_for(self._server)
            timeout = min(CONNECT_SECONDS, seconds)
            client = IMAPClient(*self._server, ssl_context=self._account.tls, timeout=timeout)
        try:
            with cut_off(seconds, client.socket):
                with _faults():
                    client.socket().settimeout(seconds)
                    self._sign_in(client, password)
                yield _Reader(client)
                with suppress(OSError, IMAPClientError):
                    client.logout()
        finally:
            with suppress(OSError):
                client.shutdown()

    def _sign_in(self, client: IMAPClient, password: str) -> None:
        # LOGIN can carry only ASCII.
        sign_in = client.login if password.isascii() else client.plain_login
        try:
            sign_in(self._account.username, password)
        except LoginError as error:
            # imapclient gives this name to a dropped connection too.
            dropped = isinstance(error.__context__, IMAPClient.AbortError)
            if dropped or "[UNAVAILABLE]" in str(error):
                raise ConnectionError(f"{self._server.host} cannot sign us in now") from None
            raise self._account.refused(self._server, password) from None


class _Reader:
    def __init__(self, client: IMAPClient) -> None:
        client.normalise_times = False
        self._client = client
        self._uids: list[int] | None = None

    def enter(self, folder: str) -> Folder:
        self._uids = None
        with _faults():
            found = self._client.select_folder(folder, readonly=True)
            if b"UIDNEXT" in found:
                return Folder(found[b"UIDVALIDITY"], found[b"UIDNEXT"] - 1)
            return Folder(found[b"UIDVALIDITY"], max(self._client.search("ALL"), default=0))

    def first_uid_since(self, day: date) -> int | None:
        with _faults():
            return min(map(int, self._client.search(["SINCE", day])), default=None)

    def next_uid(self, after: int) -> int | None:
        return next(iter(self._uids_after(after, 1)), None)

    def list_after(self, uid: int, most: int) -> list[Listed]:
        while wanted := self._uids_after(uid, most):
            with _faults():
                if found := self._client.fetch(wanted, ["INTERNALDATE", "RFC822.SIZE", _HEAD]):
                    return [
                        Listed(each, parts[b"INTERNALDATE"], parts[b"RFC822.SIZE"], _body(parts))
                        for each, parts in sorted(found.items())
                    ]
            uid = wanted[-1]
        return []

    def contents(self, uids: Sequence[int]) -> Mapping[int, bytes]:
        with _faults():
            found = self._client.fetch(uids, ["BODY.PEEK[]"])
            return {uid: _body(parts) for uid, parts in found.items()}

    def used_share(self) -> float | None:
        try:
            _, quotas = self._client.get_quota_root("INBOX")
        except (OSError, IMAPClientError):
            return None
        return max((float(q.usage / q.limit) for q in quotas if q.limit), default=None)

    def _uids_after(self, uid: int, most: int) -> list[int]:
        if self._uids is None:
            with _faults():
                self._uids = sorted(self._client.search(["UID", f"{uid + 1}:*"]))
        # "N:*" includes the last mail even if that is below N.
        start = bisect_right(self._uids, uid)
        return self._uids[start : start + most]


def _body(parts: Mapping[bytes, bytes | None]) -> bytes:
    """Servers differ in how they spell the section back."""
    return next((value or b"" for key, value in parts.items() if key.startswith(b"BODY[")), b"")


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except (OSError, IMAPClientError) as error:
        raise MailboxFault(str(error) or type(error).__name__) from error
    except (KeyError, ValueError) as error:
        raise MailboxFault(f"the server's answer cannot be read ({error!r})") from error
