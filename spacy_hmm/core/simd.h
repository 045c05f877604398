// A run-time choice of AVX2, for loops that are written so that compilers vectorise them.
// FMA stays off, so that x86 processors with and without AVX2 give the same bits.
#pragma once

#include <cstring>

namespace spacy_hmm {

// `vectorised(job)` returns `job()`, compiled for the widest vectors that this processor has.
#if defined(__GNUC__) && defined(__x86_64__) && !defined(SPACY_HMM_NO_AVX2)
// `flatten` inlines everything that the job calls, and so compiles all of it for AVX2.
template <class Job>
__attribute__((target("avx2"), flatten)) auto with_avx2(Job job) {
    return job();
}

template <class Job>
auto vectorised(Job job) {
    return __builtin_cpu_supports("avx2") ? with_avx2(job) : job();
}
#else
template <class Job>
auto vectorised(Job job) {
    return job();
}
#endif

// The same bits as another type, as std::bit_cast gives from C++20 on.
template <class To, class From>
To bit_cast(From from) {
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

}  // namespace spacy_hmm
