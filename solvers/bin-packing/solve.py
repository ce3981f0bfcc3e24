"""Packs items in order of arrival. Whatever the formula returns, the packing is valid.

The formula is given one item and one bin, and nothing about later items: that keeps it online.
An empty bin is always on offer. Ties go to the oldest bin, so a constant formula is First Fit.
"""

import heapq
import math  # noqa: F401 (for the formula)


def bin_priority(item_size, room_left, capacity):
    """Priority of putting the item in this bin. The highest is chosen, and few bins are best.

    item_size: the size of the item.
    room_left: the bin's free space before the item goes in. It equals item_size in a perfect fit.
    capacity: the size of a bin. A new, empty bin has room_left equal to capacity.
    """
    # rsi:begin bin_priority
    return 0
    # rsi:end


def solve(instance):
    capacity = instance["capacity"]
    bins = [[]]  # the last is always empty
    # Bins with equal room look alike to the formula, so it is asked only about the oldest.
    with_room = {capacity: [0]}
    for item, size in enumerate(instance["items"]):
        _, _, room = max(
            (bin_priority(size, room, capacity), -heap[0], room)
            for room, heap in with_room.items()
            if room >= size
        )
        chosen = heapq.heappop(with_room[room])
        if not with_room[room]:
            del with_room[room]
        heapq.heappush(with_room.setdefault(room - size, []), chosen)
        bins[chosen].append(item)
        if bins[-1]:
            with_room[capacity] = [len(bins)]
            bins.append([])
    return bins[:-1]
