"""Chooses which webhooks go next, when more are waiting than one step can take."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Mapping


class Turns:
    """Creators take turns, so that having many webhooks gains nobody a larger share."""

    def __init__(self) -> None:
        # The number of the latest turn, by webhook id and by creator.
        self._latest: dict[int | str, int] = defaultdict(int)
        self._numbers = itertools.count(1)

    def take(self, waiting: Collection[int], creators: Mapping[int, str], most: int) -> list[int]:
        by_creator = defaultdict(list)
        # A webhook that has just been removed is not in `creators`, and is skipped.
        for id in sorted(sorted(creators.keys() & waiting), key=self._latest.__getitem__):
            by_creator[creators[id]].append(id)
        queues = [by_creator[each] for each in sorted(by_creator, key=self._latest.__getitem__)]
        in_order = itertools.chain.from_iterable(itertools.zip_longest(*queues))
        chosen = [id for id in in_order if id is not None][:most]
        for id in chosen:
            self._latest[id] = self._latest[creators[id]] = next(self._numbers)
        return chosen
