"""Submits invoice files to SdI's web service."""

from sdi_client.channel import Reply, Result
from sdi_client.sdicoop.messages import SUBMIT_ACTION, NamedFile, read_reply, write_submission
from sdi_client.sdicoop.mtom import BadMessage
from sdi_client.sdicoop.transport import Credentials, NoReply, NothingSent, Transport


class SdICoopChannel:
    def __init__(self, url: str, credentials: Credentials) -> None:
        self._transport = Transport(url, credentials)

    def send(self, file_name: str, content: bytes, seconds: float) -> Reply:
        submission = write_submission(NamedFile(file_name, content))
        try:
            status, message = self._transport.call(SUBMIT_ACTION, submission, seconds)
        except NothingSent as error:
            return Reply(Result.UNREACHABLE, detail=f"could not connect: {error}")
        except NoReply as error:
            return Reply(Result.UNKNOWN, detail=f"no reply: {error}")
        # Only SdI's own words prove that it did not take the file; a proxy's status does not.
        try:
            reply = read_reply(message)
        except BadMessage as error:
            return Reply(Result.UNKNOWN, detail=f"HTTP {status}, {error}")
        return reply if status == 200 else Reply(Result.UNKNOWN, detail=f"HTTP {status}")

    def close(self) -> None:
        self._transport.close()
