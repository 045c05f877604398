// A hash map from 64-bit keys to small values, which answers in about one memory access.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "prefetch.h"

namespace spacy_hmm {

// Open addressing with linear probing, at most half full. Threads may share one that none changes.
//
// A key that was never set gives the value `absent`. That also marks an empty slot, so it must
// never be set.
template <class Value>
class HashMap {
   public:
    // `capacity` is how many keys fit before the map has to grow.
    explicit HashMap(Value absent = Value(), size_t capacity = 1) : absent(absent) {
        while (size_t(1) << (63 - shift) < capacity) shift--;
        slots.assign(size_t(1) << (64 - shift), {0, absent});
        mask = slots.size() - 1;
    }

    Value get(uint64_t key) const { return slots[find(key)].value; }

    void set(uint64_t key, Value value) {
        Slot& slot = slots[find(key)];
        n_keys += slot.value == absent;
        slot = {key, value};
        if (2 * n_keys > slots.size()) grow();
    }

    // Call it some lookups ahead of `get(key)`, so that their cache misses overlap.
    void prefetch(uint64_t key) const { spacy_hmm::prefetch(&slots[home(key)]); }

   private:
    struct Slot {
        uint64_t key;
        Value value;
    };

    std::vector<Slot> slots;
    Value absent;
    size_t n_keys = 0, mask;
    int shift = 63;  // 64 less the bits of a slot's number
    uint64_t salt = random_salt();  // so that no file or text can choose keys that collide

    static uint64_t random_salt() {
        static const uint64_t once = std::random_device()();
        return once;
    }

    size_t home(uint64_t key) const {
        const uint64_t mixed = (key ^ salt) * 0x9E3779B97F4A7C15u;
        return (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93u >> shift;
    }

    // The key's slot, or the empty one where it would go.
    size_t find(uint64_t key) const {
        size_t at = home(key);
        while (slots[at].key != key && slots[at].value != absent) at = (at + 1) & mask;
        return at;
    }

    void grow() {
        HashMap larger(absent, slots.size());
        for (const Slot& slot : slots)
            if (slot.value != absent) larger.set(slot.key, slot.value);
        *this = std::move(larger);
    }
};

}  // namespace spacy_hmm
