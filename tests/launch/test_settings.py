import pytest

from foveate import InputError
from foveate.settings import Settings, load_settings

CLEAN = '[output]\njsonl = "résultats.jsonl"\n[supervisor]\nrestarts = 2\n'


@pytest.fixture
def file(tmp_path):
    return tmp_path / "robot.toml"


@pytest.mark.parametrize("text", [CLEAN, "\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n")])
def test_a_file_as_editors_save_it_is_read(file, text):
    file.write_bytes(text.encode())
    settings = load_settings(file)
    assert (settings.output.jsonl, settings.supervisor.restarts) == ("résultats.jsonl", 2)


def test_options_win_over_the_file_and_leave_the_rest(file):
    file.write_text(CLEAN, "utf-8")
    settings = load_settings(file, {"output": {"jsonl": None}, "supervisor": {"restarts": 0}})
    assert (settings.output.jsonl, settings.supervisor.restarts) == ("résultats.jsonl", 0)
    assert load_settings(settings) == settings
    assert load_settings() == Settings()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[supervisor]\nrestart = 1", "`supervisor.restart` .* is unknown"),
        (b"[superviser]", "`superviser` .* is unknown"),
        (b"[supervisor]\nrestarts = -1", "`supervisor.restarts` .* is invalid: .*>= 0"),
        (b"[supervisor]\nhang_timeout = nan", "`supervisor.hang_timeout` .* is invalid"),
        (b"[attention]\nmodel = 'other'", "`attention.model` .* is invalid"),
        (b"[camera]\nignore = [[5, 0, 1, 1]]", "`camera` .* is invalid: each box"),
        (b"output = 3", "`output` .* is invalid"),
        (b"\n[output", "not valid TOML"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (None, "Cannot read"),
    ],
)
def test_a_fault_is_named_with_its_file(file, content, cause):
    if content:
        file.write_bytes(content)
    with pytest.raises(InputError, match=cause) as error:
        load_settings(file)
    assert str(file) in str(error.value)
