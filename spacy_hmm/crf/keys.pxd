# The two hashes behind an attribute's key: FNV-1a over a field's letters, and a mix of the fields.

from libc.stdint cimport uint32_t, uint64_t


cdef inline uint64_t empty_field() noexcept nogil:
    return 0xCBF29CE484222325ULL


cdef inline uint64_t add_letter(uint64_t field, uint32_t letter) noexcept nogil:
    return (field ^ letter) * 0x100000001B3ULL


cdef inline uint64_t add_field(uint64_t key, uint64_t field) noexcept nogil:
    key = (key ^ field) * 0x9E3779B97F4A7C15ULL
    key = (key ^ (key >> 32)) * 0xD6E8FEB86659FD93ULL
    return key ^ (key >> 32)
