cpdef int shape_of(str word, str folded) except -1
cpdef str recase(str lemma, int casing, str word, str folded)
cpdef str first_prefix(str word, tuple prefixes)
