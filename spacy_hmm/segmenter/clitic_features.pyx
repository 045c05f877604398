# cython: boundscheck=True, wraparound=True
"""The features by which a `CliticSplitter` weighs the ways to split a token."""

cimport cython


@cython.final
cdef class PathFeatures:
    """Names the features of a path, which is a prefix, a host and a suffix.

    Args:
        hosts: For each folded word, its commonest class, and how many distinct tokens it hosts.
    """

    cdef dict hosts
    cdef dict pieces  # how many distinct tokens have a host with each piece

    def __init__(self, dict hosts not None):
        self.hosts, self.pieces = hosts, {}
        for host, (_, count) in hosts.items():
            for piece in _pieces_of(host):
                self.pieces[piece] = self.pieces.get(piece, 0) + count

    def __call__(self, str token not None, path, str own_host=""):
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
        if not (prefix.written or suffix.written):
            names.append(f"=k{known}")
        return names

    def best(self, str token not None, list paths not None, dict weights not None):
        """The first of the paths whose features weigh most."""
        scores = [sum([weights.get(name, 0.0) for name in self(token, path)]) for path in paths]
        return paths[scores.index(max(scores))]


cdef tuple _pieces_of(str host):
    """What a new word may share with known ones: its stem, or its ending."""
    return f"3{host[:3]}", f"4{host[:4]}", f"s{host[:-2]}", f"e{host[-3:]}", f"f{host[-4:]}"
