from .regex_filter cimport FilteredRegex


cdef class AffixRules:
    cdef FilteredRegex prefix, suffix, infix, token, url
    cdef object cut_clitics

    cpdef list split(self, str chunk, dict special_cases)
    cdef list split_infixes(self, str stem)
    cdef list split_clitics(self, list parts)
