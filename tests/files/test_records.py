import msgspec
import pytest

from shellproof.errors import InputError
from shellproof.files.records import read_record


class Sample(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    name: str


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_older_format_opens_however_it_was_saved(tmp_path, encoding):
    (path := tmp_path / "r.json").write_text('{"format": 1,\r\n"name": "é"}', encoding=encoding)
    assert read_record(path, Sample, newest=2) == Sample(1, "é")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"other": [], "format": 2}', "format 2 isn't one .* may be newer"),
        (b'{"format": 1, "name": "x", "other": 1}', "unknown field .* newer shellproof"),
        (b'{"format": 1}', "missing required field `name`"),
        (b'{"format": 1, "name": "\xe9"}', "can't decode"),
        (b'{"x":' + b"[" * 100_000, "can't read it"),
        (b"", "can't read it"),
        (b'{"format": 1, "name": "\\ud800"}', "surrogates not allowed"),
    ],
    ids=range(7),
)
def test_a_bad_record_is_refused_with_its_path_and_the_cause(tmp_path, data, cause):
    (path := tmp_path / "r.json").write_bytes(data)
    with pytest.raises(InputError, match=rf"r\.json: .*{cause}"):
        read_record(path, Sample)
