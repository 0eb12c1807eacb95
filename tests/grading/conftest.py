import pytest


@pytest.fixture(scope="session")
def grading_cache(tmp_path_factory, worker_id):
    """One cache of baselines for all workers, and none from an earlier session."""
    base = tmp_path_factory.getbasetemp()
    return (base if worker_id == "master" else base.parent) / "grading-cache"


@pytest.fixture(autouse=True)
def shared_cache(grading_cache, monkeypatch):
    monkeypatch.setenv("SHELLPROOF_CACHE", str(grading_cache))


@pytest.fixture
def grader(engine):
    from shellproof.grading.measures.grader import Grader

    with Grader() as grader:
        yield grader
