"""The best distinct label sequences over the arcs that a search kept."""

from libcpp.algorithm cimport sort
from libcpp.unordered_map cimport unordered_map
from libcpp.unordered_set cimport unordered_set

from .trellis cimport Arc, Stage

cdef enum:
    MAX_HYPOTHESES = 1 << 26


cdef int list_best(
    Trellis trellis, size_t n, const int32_t* columns, const int32_t* fixed,
    vector[uint64_t]& prefixes, vector[Hypothesis]& best,
) except -1 nogil:
    """Keep the n best distinct prefixes at each node: any other loses to n with the same suffix.

    `prefixes` is a trie. Each item holds its parent in the high half, and a column in the low.
    """
    cdef vector[vector[Hypothesis]] kept = vector[vector[Hypothesis]](trellis.n_nodes)
    cdef unordered_map[uint64_t, int32_t] known
    cdef Stage stage, done = Stage(-1, 1, 0)
    cdef Hypothesis partial
    cdef int32_t k, freed = 0
    cdef size_t j, longest = 1
    cdef uint64_t key
    cdef Arc arc
    prefixes.push_back(0)
    kept[0].push_back(Hypothesis(0.0, 0))
    for stage in trellis.stages:
        if prefixes.size() + longest * (stage.nodes_end - done.nodes_end) > MAX_HYPOTHESES:
            with gil:
                raise ValueError(
                    f"The n-best search needs more than {MAX_HYPOTHESES:,} partial sequences. "
                    f"Ask for fewer, or for those of a shorter text."
                )
        for k in range(done.arcs_end, stage.arcs_end):
            arc = trellis.arcs[k]
            for partial in kept[arc.source]:
                kept[arc.target].push_back(Hypothesis(partial.score + arc.score, partial.prefix))
            if kept[arc.target].size() // 4 > n:
                _cut(kept[arc.target], n)
            trellis.spend(16 * kept[arc.source].size())
        known.clear()
        for k in range(done.nodes_end, stage.nodes_end):
            if stage.token >= 0 and fixed[stage.token] not in (-1, columns[trellis.nodes[k].label]):
                kept[k].clear()
            _cut(kept[k], n)
            longest = max(longest, kept[k].size())
            for j in range(kept[k].size() if stage.token >= 0 else 0):
                key = <uint64_t>kept[k][j].prefix << 32 | <unsigned>columns[trellis.nodes[k].label]
                if not known.count(key):
                    known[key] = prefixes.size()
                    prefixes.push_back(key)
                kept[k][j].prefix = known[key]
        while stage.token >= 0 and freed < done.nodes_end:
            vector[Hypothesis]().swap(kept[freed])
            freed += 1
        done = stage
    best.swap(kept.back())
    return 0


cdef int _cut(vector[Hypothesis]& hypotheses, size_t n) except -1 nogil:
    cdef unordered_set[int32_t] seen
    cdef size_t k, size = 0
    sort(hypotheses.begin(), hypotheses.end(), _scores_higher)
    for k in range(hypotheses.size()):
        if size < n and seen.insert(hypotheses[k].prefix).second:
            hypotheses[size] = hypotheses[k]
            size += 1
    hypotheses.resize(size)
    return 0


cdef bint _scores_higher(const Hypothesis& a, const Hypothesis& b) noexcept nogil:
    return a.score > b.score or (a.score == b.score and a.prefix < b.prefix)
