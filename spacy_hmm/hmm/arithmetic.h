// The arithmetic of the HMM's inner loops, free of branches and calls.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "spacy_hmm/core/simd.h"

namespace spacy_hmm {

inline constexpr auto RECIPROCALS = [] {
    std::array<uint32_t, 4097> table{};
    for (uint32_t size = 1; size < table.size(); size++) table[size] = UINT32_MAX / size + 1;
    return table;
}();

// state % size, for both up to 4096, by two multiplications in place of a division.
inline size_t remainder_of(uint32_t state, size_t size) {
    return static_cast<uint64_t>(RECIPROCALS[size] * state) * size >> 32;
}

// condition ? value : 0, without a branch that the processor would often mispredict.
inline float kept_if(float value, bool condition) {
    return bit_cast<float>(bit_cast<uint32_t>(value) & (0u - condition));
}

// log(2^k m) = k log 2 + 2 atanh((m - 1) / (m + 1)) with m near 1, to within 1e-9. For x above 0.
inline double quick_log(double x) {
    const int64_t bits = bit_cast<int64_t>(x), k = (bits - 0x3FE6A09E667F3BCD) >> 52;
    const double m = bit_cast<double>(bits - k * (int64_t(1) << 52));
    const double s = (m - 1) / (m + 1), s2 = s * s, s4 = s2 * s2;
    return k * 0.6931471805599453 + s * (2 + s2 * (2. / 3) + s4 * (0.4 + s2 * (2. / 7) + s4 * (2. / 9)));
}

// The rows below have room for a multiple of this, so that their loops vectorise with no remainder.
constexpr int FLOATS = 8;
constexpr int LONGEST_ROW = 4096;
constexpr float NEVER = -1e30f;  // a log score, as of the padding

inline int padded(int n) { return (n + FLOATS - 1) & -FLOATS; }

// Compilers may reorder a maximum of integers, but not of floats. This maps either to the other.
inline int32_t in_order(int32_t bits) { return bits ^ (bits >> 31 & INT32_MAX); }

inline float row_max(const float* row, int n) {
    int32_t top = INT32_MIN;
    for (int j = 0; j < padded(n); j++) top = std::max(top, in_order(bit_cast<int32_t>(row[j])));
    return bit_cast<float>(in_order(top));
}

inline float row_sum(const float* row, int n) {
    float lanes[FLOATS] = {}, sum = 0;
    for (int j = 0; j < padded(n); j += FLOATS)
#pragma GCC unroll 1
        for (int k = 0; k < FLOATS; k++) lanes[k] += row[j + k];
    for (float lane : lanes) sum += lane;
    return sum;
}

// Replace a row by its softmax.
// exp(x) = 2^k 2^r with |r| <= 1/2, to a few parts in a million. No result is under about 2^-44.
inline void plain_softmax(float* row, int n) {
    constexpr float ROUNDER = 0x1.8p23f;  // adding it leaves the nearest integer in the low bits
    for (int j = n; j < padded(n); j++) row[j] = NEVER;
    const float top = row_max(row, n);
    for (int j = 0; j < padded(n); j++) {
        const float x = (row[j] - top) * 1.44269504f;
        row[j] = x > -44 ? x : -44;
    }
    for (int j = 0; j < padded(n); j++) {
        const float rounded = row[j] + ROUNDER, r = (row[j] - (rounded - ROUNDER)) * 0.69314718f;
        const float power = 1 + r * (1 + r * (0.5f + r * (1.f / 6 + r * (1.f / 24 + r * (1.f / 120)))));
        row[j] = bit_cast<float>(bit_cast<uint32_t>(power) + (bit_cast<uint32_t>(rounded) << 23));
    }
    const float share = 1 / row_sum(row, n);
    for (int j = 0; j < padded(n); j++) row[j] *= share;
}

inline void softmax(float* row, int n) {
    vectorised([=] { plain_softmax(row, n); });
}

// The room for a row that `list_best` reads, as FLOATS padded rows of equal length.
inline int foldable(int n) { return FLOATS * padded(padded(n) / FLOATS); }

// Add `rows` to `out`, and fill it up to foldable(n) with NEVER. `n_rows` is a multiple of four.
inline void add_rows(const float** rows, int n_rows, float* out, int n) {
    vectorised([=] {
        float* __restrict sum = out;
        for (int k = 0; k < n_rows; k += 4) {
            const float *a = rows[k], *b = rows[k + 1], *c = rows[k + 2], *d = rows[k + 3];
#pragma GCC ivdep
            for (int j = 0; j < padded(n); j++) sum[j] += (a[j] + b[j]) + (c[j] + d[j]);
        }
    });
    std::fill(out + n, out + foldable(n), NEVER);
}

inline float highest(const float* row, int n) {
    return vectorised([=] { return row_max(row, n); });
}

// For each state, emission = guess * scale + floor, and rank = emission * prior.
inline void weigh(const float* guess, const float* scale, float floor, const float* prior, int n,
                  float* emission, float* rank) {
    vectorised([=] {
#pragma GCC ivdep
        for (int j = 0; j < padded(n); j++) {
            emission[j] = guess[j] * scale[j] + floor;
            rank[j] = emission[j] * prior[j];
        }
    });
}

// List the places whose value is at least `least`, and return how many there are.
// They are few, so the blocks that hold any are found first. `places` has room for padded(n).
inline int32_t list_at_least(const float* row, int n, float least, int32_t* places) {
    uint8_t flags[LONGEST_ROW];
    int32_t blocks[LONGEST_ROW / FLOATS];
    vectorised([&flags, row, n, least] {
        const int size = padded(n);
#pragma GCC ivdep
        for (int j = 0; j < size; j++) flags[j] = row[j] >= least;
    });
    for (int j = n; j < padded(n); j++) flags[j] = 0;
    int64_t n_blocks = 0, n_listed = 0;
    for (int j = 0; j < n; j += FLOATS) {
        uint64_t any;
        std::memcpy(&any, flags + j, FLOATS);
        blocks[n_blocks] = j;
        n_blocks += any != 0;
    }
    for (int k = 0; k < n_blocks; k++) {
        const int first = blocks[k];
        for (int j = 0; j < FLOATS; j++) {
            places[n_listed] = first + j;
            n_listed += flags[first + j];
        }
    }
    return n_listed;
}

// The least value within `beam` of a row's highest. If more than `most` reach it, the beam is
// narrowed by bisection until about so many do. The row's padding must be NEVER.
inline float cutoff(const float* row, int n, float beam, int most) {
    return vectorised([=] {
        const float top = row_max(row, n);
        auto too_many = [=](float least) {
            int32_t count = 0;
            for (int j = 0; j < padded(n); j++) count += row[j] >= least;
            return count > most;
        };
        if (n <= most || !too_many(top - beam)) return top - beam;
        float width = beam / 2;
        for (float step = beam / 4; step > beam / 32; step /= 2)
            width += too_many(top - width) ? -step : step;
        return top - width;
    });
}

// List, in no order, about the `most` highest places within `beam` of the top, and return how many.
// The row is folded onto an eighth of its length by maxima, so it is read whole only once.
// It is as `add_rows` leaves it, and `places` has room for n + 1.
inline int32_t list_best(const float* row, int n, float beam, int most, int32_t* places) {
    const int stride = foldable(n) / FLOATS;
    float tops[LONGEST_ROW / FLOATS];
    vectorised([&tops, row, stride] {
#pragma GCC ivdep
        for (int j = 0; j < (stride & -FLOATS); j++) {
            float top = row[j];
            for (int k = 1; k < FLOATS; k++) top = std::max(top, row[k * stride + j]);
            tops[j] = top;
        }
    });
    const float least = cutoff(tops, stride, beam, most);
    int32_t columns[LONGEST_ROW / FLOATS + 1];
    int64_t n_columns = 0, n_listed = 0;
    for (int j = 0; j < stride; j++) {
        columns[n_columns] = j;
        n_columns += tops[j] >= least;
    }
    for (int c = 0; c < n_columns; c++)
        for (int k = 0, j = columns[c]; k < FLOATS; k++, j += stride) {
            places[n_listed] = j;
            n_listed += row[j] >= least;
        }
    return n_listed;
}

}  // namespace spacy_hmm
