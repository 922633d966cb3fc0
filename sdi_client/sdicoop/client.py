"""Submits invoice files to SdI's web service."""

from sdi_client.channel import Channel, ChannelState, NamedFile, Outgoing, Reply, Result
from sdi_client.sdicoop.messages import SUBMIT_ACTION, read_reply, write_submission
from sdi_client.sdicoop.mtom import BadMessage
from sdi_client.sdicoop.transport import (
    CALLER_REFUSED,
    Credentials,
    NoReply,
    NothingSent,
    Transport,
)

_NOT_ADMITTED = "SdI refuses our certificate; check it, the url and the channel's accreditation"


class SdICoopChannel(Channel):
    kind = "sdicoop"
    silence_advice = (
        "Check that SdI can reach the callback, and look in the log for refused callers."
    )

    def __init__(self, url: str, credentials: Credentials) -> None:
        self._transport = Transport(url, credentials)

    def send(self, file: Outgoing, state: ChannelState, seconds: float) -> Reply:
        submission = write_submission(NamedFile(file.file_name, file.content))
        try:
            status, message = self._transport.call(SUBMIT_ACTION, submission, seconds)
        except NothingSent as error:
            return Reply(Result.UNREACHABLE, detail=f"could not connect: {error}")
        except NoReply as error:
            return Reply(Result.UNKNOWN, detail=f"no reply: {error}")
        try:
            reply = read_reply(message)
        except BadMessage as error:
            reply, detail = None, f"HTTP {status}, {error}"
        else:
            detail = f"HTTP {status}"
        if status in CALLER_REFUSED and not (reply and reply.result is Result.TAKEN):
            return Reply(Result.UNREACHABLE, detail=f"HTTP {status}: {_NOT_ADMITTED}")
        # Any other status may be that of a proxy which has already passed the file on.
        return reply if reply and status == 200 else Reply(Result.UNKNOWN, detail=detail)

    def close(self) -> None:
        self._transport.close()
