import errno
import random

import pytest

import granular
from granular import files


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_few_odd_characters_never_tip_the_encoding(encoding):
    rng, plain = random.Random(0), granular.example("satisfaction").read_text()
    for _ in range(150):
        text = plain[: rng.choice([0, 1, 50, 900])]
        for odd in rng.choices(["±", "é", "°C", "µ", "€", "\xa0", "’"], k=rng.randint(1, 3)):
            at = rng.randint(0, len(text))
            text = f"{text[:at]}{odd} {text[at:]}"
        assert files.decode(text.encode(encoding), "f")[0] == text


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(failure, tmp_path):
    path = tmp_path / "f.rules"
    path.write_text("old")
    with pytest.raises((KeyboardInterrupt, granular.FileError)), files.replacing(path) as file:
        file.write(b"half")
        raise failure
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_write_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o600)
    link.symlink_to(real)
    files.write_text(link, "new")
    assert (real.read_text(), real.stat().st_mode & 0o777, link.is_symlink()) == (
        "new",
        0o600,
        True,
    )
    with pytest.raises(granular.FileError, match="would replace the input"):
        files.refuse_to_replace(link, real)


def test_unreadable_files_are_named(tmp_path):
    (tmp_path / "binary").write_bytes(b"\x81\x8d\xff")
    (tmp_path / "large").write_bytes(b"#" * (10 * 2**20 + 1))
    for name, cause in [
        ("absent", "No such file"),
        ("binary", "not text"),
        ("large", "limit"),
        (".", "directory"),
    ]:
        with pytest.raises(granular.FileError, match=cause):
            granular.load(tmp_path / name)


def test_rules_too_large_to_open_again_are_not_saved(tmp_path, monkeypatch):
    path, rules = tmp_path / "big.rules", granular.parse("input x\noutput y: é\nif x > 1 then é")
    path.write_text("kept")
    monkeypatch.setattr("granular.rulebase.MAX_FILE_BYTES", len(str(rules)))  # é takes two bytes
    with pytest.raises(granular.FileError, match="could not be opened again"):
        rules.save(path)
    assert path.read_text() == "kept"
