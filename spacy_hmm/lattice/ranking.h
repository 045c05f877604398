// Sorting candidates: the highest rank first and, among equals, the lowest label.
// No rank is NaN, and no label comes twice.
#pragma once

#include <algorithm>

namespace spacy_hmm {

// In a short list, counting what goes before each item beats a sort's unpredictable branches.
template <class T>
void sort_by_rank(T* items, int n) {
    constexpr int SHORT = 48;
    if (n > SHORT) {
        return std::sort(items, items + n, [](const T& a, const T& b) {
            return a.rank > b.rank || (a.rank == b.rank && a.label < b.label);
        });
    }
    T copies[SHORT];
    float ranks[SHORT];
    int labels[SHORT];
    std::copy_n(items, n, copies);
    for (int j = 0; j < n; j++) ranks[j] = items[j].rank, labels[j] = items[j].label;
    for (int k = 0; k < n; k++) {
        int place = 0;
        for (int j = 0; j < n; j++)
            place += (ranks[j] > ranks[k]) | ((ranks[j] == ranks[k]) & (labels[j] < labels[k]));
        items[place] = copies[k];
    }
}

}  // namespace spacy_hmm
