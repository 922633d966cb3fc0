import contextlib
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.archive import Archive, BadArchive
from schemas.validation import MAX_FILE_SIZE
from tests.support.zips import zipped


def outcomes(content):
    return {each.name: each.error.code if each.error else each.content for each in Archive(content)}


def test_members_come_in_order_without_what_systems_leave_behind():
    names = [
        "b.xml",
        "dir/",
        "dir/a.xml",
        "__MACOSX/dir/._a.xml",
        ".DS_Store",
        "dir\\Thumbs.db",
        "./c.xml",
    ]
    archive = Archive(zipped(dict.fromkeys(names, b"")))
    assert (len(archive), [each.name for each in archive]) == (3, ["b.xml", "dir/a.xml", "./c.xml"])


def test_ten_thousand_members_are_within_the_limit():
    assert len(Archive(zipped({f"{n}.xml": b"" for n in range(10_000)}))) == 10_000


def test_a_member_that_is_too_large_fails_alone():
    members = {"large": bytes(MAX_FILE_SIZE + 1), "small": b"x"}
    assert outcomes(zipped(members)) == {"large": "00003", "small": b"x"}


def test_a_member_that_understates_its_size_is_not_expanded():
    content = zipped({"liar": bytes(0x123456)})
    assert outcomes(content.replace(b"\x56\x34\x12\0", b"\x01\0\0\0")) == {"liar": "00106"}


def test_a_damaged_member_fails_alone():
    content = zipped({"a": b"first", "b": b"second"}, zipfile.ZIP_STORED)
    assert outcomes(content.replace(b"first", b"worst")) == {"a": "00106", "b": b"second"}


def test_a_password_is_named():
    content = bytearray(zipped({"a": b"x"}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    (member,) = Archive(bytes(content))
    assert "password" in member.error.message.en


def test_a_method_whose_expansion_cannot_be_bounded_is_refused():
    assert outcomes(zipped({"a": b"x"}, zipfile.ZIP_BZIP2)) == {"a": "00106"}


@pytest.mark.parametrize(
    ("content", "limits", "said"),
    [
        (zipped({}), {}, "empty"),
        (zipped({"a": b"x"})[:-10], {}, "damaged"),
        (zipped({"a": b"", "b": b""}), {"max_members": 1}, "more than 1 files"),
        (zipped({f".{n}": b"" for n in range(200)}), {"max_members": 1}, "more than 1 files"),
        (zipped({"a": bytes(2**20), "b": b"x"}), {"max_expansion": 2**20}, "over 1 MB"),
    ],
    ids=range(5),
)
def test_a_bad_archive_is_refused_before_anything_is_read(content, limits, said):
    with pytest.raises(BadArchive, match=said):
        Archive(content, **limits)


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.data())
def test_no_damage_yields_wrong_content_or_another_exception(data):
    content = bytearray(zipped({"a.xml": b"<a/>" * 9}))
    for _ in range(2):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    with contextlib.suppress(BadArchive):
        assert set(outcomes(bytes(content)).values()) <= {b"<a/>" * 9, "00003", "00106"}
