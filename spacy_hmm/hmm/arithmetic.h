// The arithmetic of the HMM's inner loops, free of branches and calls.
#pragma once

#include <algorithm>
#include <array>

#include "spacy_hmm/lattice/simd.h"

namespace spacy_hmm {

inline constexpr auto RECIPROCALS = [] {
    std::array<uint32_t, 4097> table{};
    for (uint32_t size = 1; size < table.size(); size++) table[size] = UINT32_MAX / size + 1;
    return table;
}();

// column % size, for both up to 4096, by two multiplications.
inline uint32_t remainder_of(uint32_t column, uint32_t size) {
    return static_cast<uint64_t>(RECIPROCALS[size] * column) * size >> 32;
}

// log(2^k m) = k log 2 + 2 atanh((m - 1) / (m + 1)) with m near 1, to within 1e-9. For x above 0.
inline double quick_log(double x) {
    const int64_t bits = bit_cast<int64_t>(x), k = (bits - 0x3FE6A09E667F3BCD) >> 52;
    const double m = bit_cast<double>(bits - k * (int64_t(1) << 52));
    const double s = (m - 1) / (m + 1), s2 = s * s, s4 = s2 * s2;
    return k * 0.6931471805599453 + s * (2 + s2 * (2. / 3) + s4 * (0.4 + s2 * (2. / 7) + s4 * (2. / 9)));
}

// Sums and maxima go through several lanes, so that compilers vectorise them.
template <class Combine>
float fold_row(const float* row, int n, float start, Combine combine) {
    constexpr int N = 8;
    float lanes[N];
    std::fill_n(lanes, N, start);
    int j = 0;
    for (; j + N <= n; j += N)
#pragma GCC unroll 1
        for (int k = 0; k < N; k++) lanes[k] = combine(lanes[k], row[j + k]);
    for (; j < n; j++) start = combine(start, row[j]);
    for (float lane : lanes) start = combine(start, lane);
    return start;
}

inline float row_max(const float* row, int n) {
    return fold_row(row, n, row[0], [](float a, float b) { return a > b ? a : b; });
}

// exp(x) = 2^k 2^r with |r| <= 1/2, to a few parts in a million. No result is under about 2^-44.
inline void softmax(float* row, int n) {
    constexpr float ROUNDER = 0x1.8p23f;  // adding it leaves the nearest integer in the low bits
    const float top = row_max(row, n);
    for (int j = 0; j < n; j++) {
        const float x = (row[j] - top) * 1.44269504f;
        row[j] = x > -44 ? x : -44;
    }
    for (int j = 0; j < n; j++) {
        const float rounded = row[j] + ROUNDER, r = (row[j] - (rounded - ROUNDER)) * 0.69314718f;
        const float power = 1 + r * (1 + r * (0.5f + r * (1.f / 6 + r * (1.f / 24 + r * (1.f / 120)))));
        row[j] = bit_cast<float>(bit_cast<uint32_t>(power) + (bit_cast<uint32_t>(rounded) << 23));
    }
    const float share = 1 / fold_row(row, n, 0, [](float a, float b) { return a + b; });
    for (int j = 0; j < n; j++) row[j] *= share;
}

// out = softmax(out + the rows)
inline void softmax_of_sum(const float** rows, int n_rows, float* out, int n) {
    vectorised([=] {
        float* __restrict sum = out;
        int k = n_rows % 2;
        for (int j = 0; k && j < n; j++) sum[j] += rows[0][j];
        for (; k < n_rows; k += 2)
            for (int j = 0; j < n; j++) sum[j] += rows[k][j] + rows[k + 1][j];
        softmax(sum, n);
    });
}

}  // namespace spacy_hmm
