cpdef str compose(str word, str form=*)
cpdef bint is_invisible(str token) except -1
cpdef str lookup_form(str word)
cpdef str plain_name(str text)
cpdef str lower(str word)
cpdef str fold_token(str token)
cpdef str fold_word(str word)
cpdef str fold_name(str text)
