from tests.support.shared import OFFICIAL


def edited_official_folder(folder, old, new):
    """A scratch copy of the official XSDs with one edit in the ordinary schema."""
    for source in (OFFICIAL / "invoice").glob("*.xsd"):
        content = source.read_bytes()
        if "VFPR12" in source.name:
            assert old.encode() in content
            content = content.replace(old.encode(), new.encode())
        (folder / source.name).write_bytes(content)
    return folder
