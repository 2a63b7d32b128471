import pytest

from compute_assets.errors import InputError
from compute_assets.settings import dotenv_variables


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_dotenv_file_is_read(tmp_path, monkeypatch, encoding):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_bytes("PLACE=tromsø\r\nUNSET\r\n".encode(encoding))
    assert dotenv_variables() == {"PLACE": "tromsø"}


@pytest.mark.parametrize(("encoding", "text"), [("cp1252", "A=ø\n"), ("cp1251", "A=я\n"), ("utf-16", "A=b\n")])
def test_a_dotenv_file_in_another_encoding_is_refused(tmp_path, monkeypatch, encoding, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_bytes(text.encode(encoding))
    with pytest.raises(InputError, match=r"\.env is not UTF-8 text"):
        dotenv_variables()
