import io
import zipfile


def zipped(members, method=zipfile.ZIP_DEFLATED):
    """A zip of `{name: content}`, the same bytes on every run."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()
