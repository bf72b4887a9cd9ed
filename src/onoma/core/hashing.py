"""64-bit hash keys, and hash tables that map them to consecutive IDs."""

from hashlib import blake2b
from typing import Any

import numpy as np

from onoma.core.arrays import Array, Int32Vector, Int64Vector
from onoma.core.native.kernel import kernel

HASH_MULTIPLIER = -7046029254386353131  # 2**64 divided by the golden ratio, as a signed integer


def mix_hash(key: Any, value: Any) -> Any:
    """Return the hash of the sequence that `key` hashes, extended by `value`.

    Saved models hold these hashes. The arguments are integers inside a kernel, and int64 arrays
    outside one.
    """
    # Only unsigned multiplication is defined to wrap around.
    product = np.int64(np.uint64(key ^ value) * np.uint64(np.int64(HASH_MULTIPLIER)))
    return product ^ ((product >> 29) & 0x7FFFFFFFF)


def hash_string(text: str) -> int:
    """Return a signed 64-bit BLAKE2b hash of `text`, which is the same on every machine."""
    digest = blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def find_slot(key: int, slots: Array, stored_keys: Array) -> int:
    """Return the index of the slot that holds `key`, or of the empty slot where it belongs.

    For use in kernels, on the arrays of an `Interner`. A slot holds an ID plus 1, or 0 if empty.
    """
    slot = key & (len(slots) - 1)
    while slots[slot] and stored_keys[slots[slot] - 1] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


class Interner:
    """A fixed-capacity hash table that assigns IDs from 0 to keys, in order of first occurrence."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.count = 0
        self.keys = np.empty(capacity, np.int64)
        self.slots = np.zeros(2 << capacity.bit_length(), np.int32)

    def has_capacity(self, key_count: int) -> bool:
        """Return whether `key_count` new keys would fit."""
        return self.count + key_count <= self.capacity

    def intern(self, keys: Array) -> tuple[Array, Array]:
        """Look up the ID of each key, and assign IDs to the new keys.

        Args:
            keys: int64, shape (n,).

        Returns:
            The int64 ID of each key, and the index in `keys` of each new key's first occurrence.

        Raises:
            ValueError: The keys would exceed the capacity if all of them were new.
        """
        if not self.has_capacity(len(keys)):
            raise ValueError(f"{len(keys)} more keys may exceed the capacity of {self.capacity}")
        ids, new_indices = np.empty((2, len(keys)), np.int64)
        new_count = _intern_keys(keys, self.slots, self.keys, self.count, ids, new_indices)
        self.count += new_count
        return ids, new_indices[:new_count]


class Vocabulary:
    """A growable mapping from int64 keys to IDs from 1. Key 0 and unknown keys have ID 0."""

    def __init__(self, keys: Array | None = None) -> None:
        keys = np.zeros(1, np.int64) if keys is None else np.append(np.int64(0), keys)
        self.interner = Interner(len(keys))
        self.interner.intern(keys)

    def __len__(self) -> int:
        return self.interner.count

    @property
    def keys(self) -> Array:
        """The key of each ID."""
        return self.interner.keys[: len(self)]

    def add(self, keys: Array) -> Array:
        """Add any new keys, and return the int32 IDs of `keys` in the same shape."""
        if not self.interner.has_capacity(keys.size):
            stored_keys = self.keys
            self.interner = Interner(2 * len(self) + keys.size)
            self.interner.intern(stored_keys)
        return self.interner.intern(keys.ravel())[0].astype(np.int32).reshape(keys.shape)

    def lookup(self, keys: Array) -> Array:
        """Return the int32 IDs of `keys` in the same shape, with 0 for unknown keys."""
        ids = np.empty(keys.size, np.int32)
        _lookup_keys(keys.ravel(), self.interner.slots, self.interner.keys, ids)
        return ids.reshape(keys.shape)


@kernel
def _intern_keys(
    keys: Int64Vector,
    slots: Int32Vector,
    stored_keys: Int64Vector,
    count: int,
    ids: Int64Vector,
    new_indices: Int64Vector,
) -> int:
    new_count = 0
    for i in range(len(keys)):
        slot = find_slot(keys[i], slots, stored_keys)
        if not slots[slot]:
            stored_keys[count + new_count] = keys[i]
            new_indices[new_count] = i
            new_count += 1
            slots[slot] = count + new_count
        ids[i] = slots[slot] - 1
    return new_count


@kernel
def _lookup_keys(
    keys: Int64Vector, slots: Int32Vector, stored_keys: Int64Vector, ids: Int32Vector
) -> None:
    for i in range(len(keys)):
        slot_value = slots[find_slot(keys[i], slots, stored_keys)]
        ids[i] = slot_value - (slot_value > 0)
