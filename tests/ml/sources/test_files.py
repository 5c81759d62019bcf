import bz2
import gzip
import io
import random
import tarfile

import pytest

from ml.errors import InputError
from ml.sources import files
from ml.sources.files import SourceFile, open_files
from tests.support.tables import zipped

NOISE = random.Random(0).randbytes(30_000)


def tarred(members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, member in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(member, str):
                info.type, info.linkname, member = tarfile.SYMTYPE, member, b""
            info.size = len(member)
            archive.addfile(info, io.BytesIO(member))
    return content.getvalue()


def unpacked(content):
    with open_files([SourceFile("in", content)]) as opened:
        return {file.name: file.read() for file in opened}


@pytest.fixture(params=["in memory", "on disk"])
def either_store(request, monkeypatch):
    if request.param == "on disk":
        monkeypatch.setattr(files, "_MEMBERS_IN_MEMORY", 0)


def test_nested_archives_become_one_list_without_clutter(either_store):
    inner = gzip.compress(tarred({"./a.csv.gz": gzip.compress(b"a"), "./._a.csv": b"x", "b" * 120: NOISE}))
    outer = zipped({"x/inner": inner, "__MACOSX/x": b"x", "x/~$book.xlsx": b"x"})
    assert unpacked(outer) == {"in/x/inner/./a.csv.gz": b"a", "in/x/inner/" + "b" * 120: NOISE}


def test_a_gzipped_zip_is_opened():
    assert list(unpacked(gzip.compress(zipped({"a": b"a"}))).values()) == [b"a"]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_member_cannot_choose_where_it_lands(pack, either_store, tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    assert list(unpacked(pack({"../../up": b"a", str(tmp_path / "absolute"): b"b"})).values()) == [b"a", b"b"]
    assert [path.name for path in tmp_path.rglob("*")] == ["scratch"]


def test_links_are_not_followed(tmp_path):
    (tmp_path / "private").write_text("private")
    assert unpacked(tarred({"link": str(tmp_path / "private"), "a": b"a"})) == {"in/a": b"a"}


def flipped(content, position):
    return content[:position] + bytes([content[position] ^ 1]) + content[position:][1:]


TAR = tarred({"a": NOISE, "b": NOISE, "c": NOISE})
DAMAGED = {
    "gzip cut": gzip.compress(NOISE)[:-100],
    "gzip flipped": flipped(gzip.compress(NOISE), 500),
    "zip cut": zipped({"a": NOISE})[:-100],
    "zip flipped": flipped(zipped({"a": NOISE}), 500),
    "tar cut in a member": TAR[:70_000],
    "tar cut between members": TAR[:30_720],
    "tar header flipped": flipped(TAR, 30_730),
    "tar.gz flipped": flipped(gzip.compress(TAR), 500),
}


@pytest.mark.parametrize("kind", DAMAGED)
def test_damage_is_refused_rather_than_read_in_part(kind, either_store):
    with pytest.raises(InputError, match="damaged or cut short"):
        unpacked(DAMAGED[kind])


@pytest.mark.parametrize(
    "pack", [gzip.compress, lambda b: zipped({"a": b}), lambda b: gzip.compress(tarred({"a": b}))]
)
def test_too_much_expansion_is_refused(pack, monkeypatch):
    monkeypatch.setattr(files, "EXPANSION_ALLOWANCE", 100_000)
    with pytest.raises(InputError, match="unpacks to over 200 times"):
        unpacked(pack(bytes(2_000_000)))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_too_many_files_are_refused(pack, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILES", 5)
    with pytest.raises(InputError, match="over 5 files"):
        unpacked(pack({str(number): b"" for number in range(6)}))


def test_nesting_is_limited():
    content = b"a"
    for _ in range(files.MAX_NESTING):
        content = zipped({"a": content})
    assert list(unpacked(content).values()) == [b"a"]
    with pytest.raises(InputError, match="nested over 3 deep"):
        unpacked(zipped({"a": content}))


def test_other_packings_are_named():
    with pytest.raises(InputError, match="use zip, tar or gzip"):
        unpacked(bz2.compress(b"a,b\n"))
