#pragma once

namespace spacy_hmm {

// Start loading an address into the cache, so that a later read need not wait. It never faults.
inline void prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__)
    __builtin_prefetch(address);
    asm volatile("");  // or GCC drops calls to a function that only prefetches, as having no effect
#endif
}

}  // namespace spacy_hmm
