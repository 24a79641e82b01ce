"""A hash table that numbers byte strings in the order of their first appearance."""

import numpy as np

from rwt.arrays import Array, Ints, Ints32
from rwt.native.jit import inlined, kernel
from rwt.native.lanes import prefetch, word_at
from rwt.readers.text.values import Fields

BATCH = 256
u64 = np.uint64
PLACE_BITS = u64(40)
PLACE_MASK = u64(2**40 - 1)
MIX = u64(0x9E3779B97F4A7C15)


class Interner:
    """Each string has a record in `records`: its number and length in one word, then its bytes.

    A slot holds a record's place and some bits of its hash; place 0 marks a free slot.
    """

    def __init__(self) -> None:
        self.count = 0
        self._used = 1
        self._slots = np.zeros(2**10, np.uint64)
        self._records = np.zeros(2**10, np.uint64)
        self._key = u64(hash(b"rwt") % 2**64)  # differs between processes, so no file can flood it

    def numbers(self, fields: Fields) -> Ints32:
        size = len(fields.starts)
        words = self._used + 2 * size + int((fields.ends - fields.starts).sum()) // 8 + 1
        if words > len(self._records):
            records = np.empty(2 * words, np.uint64)
            records[: self._used] = self._records[: self._used]
            self._records = records
        if 3 * (self.count + size) > 2 * len(self._slots):
            known, room = self.fields(), 1 << (2 * (self.count + size)).bit_length()
            self._slots, self.count, self._used = np.zeros(room, np.uint64), 0, 1
            self.numbers(known)  # each string gets the number and the place that it had
        numbers, self.count, self._used = _intern(
            fields, self._key, self._slots, self._records, self.count, self._used
        )
        return numbers

    def integers(self, values: Array) -> Ints32:
        """As `numbers`, with each integer as a string of eight bytes."""
        data = values.astype(np.int64, copy=False).view(np.uint8)
        starts = np.arange(0, len(data), 8, dtype=np.int32)
        return self.numbers(Fields(data, starts, starts + 8))

    def fields(self) -> Fields:
        """The strings, in the order of their numbers."""
        places: Array = self._slots.compress(self._slots != 0) & PLACE_MASK
        places = np.sort(places.astype(np.int32 if 8 * self._used < 2**31 else np.int64))
        starts: Array = 8 * places + 8
        ends: Array = starts + (self._records[places] >> u64(32)).astype(places.dtype)
        return Fields(self._records.view(np.uint8), starts, ends)

    def words(self) -> Ints:
        """The strings as integers, if each has eight bytes."""
        return self._records[2 : self._used : 2].view(np.int64)


@inlined
def _cut_word(word: u64, length: u64) -> u64:
    """Without the bytes that lie beyond the string's end."""
    return word if length >= u64(8) else word & ((u64(1) << (u64(8) * length)) - u64(1))


@inlined
def _mix(state: u64, word: u64) -> u64:
    state = (state ^ word) * MIX
    state = (state ^ (state >> u64(32))) * MIX
    return state ^ (state >> u64(29))


@kernel
def _intern(
    fields: Fields, key: u64, slots: Array, records: Array, count: int, used: int
) -> tuple[Ints32, int, int]:
    """Takes a batch at a time, so that its slots and then its records are fetched together."""
    (data, starts, ends), mask = fields, u64(len(slots) - 1)
    numbers, hashes = np.empty(len(starts), np.int32), np.empty(BATCH, np.uint64)
    for base in range(0, len(starts), BATCH):
        size = min(BATCH, len(starts) - base)
        for i in range(size):
            at, end = u64(starts[u64(base + i)]), u64(ends[u64(base + i)])
            state = key + (end - at) * MIX
            while at < end:
                state = _mix(state, _cut_word(word_at(data, at), end - at))
                at += u64(8)
            hashes[i] = state
            prefetch(slots, state & mask, 3)
            prefetch(slots, (state & mask) + u64(2), 3)
        for i in range(size):
            slot = hashes[i] & mask
            while slots[slot] and (slots[slot] ^ hashes[i]) >> PLACE_BITS:
                slot = (slot + u64(1)) & mask
            prefetch(records, slots[slot] & PLACE_MASK, 3)
            prefetch(records, (slots[slot] & PLACE_MASK) + u64(3), 3)
        for i in range(size):
            start, end = u64(starts[u64(base + i)]), u64(ends[u64(base + i)])
            slot, tag = hashes[i] & mask, hashes[i] >> PLACE_BITS
            while True:
                place = slots[slot] & PLACE_MASK
                new = place == 0
                if new:
                    place = u64(used)
                    slots[slot] = tag << PLACE_BITS | place
                    records[place] = (end - start) << u64(32) | u64(count)
                    count += 1
                    used += 1 + int((end - start + u64(7)) >> u64(3))
                if slots[slot] >> PLACE_BITS == tag and records[place] >> u64(32) == end - start:
                    at, word, difference = start, place + u64(1), u64(0)
                    while at < end:
                        value = _cut_word(word_at(data, at), end - at)
                        if new:
                            records[word] = value
                        difference |= records[word] ^ value
                        at += u64(8)
                        word += u64(1)
                    if not difference:
                        break
                slot = (slot + u64(1)) & mask
            numbers[u64(base + i)] = records[place] & u64(2**31 - 1)
    return numbers, count, used
