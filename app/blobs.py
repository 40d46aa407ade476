"""Files that rows refer to: scrambled audio, clips and models. A key is `kind/home/name`."""

import shutil

from app.folder import Folder
from app.settings import Settings
lazy from app.bucket import Bucket

KINDS = ("audio", "clips", "models", "labellers")


class Blobs:
    def __init__(self, settings: Settings) -> None:
        self._disk = settings.data.resolve()
        self.place: Folder | Bucket = Folder(self._disk)
        if settings.s3_bucket:
            self.place = Bucket(settings)

    def put(self, key: str, content: bytes) -> None:
        """Store a file whole or not at all. Once this returns, it survives a power cut."""
        self.place.put(key, content)

    def get(self, key: str) -> bytes:
        """Raises FileNotFoundError where there is no such file."""
        return self.place.get(key)

    def delete(self, *keys: str) -> None:
        self.place.delete(*keys)

    def keys_of(self, kind: str, home_id: int) -> list[str]:
        return sorted(key for key in self.place.written_at(f"{kind}/{home_id}") if not key.endswith(".part"))

    def older_than(self, kind: str, home_id: int, moment: int) -> set[str]:
        return {key for key, at in self.place.written_at(f"{kind}/{home_id}").items() if at < moment}

    def home_ids(self) -> set[int]:
        """The homes that have a folder here."""
        return {int(name) for kind in KINDS for name in self.place.folders(kind) if name.isdecimal()}

    def delete_home(self, home_id: int) -> None:
        """What cannot be deleted now, because someone is writing there, is left for the next tidying."""
        for kind in KINDS:
            self.place.delete_under(f"{kind}/{home_id}")

    def free_bytes(self) -> int:
        """On this machine's disk, where a long upload waits even if its sound goes on to S3."""
        return shutil.disk_usage(self._disk).free
