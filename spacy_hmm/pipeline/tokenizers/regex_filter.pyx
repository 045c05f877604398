"""Run a regular expression only where it might match.

spaCy's affix patterns list a hundred alternatives, which `re` tries at every position of every
word. An automaton rules out most words, and most positions, in one table lookup a character.
"""

from libc.stdint cimport uint64_t

from .regex_automaton import prepare

# A state's code is its number, shifted past these bits. No code is 0, which marks an unknown move.
cdef enum:
    ACCEPTS = 1
    DEAD = 2
    KNOWN = 4
    FLAG_BITS = 3

# A few expressions have exponentially many states. Past this many, `re` does the work alone.
cdef Py_ssize_t MAX_STATES = 2000


cdef class FilteredRegex:
    """Stands for `method`, such as `re.compile(...).search`, and gives None where it cannot match.

    With `backward`, strings are read from the end, which suits suffixes. `method` may be a
    `Pattern`. Any other function is simply called, and None never matches.
    """

    def __init__(self, method, bint backward=False):
        self.method, self.automaton = prepare(method, backward)
        self.states, self.codes = [], {}
        if self.automaton is not None:
            self.backward = self.automaton.backward
            self.start = self.code(self.automaton.start)

    def __call__(self, str string not None):
        return self.run(string)

    cdef object run(self, str string):
        if self.method is None:
            return None
        if self.automaton is None or len(self.states) > MAX_STATES or string.endswith("\n"):
            return self.method(string)
        cdef Py_ssize_t reach = self.reach(string)
        if reach < 0:
            return None
        return self.method(string, len(string) - reach) if self.backward else self.method(string)

    cdef Py_ssize_t reach(self, str string) except -2:
        """The most characters after which the automaton accepts, or -1 if it never does.

        Its moves are worked out when first needed, and kept.
        """
        cdef Py_ssize_t n = len(string), i, reach = 0 if self.start & ACCEPTS else -1
        cdef int32_t state = self.start, following
        cdef Py_UCS4 character
        cdef uint64_t move
        for i in range(n):
            if state & DEAD:
                break
            character = string[n - 1 - i if self.backward else i]
            move = <uint64_t>state << 32 | <uint64_t>character
            following = self.moves.get(move)
            if not following:
                if len(self.states) > MAX_STATES:
                    return n
                following = self.code(
                    self.automaton.step(self.states[state >> FLAG_BITS], character)
                )
                self.moves.set(move, following)
            state = following
            if state & ACCEPTS:
                reach = i + 1
        return reach

    cdef int32_t code(self, state) except 0:
        cdef int32_t flags = KNOWN | DEAD if self.automaton.is_dead(state) else KNOWN
        if self.automaton.accepts(state):
            flags |= ACCEPTS
        if state not in self.codes:
            self.codes[state] = len(self.states) << FLAG_BITS | flags
            self.states.append(state)
        return self.codes[state]
