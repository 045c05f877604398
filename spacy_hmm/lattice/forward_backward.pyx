"""Forward-backward over the arcs that a search kept."""

from libc.math cimport INFINITY, exp, log

from .trellis cimport Arc, Node, Stage


cdef double forward(Trellis trellis) except? -1 nogil:
    """The forward pass. Returns the log of the sum over all paths, which is the last node's alpha.

    alpha(node) = log of the sum, over the arcs into it, of exp(alpha(source) + the arc's score)

    Each arc's score is replaced by its share of that sum, which is P(source | target).
    """
    cdef vector[double] alpha = vector[double](trellis.n_nodes, -INFINITY)
    cdef vector[double] total = vector[double](trellis.n_nodes, 0.0)
    cdef Arc* arcs = trellis.arcs.data()
    cdef Stage stage, done = Stage(-1, 1, 0)
    cdef int32_t k
    alpha[0] = 0.0
    for stage in trellis.stages:
        if stage.arcs_end - done.arcs_end == stage.nodes_end - done.nodes_end:
            # Each node has one arc, as most have, so there is nothing to sum.
            for k in range(done.arcs_end, stage.arcs_end):
                alpha[arcs[k].target] = alpha[arcs[k].source] + arcs[k].score
                arcs[k].score = total[arcs[k].target] = 1
            done = stage
            continue
        for k in range(done.arcs_end, stage.arcs_end):
            arcs[k].score += alpha[arcs[k].source]
            alpha[arcs[k].target] = max(alpha[arcs[k].target], arcs[k].score)
        for k in range(done.arcs_end, stage.arcs_end):
            arcs[k].score = exp(arcs[k].score - alpha[arcs[k].target])
            total[arcs[k].target] += arcs[k].score
        for k in range(done.nodes_end, stage.nodes_end):
            alpha[k] += log(total[k])
        trellis.spend(stage.arcs_end - done.arcs_end)
        done = stage
    for k in range(done.arcs_end):
        arcs[k].score /= total[arcs[k].target]
    return alpha.back()


cdef int backward(Trellis trellis) except -1 nogil:
    """The backward pass, after `forward`. It replaces each arc's share by its posterior.

    P(arc) = P(target) * P(source | target), and P(source) is the sum of P(arc) over its arcs.
    """
    cdef vector[double] mass = vector[double](trellis.n_nodes, 0.0)
    cdef Arc* arcs = trellis.arcs.data()
    cdef Py_ssize_t k
    mass[trellis.n_nodes - 1] = 1.0
    for k in range(<Py_ssize_t>trellis.arcs.size() - 1, -1, -1):
        arcs[k].score *= mass[arcs[k].target]
        mass[arcs[k].source] += arcs[k].score
    return 0


cdef int list_posteriors(Trellis trellis, vector[Posterior]& posteriors) except -1 nogil:
    """After `backward`, append P(label at token): the sum over the arcs into that label's nodes."""
    cdef vector[Posterior] sums = vector[Posterior](trellis.scores.n_labels)
    cdef const Node* nodes = trellis.nodes.data()
    cdef Stage stage, done = Stage(-1, 1, 0)
    cdef Posterior* found
    cdef Arc arc
    cdef double opening
    cdef int32_t k
    for stage in trellis.stages:
        if stage.token >= 0 and stage.arcs_end == done.arcs_end + 1:  # as at most tokens
            arc = trellis.arcs[done.arcs_end]
            opening = arc.score * (nodes[arc.source].candidate < 0)
            if arc.score > 0:
                _append(posteriors, arc.score, opening, stage.token, nodes[arc.target].label)
        elif stage.token >= 0:
            for k in range(done.arcs_end, stage.arcs_end):
                arc = trellis.arcs[k]
                found = &sums[nodes[arc.target].label]
                found.probability += arc.score
                found.opening += arc.score * (nodes[arc.source].candidate < 0)
            for k in range(done.nodes_end, stage.nodes_end):
                found = &sums[nodes[k].label]
                if found.probability > 0:
                    _append(
                        posteriors, found.probability, found.opening, stage.token, nodes[k].label
                    )
                    found.probability = found.opening = 0.0
        done = stage
    return 0


cdef inline int _append(
    vector[Posterior]& posteriors, double probability, double opening, int32_t token, int32_t label
) except -1 nogil:
    """Write the fields in place. Copying a struct that was just written would stall."""
    posteriors.emplace_back()
    cdef Posterior* last = &posteriors.back()
    last.probability, last.opening, last.token, last.label = probability, opening, token, label
    return 0


cdef int list_quick_posteriors(
    Scores scores, Trellis trellis, Py_ssize_t start, Py_ssize_t stop, Pruning pruning,
    vector[Posterior]& posteriors,
) except -1:
    """Append the posteriors of tokens [start, stop), over the candidates of a best-path search.

    `trellis` must keep its arcs. No log Z is wanted, so those that every path takes go unscored.
    """
    cdef Py_ssize_t end, until
    trellis.scores_lone_arcs = False
    posteriors.reserve(posteriors.size() + 2 * (stop - start))
    while start < stop:
        until = scores.narrow(trellis, start, stop, pruning)
        with nogil:
            while start < until:
                end = trellis.next_boundary(start)
                trellis.search(start, end, pruning)
                forward(trellis)
                backward(trellis)
                list_posteriors(trellis, posteriors)
                start = end
    return 0


cdef int list_events(Trellis trellis, double floor, vector[Event]& events) except -1 nogil:
    """After `backward`, append each arc that leaves a token and is likelier than `floor`."""
    cdef const Node* nodes = trellis.nodes.data()
    cdef const Node* source
    cdef Stage stage
    cdef int32_t token = -1, k, first = 0
    for stage in trellis.stages:
        for k in range(first, stage.arcs_end):
            source = nodes + trellis.arcs[k].source
            if trellis.arcs[k].score > floor and source.candidate >= 0:
                events.push_back(Event(
                    trellis.arcs[k].score, token,
                    source.before, source.label, nodes[trellis.arcs[k].target].label,
                ))
        token, first = max(token, stage.token), stage.arcs_end
    return 0
