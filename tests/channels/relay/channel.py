from datetime import timedelta

from sdi_client.channel import Channel, ChannelFault, Fetched, FetchEnd, Reply, Result
from tests.channels.relay.provider import Busy


class RelayChannel(Channel):
    kind = "relay"
    renames = True
    poll_interval = timedelta(minutes=1)

    def __init__(self, provider):
        self._provider = provider

    def send(self, file, state, seconds):
        extension = file.file_name[file.file_name.index(".") :]
        try:
            id, name = self._provider.upload(file.file_name, file.content, extension)
        except Busy:
            return Reply(Result.BUSY)
        except ConnectionRefusedError:
            return Reply(Result.UNREACHABLE, detail="could not connect")
        except TimeoutError:
            return Reply(Result.UNKNOWN, detail="no reply")
        return Reply(Result.TAKEN, remote_id=id, remote_name=name)

    def fetch(self, context, seconds):
        cursor = context.state().memory.get("cursor", 0)
        try:
            while page := self._provider.receipts_after(cursor):
                cursor += len(page)
                context.keep(Fetched(page, memory={"cursor": cursor}))
                if context.time_is_up():
                    return FetchEnd(is_complete=False)
        except ConnectionRefusedError as error:
            raise ChannelFault("could not connect") from error
        return FetchEnd(is_complete=True)
