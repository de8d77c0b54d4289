"""Large values for a cluster. Each goes up once, and workers fetch it from each other."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any


class UploadError(Exception):
    pass


class Uploads:
    def __init__(self, client: Any, on_arrival: Callable[[], None]) -> None:
        self._client, self._on_arrival = client, on_arrival
        self._sent: dict[int, tuple[object, Future[Any]]] = {}  # holding a value keeps its id

    def of(self, value: object, address: str) -> Any:
        """Dask's future of the value, or None while it is on its way to the worker at `address`."""
        if id(value) in self._sent:
            upload = self._sent[id(value)][1]
            if not upload.done():
                return None
            if error := upload.exception():
                del self._sent[id(value)]
                raise UploadError(error)
            if upload.result().status == "finished":  # it is lost with the last worker to hold it
                return upload.result()
        upload = Future()
        self._sent[id(value)] = value, upload
        threading.Thread(target=self._send, args=(value, address, upload), daemon=True).start()
        return None

    def release(self) -> None:
        self._sent.clear()

    def _send(self, value: object, address: str, upload: Future[Any]) -> None:
        try:
            upload.set_result(self._client.scatter([value], workers=[address], hash=False)[0])
        except Exception as error:
            upload.set_exception(error)
        else:
            self._on_arrival()
