"""Opening of ZIP containers, within limits on their expanded size."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from onoma.core.errors import InputError

ErrorFactory = Callable[[str], InputError]
"""Returns the error for a message, with the file's name as its prefix."""
MAX_EXPANDED_BYTES = 1_000_000_000
"""Limit on the decompressed size of one document, including its attachments."""
MAX_MEMBER_COUNT = 50_000
MAX_COMPRESSION_RATIO = 200
"""Applies to archives that expand past `_MIN_BYTES_FOR_RATIO`. Office files reach about 30."""
COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"
"""Starts a file of Office 2003, and an encrypted file of any later version."""
_MIN_BYTES_FOR_RATIO = 50_000_000


def describe_damage(cause: object) -> str:
    """Return the message for a damaged file."""
    return f"the file is damaged ({cause}). Copy or save it again."


def get_expanded_size(archive: zipfile.ZipFile) -> int:
    """Return the declared size of all members, past which `zipfile` never expands them."""
    return sum(member.file_size for member in archive.infolist())


@contextmanager
def open_zip(stream: IO[bytes], make_error: ErrorFactory) -> Iterator[zipfile.ZipFile]:
    """Open a seekable stream as a ZIP container.

    Raises:
        InputError: The file is encrypted or exceeds a limit, or it or a member that the body reads
            is damaged. `make_error` creates the error.
    """
    stream.seek(0)
    if stream.read(4) == COMPOUND_FILE_SIGNATURE:
        raise make_error(
            "the file is encrypted, or has the format of Office 2003. "
            "Save it again in the current format, without a password."
        )
    try:
        with zipfile.ZipFile(stream) as archive:
            _check_members(archive, stream.seek(0, 2), make_error)
            yield archive
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        UnicodeDecodeError,
    ) as error:
        raise make_error(describe_damage(error)) from None


def _check_members(archive: zipfile.ZipFile, file_size: int, make_error: ErrorFactory) -> None:
    members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise make_error("the file is encrypted. Save it without a password.")
    methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if any(member.header_offset < 0 or member.compress_type not in methods for member in members):
        raise make_error(describe_damage("invalid ZIP directory"))
    if len(members) > MAX_MEMBER_COUNT:
        raise make_error(f"the file has more than {MAX_MEMBER_COUNT:,} parts. Split it.")
    expanded_size = get_expanded_size(archive)
    if expanded_size > max(_MIN_BYTES_FOR_RATIO, MAX_COMPRESSION_RATIO * file_size):
        raise make_error(
            f"the file expands to {expanded_size:,} bytes, more than {MAX_COMPRESSION_RATIO} "
            "times its size. Split it."
        )
    if expanded_size > MAX_EXPANDED_BYTES:
        raise make_error(f"the file expands to more than {MAX_EXPANDED_BYTES:,} bytes. Split it.")
