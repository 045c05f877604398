// A vector with this allocator grows without zeroing its new items.
#pragma once

#include <memory>
#include <new>

namespace spacy_hmm {

template <class T>
struct Unfilled : std::allocator<T> {
    template <class U>
    struct rebind {
        using other = Unfilled<U>;
    };

    Unfilled() = default;
    template <class U>
    Unfilled(const Unfilled<U>&) {}

    template <class U>
    void construct(U*) {}
    template <class U, class From>
    void construct(U* at, const From& from) { new (at) U(from); }
};

}  // namespace spacy_hmm
