// The dense lattice's operations on rows of doubles, written so that compilers vectorise them.
#pragma once

#include <cstdint>
#include <limits>

#include "spacy_hmm/core/simd.h"

namespace spacy_hmm {

constexpr double IMPOSSIBLE = -std::numeric_limits<double>::infinity();
constexpr int64_t LANES = 4;  // rows are padded to a multiple of this

// The semirings of the forward algorithm, on probabilities, and of Viterbi, on their logs.
struct SumProduct {
    static constexpr double zero = 0;
    static double plus(double a, double b) { return a + b; }
    static double times(double a, double b) { return a * b; }
};

struct MaxSum {
    static constexpr double zero = IMPOSSIBLE;
    static double plus(double a, double b) { return a > b ? a : b; }
    static double times(double a, double b) { return a + b; }
};

// out += weights @ matrix in a semiring. Rows of zero weight are skipped, and the others are
// taken four at a time to save loads and stores. `live` is scratch for n_rows + 3 numbers.
template <class S>
void add_product(const double* weights, const double* matrix, int64_t n_rows, int64_t width,
                 int64_t* live, double* __restrict out) {
    int64_t n_live = 0;
    for (int64_t i = 0; i < n_rows; i++) {
        live[n_live] = i;
        n_live += weights[i] > S::zero;
    }
    live[n_live] = live[n_live + 1] = live[n_live + 2] = 0;
    for (int64_t k = 0; k < n_live; k += 4) {
        auto weight = [&](int64_t at) { return at < n_live ? weights[live[at]] : S::zero; };
        const double wa = weight(k), wb = weight(k + 1), wc = weight(k + 2), wd = weight(k + 3);
        const double *a = matrix + live[k] * width, *b = matrix + live[k + 1] * width,
                     *c = matrix + live[k + 2] * width, *d = matrix + live[k + 3] * width;
        for (int64_t j = 0; j < (width & -LANES); j++) {
            const double ab = S::plus(S::times(wa, a[j]), S::times(wb, b[j]));
            const double cd = S::plus(S::times(wc, c[j]), S::times(wd, d[j]));
            out[j] = S::plus(out[j], S::plus(ab, cd));
        }
    }
}

// The sum of a row in a semiring.
template <class S>
double reduce(const double* row, int64_t width) {
    double a = S::zero, b = S::zero, c = S::zero, d = S::zero;
    for (int64_t j = 0; j < width; j += LANES) {
        a = S::plus(a, row[j]), b = S::plus(b, row[j + 1]);
        c = S::plus(c, row[j + 2]), d = S::plus(d, row[j + 3]);
    }
    return S::plus(S::plus(a, b), S::plus(c, d));
}

// out = exp(row - top), for row <= top; results under 1e-100 become 0. Unlike std::exp it
// vectorises: exp(x) = 2^k exp(r) with |r| <= log(2) / 2, and exp(r) by its Taylor series.
inline void exponentiate(const double* row, double top, int64_t width, double* __restrict out) {
    constexpr double ROUNDER = 0x1.8p52;  // adding it leaves the nearest integer in the low bits
    constexpr double LOG2_HIGH = 0x1.62e42feep-1, LOG2_LOW = 0x1.a39ef35793c76p-33;
    for (int64_t j = 0; j < (width & -LANES); j++) {
        const double x = row[j] - top;
        const double rounded = x * 1.4426950408889634 + ROUNDER, k = rounded - ROUNDER;
        const double r = x - k * LOG2_HIGH - k * LOG2_LOW, r2 = r * r, r4 = r2 * r2;
        const double low = 1 + r + r2 * (1. / 2 + r * (1. / 6));
        const double middle = 1. / 24 + r * (1. / 120) + r2 * (1. / 720 + r * (1. / 5040));
        const double high = 1. / 40320 + r * (1. / 362880) +
                            r2 * (1. / 3628800 + r * (1. / 39916800) + r2 * (1. / 479001600));
        const uint64_t bits = bit_cast<uint64_t>(low + r4 * (middle + r4 * high)) +
                              (bit_cast<uint64_t>(rounded) << 52);
        const uint64_t keep = (bit_cast<uint64_t>(x + 230.5) >> 63) - 1;
        out[j] = bit_cast<double>(bits & keep);
    }
}

}  // namespace spacy_hmm
