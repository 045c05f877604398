from typing import final

PRIOR: dict[int, float]

@final
class Ranking: ...
