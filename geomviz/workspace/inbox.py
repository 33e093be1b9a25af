"""Files on their way from one browser tab. They come in batches, and are handed on whole or not at all."""

from dataclasses import dataclass, field
from threading import Lock

import msgspec

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.limits import MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES
from geomviz.core.words import byte_size

TOO_MUCH = (
    f"These files are past the limit of {byte_size(MAX_UPLOAD_BYTES)} or {MAX_UPLOAD_FILES:,} files at once, "
    "so none was used. Give a data set as a folder, or as its annotation file alone, or run `geomviz audit`."
)
_NAME_BYTES = 128 * MAX_UPLOAD_FILES


class Batch(msgspec.Struct):
    """The first line of a request. The files' bytes follow it, end to end."""

    first: int
    """How many files were sent before these. 0 begins a new delivery."""
    total: int
    files: list[tuple[str, int]]
    """Names and sizes."""
    to: str = ""
    headers_only: bool = False


@dataclass
class Delivery:
    batch: Batch
    files: list[File] = field(default_factory=list)
    size: int = 0


class Inbox:
    def __init__(self) -> None:
        self._partial: Delivery | None = None
        self._whole: list[Delivery] = []
        self._lock = Lock()

    def room(self) -> int:
        """The most bytes that the next request may have."""
        return MAX_UPLOAD_BYTES + _NAME_BYTES - sum(delivery.size for delivery in self._whole)

    def add(self, body: bytes | bytearray) -> None:
        delivery, self._partial = self._partial, None
        start = body.find(b"\n") + 1
        broken = InputError("The upload was cut short, so none of its files was used. Try again.")
        try:
            batch = msgspec.json.decode(body[:start], type=Batch)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise broken from error
        delivery = delivery if batch.first else Delivery(batch)
        sizes = [size for _, size in batch.files]
        if not delivery or (batch.first, batch.total) != (len(delivery.files), delivery.batch.total):
            raise broken
        if (
            min(sizes, default=0) < 0
            or start + sum(sizes) != len(body)
            or batch.first + len(sizes) > batch.total
        ):
            raise broken
        delivery.size += len(body)
        if delivery.size > self.room() or batch.total > MAX_UPLOAD_FILES:
            raise InputError(TOO_MUCH)
        for name, size in batch.files:
            delivery.files.append(File(name, bytes(memoryview(body)[start : start + size])))
            start += size
        if len(delivery.files) < batch.total:
            self._partial = delivery
        elif sum(len(file.data) for file in delivery.files) > MAX_UPLOAD_BYTES:
            raise InputError(TOO_MUCH)
        else:
            with self._lock:
                self._whole.append(delivery)

    def take(self) -> list[Delivery]:
        with self._lock:
            whole, self._whole = self._whole, []
        return whole
