import pytest

from assay.cli.config import read_config
from assay.errors import AssayError
from assay.openapi import load
from assay.text import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_every_unicode_encoding_gives_the_same_text(tmp_path, encoding):
    (tmp_path / "f").write_bytes("dose: liều 5 µg".encode(encoding))
    assert read_text(tmp_path / "f", 100) == "dose: liều 5 µg"


def test_another_encoding_is_refused_with_its_line(tmp_path):
    (tmp_path / "f").write_bytes("one\ncafé".encode("cp1252"))
    with pytest.raises(AssayError, match="f:2: not UTF-8"):
        read_text(tmp_path / "f", 100)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('// exported\n{"openapi": "3.0.3"}', "comment"),
        ('{\n  /* old */\n  "openapi": "3.0.3"}', "comment"),
        ('{\n\xa0"openapi": "3.0.3"}', "no-break space"),
        ('{\n\u201copenapi\u201d: "3.0.3"}', "typographic"),
    ],
)
def test_a_refused_spec_names_what_a_paste_left_in_it(tmp_path, text, cause):
    (tmp_path / "spec.json").write_text(text)
    with pytest.raises(AssayError, match=cause):
        load(tmp_path / "spec.json")


def test_a_refused_configuration_names_a_no_break_space(tmp_path):
    (tmp_path / "assay.toml").write_text("seed\xa0= 3\n")
    with pytest.raises(AssayError, match="no-break space"):
        read_config(tmp_path / "assay.toml")
