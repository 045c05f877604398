// Looking up rows of scores by key.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "spacy_hmm/lattice/simd.h"

namespace spacy_hmm {

// A hash table from 64-bit keys to positive numbers. A key that is absent gives 0.
class Index {
   public:
    int32_t get(int64_t key) const { return slots[find(key)].value; }

    void expect(int64_t key) const { prefetch(&slots[home(key)]); }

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

    size_t home(int64_t key) const {
        const uint64_t mixed = (key ^ salt) * 0x9E3779B97F4A7C15u;
        return (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93u >> shift;
    }

    size_t find(int64_t key) const {
        size_t at = home(key);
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

// The tables of a model, whose rows lie one after another in `scores`, after a row of zeros.
struct Tables {
    static constexpr size_t N_LABELS = 16, BLOCK = 32;
    std::vector<int64_t> templates;
    std::vector<Index> rows;
    const int16_t* scores = nullptr;

    // Most of the time goes to cache misses, so a block asks for all that it needs before it reads.
    void score(const uint64_t* windows, size_t n_windows, double* out) const {
        const size_t n_tables = templates.size();
        std::vector<const int16_t*> found(BLOCK * n_tables);
        for (size_t start = 0; start < n_windows; start += BLOCK) {
            const size_t n = std::min(BLOCK, n_windows - start);
            for (size_t t = 0; t < n_tables; t++)
                for (size_t k = 0; k < n; k++) rows[t].expect(windows[start + k] & templates[t]);
            for (size_t t = 0; t < n_tables; t++)
                for (size_t k = 0; k < n; k++) {
                    const size_t row = rows[t].get(windows[start + k] & templates[t]);
                    prefetch(found[k * n_tables + t] = scores + row * N_LABELS);
                }
            for (size_t k = 0; k < n; k++)
                add_rows(found.data() + k * n_tables, n_tables, out + (start + k) * N_LABELS);
        }
    }

    static void add_rows(const int16_t* const* rows, size_t n_rows, double* out) {
        float totals[N_LABELS] = {};  // exact for sums of so few 16-bit numbers
        for (size_t t = 0; t < n_rows; t++)
            for (size_t j = 0; j < N_LABELS; j++) totals[j] += rows[t][j];
        std::copy_n(totals, N_LABELS, out);
    }
};

}  // namespace spacy_hmm
