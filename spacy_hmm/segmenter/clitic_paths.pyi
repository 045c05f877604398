from typing import Any, final

_Affix = tuple[str, str, tuple[str, ...]]
_Path = tuple[_Affix, str, _Affix]

MIN_HOST_CHARACTERS: int

@final
class PathFinder:
    def __init__(
        self, prefixes: list[Any], suffixes: list[Any], hosts: dict[str, tuple[str, int]]
    ) -> None: ...
    def paths(self, folded: str) -> list[_Path]: ...
    def features(self, token: str, path: _Path, own_host: str = "") -> list[str]: ...
    def best(self, token: str, paths: list[_Path], weights: dict[str, float]) -> _Path: ...
