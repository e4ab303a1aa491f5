"""libtilesmith. A failure raises tilesmith.Error with the library's message."""

from typing import Any

version: str
xla_handler: object

class Launcher:
    def __call__(self, *arguments: Any, stream: Any = None, **named: Any) -> Any: ...
    def _set_plan(self, plan: tuple[Any, ...]) -> None: ...

def open(path: bytes, strict: bool, count_misses: bool) -> object: ...
def reload(store: object) -> None: ...
def keep_open(store: object) -> None:
    """The store is not closed when its last reference goes."""

def save_misses(store: object, path: bytes) -> None: ...
def lookup(
    store: object,
    kernel: str,
    shape: list[tuple[str, int, str | None]],
    arch: str | None,
    device_name: str | None,
    index: int,
) -> dict[str, Any] | str:
    """The choice's members, or why there is none. Without `arch` it is for the GPU `index`."""

def launch(choice: bytes, stream: int, values: tuple[bytes | None, ...]) -> None: ...
def set_symbol(choice: bytes, stream: int, name: str, data: bytes) -> None: ...
