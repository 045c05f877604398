// Looking up rows of scores by key.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "spacy_hmm/core/hash_map.h"

namespace spacy_hmm {

// The tables of a model, whose rows lie one after another in `scores`, after a row of zeros.
struct Tables {
    static constexpr size_t N_LABELS = 16, BLOCK = 32;
    std::vector<int64_t> templates;
    std::vector<HashMap<int32_t>> rows;
    const int16_t* scores = nullptr;

    // Most of the time goes to cache misses, so a block asks for all that it needs before it reads.
    void score(const uint64_t* windows, size_t n_windows, double* out) const {
        const size_t n_tables = templates.size();
        std::vector<const int16_t*> found(BLOCK * n_tables);
        for (size_t start = 0; start < n_windows; start += BLOCK) {
            const size_t n = std::min(BLOCK, n_windows - start);
            for (size_t t = 0; t < n_tables; t++)
                for (size_t k = 0; k < n; k++) rows[t].prefetch(windows[start + k] & templates[t]);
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
