"""Reads files from git's object store as a checkout would write them."""

import subprocess
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO

from qualint.errors import MissingContentError
from qualint.workspace.files import MEBIBYTE, FileTooLargeError
from qualint.workspace.git import GitCall, GitError

_PLACEHOLDERS = {
    b"version https://git-lfs.github.com/spec/v1": "it is a Git LFS pointer. Run `git lfs pull`",
    b"\0GITCRYPT\0": "it is encrypted. Run `git-crypt unlock`",
}


def require_real_content(path: str, data: bytes) -> bytes:
    """Rejects what git leaves in place of a file when its filter has not run."""
    for start, cause in _PLACEHOLDERS.items():
        if data.startswith(start):
            raise MissingContentError(path, cause)
    return data


class _GitPipe:
    """A git command that answers one request at a time. It starts on first use."""

    def __init__(self, root: Path, *arguments: str) -> None:
        self._root, self._command = root, ["git", "-c", "core.fsmonitor=false", *arguments]
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, request: bytes) -> IO[bytes]:
        """The stream to read the answer from. It is at its end if git has died."""
        if self._process is None:
            self._process = subprocess.Popen(
                self._command, cwd=self._root, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
            )
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        with suppress(BrokenPipeError):
            requests.write(request)
            requests.flush()
        return replies

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.communicate()
            self._process = None


class BlobReader:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._blobs = _GitPipe(root, "cat-file", "--batch")
        self._attributes = _GitPipe(root, "check-attr", "--stdin", "filter")

    def has_filter(self, path: str) -> bool:
        """Whether git stores something other than the file's content, as with Git LFS."""
        quoted = "".join(f"\\{byte:03o}" for byte in path.encode("utf-8", "surrogateescape"))
        answer = self._attributes.ask(f'"{quoted}"\n'.encode()).readline()
        return bool(answer) and not answer.rstrip().endswith((b": unspecified", b": unset"))

    def read(self, blob: str, path: str, limit: int) -> bytes:
        """The blob as it is stored."""
        replies = self._blobs.ask(f"{blob}\n".encode())
        header = replies.readline().split()
        if len(header) != 3:
            self._blobs.close()  # git exits when a partial clone cannot fetch the blob
            raise MissingContentError(path, "git does not have its content, and cannot fetch it")
        size = int(header[2])
        if size <= limit:
            return replies.read(size + 1)[:-1]
        for start in range(0, size + 1, MEBIBYTE):
            replies.read(min(MEBIBYTE, size + 1 - start))
        raise FileTooLargeError(path, limit)

    def read_filtered(self, blob: str, path: str, limit: int) -> bytes:
        """The blob after its smudge filter."""
        try:
            with GitCall(self._root, "cat-file", "--filters", f"--path={path}", blob) as call:
                data = call.output()
        except GitError as error:
            raise MissingContentError(path, "its git filter failed") from error
        if "error: external filter" in call.stderr:  # git goes on with the unfiltered blob
            raise MissingContentError(path, "its git filter failed")
        if len(data) > limit:
            raise FileTooLargeError(path, limit)
        return data

    def close(self) -> None:
        self._blobs.close()
        self._attributes.close()
