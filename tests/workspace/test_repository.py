import pytest

from qualint.errors import QualintError, UnreadableFileError
from qualint.workspace import snapshots
from qualint.workspace.files import write_atomically
from qualint.workspace.repository import Repository
from tests.support import posix_only

VIEWS = {
    "work tree": snapshots.work_tree,
    "index": snapshots.index,
    "commit": lambda root: snapshots.commit(root, "HEAD"),
    "plain folder": snapshots.plain_folder,
}


@pytest.fixture(params=VIEWS)
def view(request, repo):
    repo.write({"docs/Guide.md": "é\r\n", "run.sh": "", ".gitignore": "out/\n", "out/log.md": "x"})
    repo.write({"../secret.txt": "outside"})
    (repo.root / "run.sh").chmod(0o755)
    links = {"manual": "docs", "docs/up": "../run.sh", "loop": "loop", "away": "../secret.txt"}
    for name, target in links.items():
        (repo.root / name).symlink_to(target)
    repo.commit()
    snapshot = VIEWS[request.param](repo.root)
    yield Repository(snapshot, exclude=["*.sh"])
    snapshot.close()


@posix_only
def test_every_view_gives_the_same_answers(view):
    assert view.files == (".gitignore", "docs/Guide.md")
    assert view.read_text("manual/Guide.md") == "é\n"
    assert view.is_executable("manual/up") and not view.is_executable("docs/Guide.md")
    assert view.list_dir("manual") == ["Guide.md", "up"]
    assert not view.exists("docs/guide.md")
    assert view.in_other_case("docs/guide.md") == "docs/Guide.md"
    assert view.ignored(["out/new.md", "docs/new.md", ":odd", "../x"]) == {"out/new.md"}
    assert view.unlisted_files("out") == ["out/log.md"]


@posix_only
@pytest.mark.parametrize("path", ["loop", "away", "../secret.txt", "manual/../../secret.txt"])
def test_nothing_outside_the_root_is_read(view, path):
    assert view.is_opaque(path)
    with pytest.raises(UnreadableFileError):
        view.read_bytes(path)


@posix_only
def test_a_file_over_the_limit_does_not_disturb_the_next(view):
    with pytest.raises(UnreadableFileError, match="larger than"):
        view.read_bytes(".gitignore", limit=2)
    assert view.read_bytes("docs/Guide.md") == "é\r\n".encode()


@posix_only
def test_an_atomic_write_keeps_mode_and_link_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "real").write_bytes(b"old")
    (tmp_path / "real").chmod(0o751)
    (tmp_path / "link").symlink_to("real")
    write_atomically(tmp_path / "link", "new")
    assert ((tmp_path / "real").read_bytes(), (tmp_path / "real").stat().st_mode & 0o777) == (
        b"new",
        0o751,
    )
    (tmp_path / "folder").mkdir()
    with pytest.raises(QualintError, match="folder: cannot be written"):
        write_atomically(tmp_path / "folder", "text")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder", "link", "real"]
