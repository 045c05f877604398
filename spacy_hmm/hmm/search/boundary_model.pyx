"""The log-linear model of where sentences end. gaps.pyx gives it its features."""


cdef class BoundaryModel:
    """BoundaryWeights that are ready to be looked up. Read-only, and shared by threads."""

    def __init__(self, weights):
        if weights.keys.ndim != 1 or weights.keys.shape != weights.values.shape:
            raise ValueError("the weights of its sentence boundaries are damaged")
        cdef const uint64_t[::1] keys = weights.keys
        cdef const float[::1] values = weights.values
        cdef Py_ssize_t k
        self.weights, self.table = weights, HashMap[float](0, keys.shape[0])
        self.slack = weights.slack.item()
        for k in range(keys.shape[0]):
            if values[k] != 0:
                self.table.set(keys[k], values[k])

    cdef int score(self, Py_ssize_t gap, const uint64_t* features, int n, float* bias) except -1:
        """Write what n features add to the log odds that a sentence starts at word `gap`."""
        cdef float total = 0
        cdef int k
        for k in range(n):
            total += self.table.get(features[k])
        bias[0] = total
        return 0
