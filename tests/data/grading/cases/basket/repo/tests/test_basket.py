from basket import version


def test_version():
    assert version() == 1
