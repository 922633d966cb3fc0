"""The intermediary's own side, in memory."""

from sdi_client.channel import NamedFile

BY_ACCOUNT = {}


class Busy(Exception):
    pass


class Provider:
    def __init__(self, pass_on):
        self._pass_on, self._uploads, self._tries = pass_on, {}, {}
        self.receipts = []
        self.fault = None

    def upload(self, key, content, extension):
        """The id and the name that it gives the file. The same key gives the same again."""
        self._fail_if("down", ConnectionRefusedError)
        self._fail_if("lost_requests", TimeoutError)
        if key not in self._uploads:
            id = self._tries.setdefault(key, len(self._tries) + 1)
            name = f"IT01879020517_r{id:04}{extension}"
            self._pass_on(NamedFile(name, content))
            self._uploads[key] = str(id), name
        self._fail_if("lost_replies", TimeoutError)
        return self._uploads[key]

    def name_of(self, key):
        return self._uploads.get(key, (None, None))[1]

    def receipts_after(self, cursor):
        self._fail_if("down", ConnectionRefusedError)
        return self.receipts[cursor : cursor + 2]

    def _fail_if(self, fault, error):
        if self.fault == fault:
            raise error
