"""What `--from-source` takes, leaves out and refuses, before anything is built."""

import io
import tarfile
import zipfile

import pytest

from helpers.frameworks import commit, write_files
from shellproof.adapters.loading import load_adapter
from shellproof.errors import InputError
from shellproof.sandbox.images import checkout, source
from shellproof.sandbox.images.staging import digest, install_tree

PROJECT = {"pyproject.toml": '[project]\nname = "SWE_ReX"\n', "swerex/__init__.py": ""}
COMMANDER = '{"name": "@wonderwhy-er/desktop-commander"}'


def read(path, adapter="swe-rex"):
    return source.read_source(path, load_adapter(adapter).file.package)


def tarball(path, files):
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return path


def wheel(path):
    zipfile.ZipFile(path, "w").close()
    return path


@pytest.mark.parametrize("in_git", [True, False])
def test_no_secret_is_copied(tmp_path, in_git):
    outside = write_files(tmp_path, {"outside.txt": "SECRET"}) / "outside.txt"
    always = dict.fromkeys([".env", "swerex/.env.local", "prod.env", ".npmrc", ".pypirc"], "SECRET")
    folder = write_files(tmp_path / "code", PROJECT | always)
    if in_git:
        commit(folder)
    write_files(folder, dict.fromkeys([".aws/credentials", "deploy.pem", "id_rsa", ".git/token"], "SECRET"))
    (folder / "notes.txt").symlink_to(outside)
    (folder / "settings.txt").symlink_to(".env")
    assert set(read(folder).files) == set(PROJECT)


@pytest.mark.parametrize("kind", ["repository", "no repository", "unreadable repository", "untracked folder"])
def test_what_git_ignores_is_never_taken(tmp_path, kind):
    rules = {".gitignore": "local.yaml\nprivate/\n"}
    folder = write_files(tmp_path / "code", PROJECT | {"local.yaml": "SECRET", "private/a.txt": "SECRET"})
    (folder / "settings.yaml").symlink_to("local.yaml")
    if kind == "untracked folder":
        commit(write_files(tmp_path, rules | {".git/info/exclude": "code\n"}))
        (tmp_path / ".git/info/exclude").unlink()
    else:
        write_files(folder, rules | ({".git/HEAD": "damaged"} if kind == "unreadable repository" else {}))
    if kind == "repository":
        commit(folder)
    found = read(folder).files
    assert set(found) - {".gitignore"} == set(PROJECT)


def test_without_git_a_folder_with_ignore_rules_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert read(write_files(tmp_path, PROJECT)).files
    with pytest.raises(InputError, match="Install git"):
        read(write_files(tmp_path, {".gitignore": "local.yaml\n"}))


def test_a_git_checkout_is_taken_as_it_is_on_disk(tmp_path):
    tracked = {".gitignore": "dist/\n", ".babelrc": "{}", "gone.py": ""}
    commit(write_files(tmp_path, PROJECT | tracked), tag="v2.3.4")
    write_files(tmp_path, {"swerex/__init__.py": "fixed", "swerex/new.py": "new", "dist/old.whl": ""})
    (tmp_path / "gone.py").unlink()
    found = read(tmp_path)
    assert set(found.files) == {*PROJECT, ".gitignore", ".babelrc", "swerex/new.py"}
    assert (found.files["swerex/__init__.py"], found.tag) == (b"fixed", "v2.3.4")


def test_a_folder_in_an_unrelated_repository_takes_nothing_from_it(tmp_path):
    commit(write_files(tmp_path, {".gitignore": "vendor\n"}), tag="v9.9")
    found = read(write_files(tmp_path / "vendor", PROJECT | {"env/pyvenv.cfg": "", "node_modules/x.js": ""}))
    assert (set(found.files), found.tag) == (set(PROJECT), None)


@pytest.mark.parametrize("named", [".", "libs/rex"])
def test_one_package_is_taken_from_a_repository_of_several(tmp_path, named):
    write_files(tmp_path, {"pyproject.toml": '[project]\nname = "all"', "README.md": "hello", "t/pyproject.toml": "["})
    (write_files(tmp_path / "libs" / "rex", PROJECT) / "README.md").symlink_to("../../README.md")
    commit(tmp_path)
    found = read(tmp_path / named)
    assert found.path == "libs/rex"
    assert set(found.files) == {f"libs/rex/{name}" for name in (*PROJECT, "README.md")}


def test_the_cache_key_follows_the_content_alone(tmp_path):
    def key(folder, files):
        return digest(install_tree(load_adapter("swe-rex", write_files(tmp_path / folder, PROJECT | files))))

    assert key("a", {}) == key("b", {".env": "SECRET"}) != key("c", {"swerex/__init__.py": "fixed"})


def test_archives_are_known_by_their_own_metadata(tmp_path):
    assert read(wheel(tmp_path / "swe_rex-2.0-py3-none-any (1).whl")).path == "swe_rex-2.0-py3-none-any.whl"
    assert read(tarball(tmp_path / "a.tar.gz", {"x/PKG-INFO": "Name: swe-rex\n"})).files
    assert read(tarball(tmp_path / "a.tgz", {"package/package.json": COMMANDER}), "desktop-commander").files


@pytest.mark.parametrize(
    ("adapter", "make", "cause"),
    [
        ("swe-rex", lambda at: at / "nothing", "no such checkout, wheel or tarball"),
        ("reference", lambda at: at, "installs no package"),
        ("swe-rex@1.3.0", lambda at: at, "Leave out @1.3.0"),
        ("swe-rex", lambda at: at, "it has no pyproject.toml"),
        ("langchain", lambda at: write_files(at, PROJECT), "holds the package SWE_ReX, but the adapter tests langch"),
        ("swe-rex", lambda at: write_files(at, {"pyproject.toml": "\n[a"}), r"pyproject\.toml: can't read"),
        ("swe-rex", lambda at: wheel(at / "other-1.0-py3-none-any.whl"), "holds the package other"),
        ("swe-rex", lambda at: wheel(at / "fix.whl"), "must keep the file name"),
        ("swe-rex", lambda at: write_files(at, {"a.whl": "text"}) / "a.whl", "this isn't a wheel"),
        ("swe-rex", lambda at: tarball(at / "a.tgz", {"package/package.json": COMMANDER}), "it has no PKG-INFO"),
        ("desktop-commander", lambda at: wheel(at / "a-1-py3-none-any.whl"), "a checkout, or a tarball"),
        ("desktop-commander", lambda at: write_files(at, {"a.tgz": "text"}) / "a.tgz", "this isn't a tarball"),
        ("desktop-commander", lambda at: tarball(at / "a.tgz", {"p/package.json": "[]"}), "no named package"),
        ("desktop-commander", lambda at: write_files(at, {f"{x}/package.json": COMMANDER for x in "ab"}), "several"),
    ],
)
def test_a_source_that_cannot_be_used_is_refused(tmp_path, adapter, make, cause):
    with pytest.raises(InputError, match=cause):
        install_tree(load_adapter(adapter, make(tmp_path)))


def test_a_source_past_a_limit_is_refused(tmp_path, monkeypatch):
    with (write_files(tmp_path, PROJECT) / "data.bin").open("wb") as sparse:
        sparse.truncate(source.MAX_SOURCE_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 300 MB"):
        read(tmp_path)
    monkeypatch.setattr(checkout, "MAX_FILES", 2)
    with pytest.raises(InputError, match="over the limit of 2 files"):
        read(tmp_path)


def test_a_dockerfile_that_would_ignore_the_source_is_refused(tmp_path):
    declaration = "format: 1\nname: a\ndescription: A.\npackage: {registry: pypi, name: swe-rex, version: 1.4.0}"
    files = {"adapter.yaml": declaration, "adapter.py": "", "Dockerfile": "RUN pip install swe-rex"}
    with pytest.raises(InputError, match="it must run `sh /build/install"):
        load_adapter(str(write_files(tmp_path, files)), tmp_path)
