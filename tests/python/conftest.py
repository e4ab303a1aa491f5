import sys

import pytest
from harness import BUILD

sys.path.insert(0, str(BUILD / "python"))


@pytest.fixture(scope="session")
def binary_cache(tmp_path_factory):
    """One for all the tests, since compiling is most of their cost."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, binary_cache, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TILESMITH_CACHE", str(binary_cache))
    monkeypatch.delenv("TILESMITH_DB", raising=False)
