from .regex_filter cimport FilteredRegex


cdef class AffixRules:
    cdef FilteredRegex prefix, suffix, infix, token, url

    cpdef list split(self, str chunk, dict special_cases)
    cdef list split_infixes(self, str stem)
