import pytest

from tests import pictures


@pytest.fixture
def picture_folder(tmp_path, monkeypatch):
    """The working folder, with the pictures that examples name."""
    monkeypatch.chdir(tmp_path)
    for name in ("a.png", "portrait.png", "scan.jpg", "shot_0001.png", "shot_0002.png"):
        pictures.save(pictures.photo(64, 64), name)
    for name in ("b.png", "logo.png"):
        pictures.save(pictures.letters(96, 32), name)
    return tmp_path
