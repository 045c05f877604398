// Single-precision row operations of the guesser, written so that compilers vectorise them.
#pragma once

#include <algorithm>
#include <cmath>

#include "spacy_hmm/lattice/simd.h"

namespace spacy_hmm {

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
    for (int j = 0; j < n; j++) row[j] = std::max((row[j] - top) * 1.44269504f, -44.f);
    for (int j = 0; j < n; j++) {
        const float rounded = row[j] + ROUNDER, r = (row[j] - (rounded - ROUNDER)) * 0.69314718f;
        const float power = 1 + r * (1 + r * (0.5f + r * (1.f / 6 + r * (1.f / 24 + r * (1.f / 120)))));
        row[j] = bit_cast<float>(bit_cast<uint32_t>(power) + (bit_cast<uint32_t>(rounded) << 23));
    }
    const float share = 1 / fold_row(row, n, 0, [](float a, float b) { return a + b; });
    for (int j = 0; j < n; j++) row[j] *= share;
}

}  // namespace spacy_hmm
