# cython: boundscheck=True, wraparound=True
"""The ways in which a `CliticSplitter` could split a token, and their features.

A path is a tuple of a prefix, a host and a suffix. Each end is an `Affix`, which may be empty.
"""

cimport cython

MIN_HOST_CHARACTERS = 2
cdef Py_ssize_t MAX_CHARACTERS = 60  # a longer token is one word
cdef tuple NO_AFFIX = ("", "", ())


@cython.final
cdef class PathFinder:
    """Lists and describes the paths of tokens. Its arguments are those of `CliticSplitter`."""

    cdef dict prefixes, suffixes  # by their outermost letter
    cdef dict hosts
    cdef dict pieces  # how many distinct tokens have a host with each piece

    def __init__(self, list prefixes not None, list suffixes not None, dict hosts not None):
        self.prefixes, self.suffixes = _by_letter(prefixes, 0), _by_letter(suffixes, -1)
        self.hosts, self.pieces = hosts, {}
        for host, (_, count) in hosts.items() if prefixes or suffixes else ():
            for piece in _pieces_of(host):
                self.pieces[piece] = self.pieces.get(piece, 0) + count

    cpdef list paths(self, str folded):
        """The first is the token as one word."""
        cdef list paths = [(NO_AFFIX, folded, NO_AFFIX)], starts = [NO_AFFIX], ends = [NO_AFFIX]
        cdef Py_ssize_t n = len(folded), first, last
        if n > MAX_CHARACTERS:
            return paths
        starts += [a for a in self.prefixes.get(folded[:1], ()) if folded.startswith(a[0])]
        ends += [a for a in self.suffixes.get(folded[-1:], ()) if folded.endswith(a[0])]
        for start in starts:
            for end in ends:
                first, last = len(start[0]), n - len(end[0])
                if MIN_HOST_CHARACTERS <= last - first < n:
                    paths.append((start, start[1] + folded[first:last] + end[1], end))
        return paths

    cpdef list features(self, str token, tuple path, str own_host=""):
        """In training, the token's `own_host` is left out of the counts, as if it were new."""
        cdef str host, side, near, inner
        prefix, host, suffix = path
        cdef tuple own = _pieces_of(own_host) if own_host else ()
        kind, count = self.hosts.get(host, ("", 0))
        if host == own_host:
            count -= 1
        cdef str known = f"{kind} {min(count, 2)}" if count else ""
        cdef Py_ssize_t size = min(len(host), 8)
        cdef str shape = "A" if token[:1].isupper() else "a" if token.isalpha() else "-"
        cdef list names = [
            f"k{bool(count)}{size}", f"b{host[:1]}{size}", f"b{host[:2]}", f"e{host[-2:]}"
        ]
        for name, piece in zip(("p0", "p1", "p2", "p3", "p4"), _pieces_of(host)):
            count = self.pieces.get(piece, 0) - (1 if piece in own else 0)
            names.append(f"{name} {count.bit_length()}")
        names.append(f"w{host[:1]} {host[-2:]} {size}")
        for side, (written, of_host, clitics) in (("<", prefix), (">", suffix)):
            if written:
                near = side + (clitics[-1 if side == "<" else 0] if clitics else "")
                inner = host if side == "<" else host[::-1]
                names += [
                    f"{side}{written} {of_host}", f"{side}k{known}", f"{side}s{shape}",
                    f"{side}n{size}", f"{near} k{known}",
                    f"{near} o{inner[-2:]}", f"{near} o{inner[-1:]}", f"{near} i",
                    f"{near} i{inner[:1]}", f"{near} i{inner[:2]}", f"{near} i{inner[:3]}",
                    f"{side}i{inner[:1]}", f"{side}i{inner[:2]}", f"{side}i{inner[:3]}",
                ]
        if not (prefix[0] or suffix[0]):
            names.append(f"=k{known}")
        return names

    def best(self, str token not None, list paths not None, dict weights not None):
        """The first of the paths whose features weigh most."""
        features = [self.features(token, path) for path in paths]
        scores = [sum([weights.get(name, 0.0) for name in names]) for names in features]
        return paths[scores.index(max(scores))]


cdef dict _by_letter(list affixes, Py_ssize_t i):
    cdef dict found = {}
    for affix in affixes:
        found.setdefault(affix.written[i], []).append(tuple(affix))
    return found


cdef tuple _pieces_of(str host):
    """What a new word may share with known ones: its stem, or its ending."""
    return f"3{host[:3]}", f"4{host[:4]}", f"s{host[:-2]}", f"e{host[-3:]}", f"f{host[-4:]}"
