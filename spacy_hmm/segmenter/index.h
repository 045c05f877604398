// A hash table from 64-bit keys to positive numbers. A key that is absent gives 0.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace spacy_hmm {

class Index {
   public:
    int32_t get(int64_t key) const { return slots[find(key)].value; }

    void set(int64_t key, int32_t value) {
        if (2 * (used + 1) > slots.size()) grow();
        Slot& slot = slots[find(key)];
        used += slot.value == 0;
        slot = {key, value};
    }

   private:
    struct Slot {
        int64_t key;
        int32_t value;
    };
    std::vector<Slot> slots = std::vector<Slot>(2);
    size_t used = 0;
    int shift = 63;
    uint64_t salt = std::random_device()();  // so that no file can choose keys that collide

    size_t find(int64_t key) const {
        const uint64_t mixed = (key ^ salt) * 0x9E3779B97F4A7C15u;
        size_t at = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93u >> shift;
        while (slots[at].value && slots[at].key != key) at = (at + 1) & (slots.size() - 1);
        return at;
    }

    void grow() {
        std::vector<Slot> old(2 * slots.size());
        old.swap(slots);
        shift--;
        for (const Slot& slot : old)
            if (slot.value) slots[find(slot.key)] = slot;
    }
};

}  // namespace spacy_hmm
