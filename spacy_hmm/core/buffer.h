// A vector whose new items are left uninitialised.
//
// A search makes several buffers with room for every label, and on one short sentence it would
// spend longer in zeroing them than in using them.
#pragma once

#include <memory>
#include <vector>

namespace spacy_hmm {

template <class T>
struct Uninitialised : std::allocator<T> {
    template <class U>
    struct rebind {
        using other = Uninitialised<U>;
    };

    Uninitialised() = default;
    template <class U>
    Uninitialised(const Uninitialised<U>&) {}

    void construct(T*) {}
};

template <class T>
using Buffer = std::vector<T, Uninitialised<T>>;

}  // namespace spacy_hmm
