// Viterbi and forward-backward on a dense first-order lattice. dense.pxd lists the interface.
//
// The boundary is one more state, after the labels. It alone is possible at the positions -1 and
// `length`, so the start and the end of a sequence are steps like any other.
#pragma once

#include <Python.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "rows.h"

namespace spacy_hmm {

class DenseLattice {
   public:
    void set_transitions(const double* transitions, int64_t n_labels) {
        boundary = n_labels;
        n_states = n_labels + 1;
        width = (n_states + LANES - 1) / LANES * LANES;
        log_moves.assign(n_states * width, IMPOSSIBLE);
        for (int64_t i = 0; i < n_states; i++)
            std::copy_n(transitions + i * n_states, n_states, &log_moves[i * width]);
        for (Row* row : {&emitted, &current, &logs, &posterior, &ratio}) row->assign(width, 0);
        live.resize(std::max(n_states, BLOCK) + 3);
        moves.clear();
    }

    // best[t][j] = max over i of (best[t-1][i] + transitions[i][j]) + scores[t][j]
    // Without back pointers this vectorises; the way back repeats one column per position.
    double viterbi(const double* scores, int64_t length, int32_t* path) {
        if (length == 0) return 0;
        history.assign((length + 2) * width, IMPOSSIBLE);
        auto best = [&](int64_t t) { return &history[(t + 1) * width]; };
        best(-1)[boundary] = 0;
        vectorised([&] {
            for (int64_t t = 0; t <= length; t++) {
                double* row = best(t);
                multiply<MaxSum>(best(t - 1), log_moves, n_states, row);
                if (t == length) break;
                for (int64_t j = 0; j < boundary; j++) row[j] += scores[t * boundary + j];
                row[boundary] = IMPOSSIBLE;
            }
        });
        const double total = best(length)[boundary];
        if (total == IMPOSSIBLE) return std::fill_n(path, length, -1), total;
        for (int64_t t = length - 1, next = boundary; t >= 0; t--) {
            double top = IMPOSSIBLE;
            int64_t choice = 0;
            for (int64_t i = 0; i < boundary; i++) {
                const double score = best(t)[i] + log_moves[i * width + next];
                if (score > top) top = score, choice = i;
            }
            path[t] = static_cast<int32_t>(next = choice);
        }
        return total;
    }

    double log_partition(const double* scores, int64_t length) {
        return length ? vectorised([&] { return forward(scores, length, nullptr); }) : 0;
    }

    double forward_backward(const double* scores, int64_t length, double* marginals) {
        if (length == 0) return 0;
        return vectorised([&] {
            const double log_z = forward(scores, length, marginals);
            if (log_z > IMPOSSIBLE) backward(scores, length, marginals);
            else std::fill_n(marginals, length * boundary, 0.);
            return log_z;
        });
    }

    void collect_transitions(double* counts) {
        if (moves.empty()) return;
        vectorised([&] {
            flush_block();
            for (int64_t i = 0; i < n_states; i++)
                for (int64_t j = 0, at = i * width; j < n_states; j++, at++)
                    counts[i * n_states + j] += pairs[at] * moves[at] + faint_counts[at];
        });
        std::fill(pairs.begin(), pairs.end(), 0.);
        std::fill(faint_counts.begin(), faint_counts.end(), 0.);
    }

   private:
    using Row = std::vector<double>;

    // Products of probabilities drop terms under 1e-100. Beside a sum of FAINT or more that is
    // less than rounding. A fainter sum is redone in logs, so no path is ever lost to underflow.
    static constexpr double FAINT = 1e-40;
    static constexpr int64_t BLOCK = 32;  // positions whose transitions are counted together
    static constexpr int64_t WORK_BETWEEN_SIGNAL_CHECKS = 1 << 26;

    int64_t boundary = 0, n_states = 0, width = 0, n_blocked = 0, work = 0;
    Row log_moves;                 // the transitions, padded
    Row column_top;                // the greatest of each of their columns
    Row moves, moves_back;         // exp(log_moves - column_top), and its transpose
    Row history, log_scale;        // by position
    Row pairs, faint_counts;       // expected transitions = pairs * moves + faint_counts
    Row block_from, block_to;      // rows whose outer products are yet to be added to `pairs`
    Row emitted, current, logs, posterior, ratio;
    std::vector<int64_t> live;

    // reach[t][j] = sum over i of filtered[t-1][i] * moves[i][j]
    // filtered[t][j] = reach[t][j] * exp(column_top[j] + scores[t][j] - log_scale[t]); sums to 1
    // `history` holds reach, and for a faint one its log, which the sign tells apart.
    double forward(const double* scores, int64_t length, double* filtered) {
        if (moves.empty()) prepare_moves();
        history.assign((length + 1) * width, 0);
        log_scale.resize(length + 1);
        set_to_boundary(current, 1, 0);
        double log_z = 0;
        for (int64_t t = 0; t <= length; t++) {
            double* reach = &history[t * width];
            multiply<SumProduct>(current.data(), moves, n_states, reach);
            set_to_boundary(emitted, t == length ? column_top[boundary] : IMPOSSIBLE, IMPOSSIBLE);
            if (t < length)
                for (int64_t j = 0; j < boundary; j++)
                    emitted[j] = scores[t * boundary + j] + column_top[j];
            bool has_logs = false;
            for (int64_t j = 0; j < n_states; j++) {
                if (reach[j] >= FAINT || emitted[j] == IMPOSSIBLE) continue;
                if (!has_logs) log_filtered(scores, t - 1), has_logs = true;
                emitted[j] += reach[j] = log_reach(j);
            }
            const double top = reduce<MaxSum>(emitted.data(), width);
            if (top == IMPOSSIBLE) return IMPOSSIBLE;
            exponentiate(emitted.data(), top, width, current.data());
            if (has_logs)
                for (int64_t j = 0; j < width; j++) current[j] *= reach[j] > 0 ? reach[j] : 1;
            else
                for (int64_t j = 0; j < width; j++) current[j] *= reach[j];
            const double total = reduce<SumProduct>(current.data(), width), share = 1 / total;
            for (int64_t j = 0; j < width; j++) current[j] *= share;
            log_z += log_scale[t] = top + std::log(total);
            if (filtered && t < length)
                std::copy_n(current.data(), boundary, filtered + t * boundary);
        }
        return log_z;
    }

    // P(i at t-1, j at t) = filtered[t-1][i] * moves[i][j] * marginals[t][j] / reach[t][j]
    // Summed over j that gives marginals[t-1], which takes the place of filtered[t-1].
    void backward(const double* scores, int64_t length, double* marginals) {
        set_to_boundary(posterior, 1, 0);
        for (int64_t t = length; t >= 0; t--) {
            const double* reach = &history[t * width];
            double* before = marginals + std::max<int64_t>(t - 1, 0) * boundary;
            set_to_boundary(current, t == 0, 0);
            if (t > 0) std::copy_n(before, boundary, current.data());
            posterior.swap(emitted);
            const Row& after = emitted;
            for (int64_t j = 0; j < width; j++)  // 0 for the faint, with no branch
                ratio[j] = after[j] / (reach[j] > 0 ? reach[j] : -IMPOSSIBLE);
            std::fill(posterior.begin(), posterior.end(), 0.);
            multiply<SumProduct>(ratio.data(), moves_back, n_states, posterior.data());
            for (int64_t i = 0; i < width; i++) posterior[i] *= current[i];
            add_to_block();
            bool has_logs = false;
            for (int64_t j = 0; j < n_states; j++) {
                if (reach[j] > 0 || after[j] == 0) continue;
                if (!has_logs) log_filtered(scores, t - 1), has_logs = true;
                for (int64_t i = 0; i < n_states; i++) {
                    const double pair = after[j] * std::exp(log_edge(i, j) - reach[j]);
                    posterior[i] += pair;
                    faint_counts[i * width + j] += pair;
                }
                spend(16 * n_states);
            }
            // Rounding errors would otherwise add up along a very long sequence.
            const double share = 1 / reduce<SumProduct>(posterior.data(), width);
            for (int64_t i = 0; i < width; i++) posterior[i] *= share;
            if (t > 0) std::copy_n(posterior.data(), boundary, before);
        }
    }

    // Sets `logs` to log(filtered[t]), with nothing dropped.
    void log_filtered(const double* scores, int64_t t) {
        set_to_boundary(logs, t < 0 ? 0 : IMPOSSIBLE, IMPOSSIBLE);
        for (int64_t i = 0; t >= 0 && i < boundary; i++) {
            const double reach = history[t * width + i];
            logs[i] = scores[t * boundary + i] + column_top[i] +
                      (reach > 0 ? std::log(reach) : reach) - log_scale[t];
        }
    }

    double log_edge(int64_t i, int64_t j) const {
        return logs[i] + (log_moves[i * width + j] - column_top[j]);
    }

    double log_reach(int64_t j) {
        double top = IMPOSSIBLE, total = 0;
        for (int64_t i = 0; i < n_states; i++) top = std::max(top, log_edge(i, j));
        spend(16 * n_states);
        if (top == IMPOSSIBLE) return top;
        for (int64_t i = 0; i < n_states; i++)
            if (const double x = log_edge(i, j) - top; x > -50) total += std::exp(x);
        return std::min(top + std::log(total), 0.);
    }

    void prepare_moves() {
        column_top.assign(width, IMPOSSIBLE);
        for (int64_t i = 0; i < n_states; i++)
            for (int64_t j = 0; j < width; j++)
                column_top[j] = MaxSum::plus(column_top[j], log_moves[i * width + j]);
        std::replace(column_top.begin(), column_top.end(), IMPOSSIBLE, 0.);
        for (Row* table : {&moves_back, &pairs, &faint_counts, &moves})
            table->assign(n_states * width, 0);
        for (int64_t i = 0; i < n_states; i++) {
            for (int64_t j = 0; j < width; j++) logs[j] = log_moves[i * width + j] - column_top[j];
            exponentiate(logs.data(), 0, width, &moves[i * width]);
            for (int64_t j = 0; j < n_states; j++) moves_back[j * width + i] = moves[i * width + j];
        }
        block_from.resize(n_states * BLOCK);
        block_to.resize(BLOCK * width);
        n_blocked = 0;
    }

    void add_to_block() {
        for (int64_t i = 0; i < n_states; i++) block_from[i * BLOCK + n_blocked] = current[i];
        std::copy_n(ratio.data(), width, &block_to[n_blocked * width]);
        if (++n_blocked == BLOCK) flush_block();
    }

    void flush_block() {
        for (int64_t i = 0; i < n_states; i++)
            multiply<SumProduct>(&block_from[i * BLOCK], block_to, n_blocked, &pairs[i * width]);
        n_blocked = 0;
    }

    void set_to_boundary(Row& row, double at_boundary, double elsewhere) const {
        std::fill(row.begin(), row.end(), elsewhere);
        row[boundary] = at_boundary;
    }

    template <class Semiring>
    void multiply(const double* weights, const Row& matrix, int64_t n_rows, double* out) {
        add_product<Semiring>(weights, matrix.data(), n_rows, width, live.data(), out);
        spend(n_rows * width);
    }

    // Cython's `except +` lets the pending KeyboardInterrupt through in place of this exception.
    void spend(int64_t operations) {
        if ((work += operations) < WORK_BETWEEN_SIGNAL_CHECKS) return;
        work = 0;
        const PyGILState_STATE state = PyGILState_Ensure();
        const bool interrupted = PyErr_CheckSignals() != 0;
        PyGILState_Release(state);
        if (interrupted) throw std::runtime_error("interrupted");
    }
};

}  // namespace spacy_hmm
