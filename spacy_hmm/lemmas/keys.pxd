from libc.stdint cimport uint32_t, uint64_t


cdef inline uint64_t extended(uint64_t key, uint32_t letter) noexcept:
    """The key of a string with one more letter. Saved weights are listed under such keys."""
    key = (key ^ <uint64_t>letter) * 0x9E3779B97F4A7C15ULL + 1
    return key ^ key >> 29


cdef inline uint64_t key_after(uint64_t key, str text) noexcept:
    """A hash of the string that has this key, followed by the text. The key of "" is 0."""
    cdef Py_UCS4 letter
    for letter in text:
        key = extended(key, letter)
    return key


cdef inline uint64_t with_pos(uint64_t lemma, str pos) noexcept:
    """The key of a lemma as a word of this part of speech."""
    return key_after(~lemma, pos)
