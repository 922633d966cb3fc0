"""A private Dovecot on loopback, with TLS and a quota. It needs no root, and drops it if given."""

import grp
import itertools
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support.servers import eventually, free_port, listens

_SETTINGS = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
first_valid_gid = 1
ssl = required
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
auth_mechanisms = plain
auth_failure_delay = 0
mail_location = maildir:{folder}/%u
mail_fsync = never
mail_plugins = quota
protocol imap {{
  mail_plugins = quota imap_quota
}}
plugin {{
  quota = count:mailbox
  quota_vsizes = yes
}}
passdb {{
  driver = passwd-file
  args = {folder}/users/%u
}}
userdb {{
  driver = passwd-file
  args = {folder}/users/%u
  default_fields = uid={user} gid={group} home={folder}/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = 0
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
"""


class Dovecot:
    def __init__(self, key_and_certificate):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="varco-dovecot-"))
        self.owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        self._names = (f"user{number}" for number in itertools.count())
        group = grp.getgrgid(self.owner.pw_gid).gr_name
        own = {"folder": self.folder, "user": self.owner.pw_name, "group": group, "port": self.port}
        self.give(self.folder)
        self.make(self.folder / "users")
        self.write(self.folder / "dovecot.conf", _SETTINGS.format(**own).encode())
        self.write(self.folder / "server.pem", key_and_certificate)

    def new_maildir(self, password, quota="1G"):
        return Maildir(self, next(self._names), password, quota)

    def give(self, path):
        os.chown(path, self.owner.pw_uid, self.owner.pw_gid if os.geteuid() == 0 else -1)

    def make(self, folder):
        folder.mkdir()
        self.give(folder)

    def write(self, file, content):
        file.write_bytes(content)
        self.give(file)

    def start(self):
        program = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
        as_owner = {"user": self.owner.pw_uid, "group": self.owner.pw_gid, "extra_groups": []}
        command = [program, "-F", "-c", self.folder / "dovecot.conf"]
        self._process = subprocess.Popen(
            command,
            cwd=self.folder,
            start_new_session=True,
            **as_owner if os.geteuid() == 0 else {},
        )
        eventually(lambda: listens(self.port) or self._process.poll() is not None)
        assert self._process.poll() is None, "Dovecot did not start"

    def stop(self):
        """As in a crash: its own way takes seconds."""
        os.killpg(self._process.pid, 9)
        self._process.wait()
        eventually(lambda: not listens(self.port))
        (self.folder / "run" / "master.pid").unlink(missing_ok=True)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


class Maildir:
    """One user's mail, as the provider's own software sees it."""

    def __init__(self, server, username, password, quota):
        self.server, self.username = server, username
        self.folder = server.folder / username
        self._serials = itertools.count(1)
        rule = f"userdb_quota_rule=*:storage={quota}" if quota else ""
        entry = f"{username}:{{PLAIN}}{password}::::::{rule}\n"
        server.write(server.folder / "users" / username, entry.encode())
        self.make_folder("")

    def make_folder(self, name):
        for part in ("", "tmp", "new", "cur"):
            self.server.make(self.folder / name / part)

    def deliver(self, mail, arrived_at=None, folder=""):
        """Returns the file, which Dovecot moves only if a client opens the folder for writing."""
        name = f"{next(self._serials):010}.test"
        draft = self.folder / folder / "tmp" / name
        self.server.write(draft, mail)
        if arrived_at:
            os.utime(draft, (arrived_at.timestamp(),) * 2)
        return draft.rename(self.folder / folder / "new" / name)

    def files(self):
        """A name tells a mail's flags, and its folder whether a client has seen it."""
        return sorted(str(file.relative_to(self.folder)) for file in self.folder.glob("[nc]??/*"))

    def renumber(self):
        """As after a move to another server: a new UIDVALIDITY, and new UIDs."""
        for file in [*self.folder.glob("dovecot.*"), self.folder / "dovecot-uidlist"]:
            file.unlink()
