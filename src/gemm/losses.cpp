#include "gemm/losses.h"

#include <array>
#include <cmath>
#include <iomanip>
#include <limits>
#include <map>
#include <mutex>
#include <utility>

#include "core/support/text.h"

namespace tcgen05 {
namespace {

/// Shorter lines are not judged, because ordinary values can all be small by chance.
constexpr std::size_t shortest_judged_line = 32;
/// A line is far less likely to become all zero by chance, so that test takes shorter lines.
constexpr std::size_t shortest_flushed_line = 16;
/// The share of an operand's lines, or of its values, beyond which a loss is more than outliers.
constexpr std::size_t outliers_one_in = 10;

/// How much of an operand's norm underflow may cost.
double underflow_limit(const ScaledWords& words) {
    // Unit-normal values lose 0.24 to integers.
    if (info(words.type).is_integer()) return 0.5;
    // Only blocks whose scale has run out of range count, so this comes on top of the usual error,
    // which for e2m1 is as much again.
    if (words.block != 0) return 0.1;
    // One and a half times the worst case of rounding a normal number, which is about three and a
    // half times its mean. Unit-normal values lose 0.12 to e2m1, where this is 0.375.
    return 1.5 * std::ldexp(1.0, -info(words.type).fraction_bits - 1);
}

struct Squares {
    double values = 0;
    double underflow = 0;
    bool keeps_a_value = false;

    bool exceed(double limit) const { return underflow > limit * limit * values; }
};

/// `Squares` for each of some lines, or for each of the strands of one line.
struct Tally {
    explicit Tally(std::size_t size) : values(size), underflow(size), kept(size) {}

    /// Adds up some entries, and clears them.
    Squares take(std::size_t first, std::size_t count) {
        Squares sum;
        for (std::size_t at = first; at < first + count; ++at) {
            sum.values += std::exchange(values[at], 0);
            sum.underflow += std::exchange(underflow[at], 0);
            sum.keeps_a_value |= std::exchange(kept[at], 0) != 0;
        }
        return sum;
    }

    std::vector<double> values, underflow, kept;
};

/// Measures some lines, in the order of the caller's memory. Every engine adds in the same order.
class LossMeter {
public:
    LossMeter(const Grid& floats, const ScaledWords& words)
        : flip_(floats.is_column_major()),
          values_(flip_ ? floats.items.transposed() : floats.items, floats.format),
          elements_(flip_ ? words.elements.view.transposed() : words.elements.view, words.type),
          stored_(words),
          words_(words),
          depth_(floats.columns()),
          is_integer_(info(words.type).is_integer()),
          loops_(floats.format && !is_integer_ ? simd::loops() : nullptr),
          largest_(largest_finite(words.type)),
          smallest_normal_(is_integer_ ? 1 : std::ldexp(1.0, info(words.type).min_exponent())),
          half_largest_step_(half_largest_step(words.type)),
          smallest_scale_((words.block != 0 ? smallest_scale(words.scale_type) : 1) *
                          words.tensor_scale.value_or(1)),
          tally_(flip_ ? run_length : strands),
          scales_(run_length, smallest_scale_) {}

    ConversionLoss measure(std::size_t first, std::size_t end) {
        if (flip_) {
            for (; first < end; first += run_length)
                measure_across(first, std::min(run_length, end - first));
        } else {
            for (; first < end; ++first) measure_along(first);
        }
        return loss_;
    }

private:
    static constexpr std::size_t strands = 2 * simd::widest_vector;

    void measure_along(std::size_t line) {
        const std::size_t block = words_.block;
        for_each_part({line, 0, 1, depth_}, 1, run_length, [&](const Tile& run) {
            for (std::size_t at = 0; block != 0 && at < run.width;) {
                const std::size_t count =
                    std::min(block - (run.column + at) % block, run.width - at);
                std::fill_n(&scales_[at], count, stored_.scale(line, run.column + at));
                at += count;
            }
            add_run(run);
        });
        add_line(tally_.take(0, strands));
    }

    void measure_across(std::size_t first, std::size_t lines) {
        for (std::size_t at = 0; at < depth_; ++at) {
            if (words_.block != 0 && at % words_.block == 0) {
                for (std::size_t i = 0; i < lines; ++i) scales_[i] = stored_.scale(first + i, at);
            }
            add_run({at, first, 1, lines});
        }
        for (std::size_t i = 0; i < lines; ++i) add_line(tally_.take(i, 1));
    }

    void add_line(const Squares& line) {
        loss_.squares += line.values;
        loss_.underflow_squares += line.underflow;
        if (line.values == 0) return;
        if (depth_ >= shortest_flushed_line && !line.keeps_a_value) ++loss_.flushed_lines;
        if (depth_ < shortest_judged_line) return;
        ++loss_.lines;
        if (line.exceed(underflow_limit(words_))) ++loss_.underflowed_lines;
    }

    /// A piece of a row in memory, whose scales are in `scales_`.
    void add_run(const Tile& run) {
        std::array<float, run_length> values;
        std::array<float, run_length> elements;
        if (loops_ != nullptr) {
            values_.read(run.row, run.column, run.width, values.data());
            elements_.read(run.row, run.column, run.width, elements.data());
        }
        const std::size_t wrap = tally_.values.size() - 1;
        simd::LossRun sums{
            values.data(),           elements.data(),    scales_.data(), tally_.values.data(),
            tally_.underflow.data(), tally_.kept.data(), wrap,           smallest_normal_,
            half_largest_step_,      smallest_scale_};
        const auto vectors = [&](std::size_t at) {
            return loops_ != nullptr ? loops_->add_losses(sums, at, run.width) : 0;
        };
        in_vectors(run.width, vectors, [&](std::size_t at) {
            add_value(values_(run.row, run.column + at), elements_(run.row, run.column + at),
                      scales_[at], at & wrap);
        });
        loss_.nonzero += sums.nonzero;
        loss_.counts.flushed += sums.flushed;
    }

    void add_value(double value, double element, double scale, std::size_t entry) {
        const double magnitude = std::abs(value);
        if (!(magnitude > 0)) return;
        if (std::isfinite(value)) {
            ++loss_.nonzero;
            tally_.values[entry] += value * value;
        }
        const double low = smallest_normal_ * scale;
        const bool is_in_range = magnitude >= low && magnitude <= largest_ * scale && !is_integer_;
        const double stored = element * scale;
        if (is_in_range || stored != 0) ++tally_.kept[entry];
        if (is_in_range || stored == value) return;
        loss_.rounded_integers = is_integer_;
        const double error = std::abs(stored - value);
        if (!(error <= half_largest_step_ * scale)) {
            add_clipped(value, stored, scale, loss_);
        } else if (magnitude < low) {
            if (stored == 0) ++loss_.counts.flushed;
            if (scale <= smallest_scale_) tally_.underflow[entry] += error * error;
        }
    }

    static void add_clipped(double value, double stored, double scale, ConversionLoss& loss) {
        const bool is_finite = std::isfinite(value);
        const bool is_beyond_f32 = is_finite && std::abs(value) > std::numeric_limits<float>::max();
        // A NaN or an infinity takes its whole block with it, which is no fault of the range.
        if (std::isnan(scale) && !is_beyond_f32) return;
        ++loss.counts.clipped;
        const double error = stored - value;
        if (std::isfinite(error)) loss.clipped_squares += error * error;
        if (is_finite && !std::isfinite(stored)) ++loss.overflowed;
        if (std::abs(value) > std::abs(loss.largest_clipped)) loss.largest_clipped = value;
    }

    bool flip_;
    RunReader values_, elements_;
    ScaledValues stored_;
    const ScaledWords& words_;
    std::size_t depth_;
    bool is_integer_;
    const simd::Loops* loops_;
    double largest_, smallest_normal_, half_largest_step_;
    double smallest_scale_;  ///< With the tensor scale. Larger ones cause no underflow.
    Tally tally_;
    std::vector<double> scales_;
    ConversionLoss loss_;
};

void add_loss(ConversionLoss& total, const ConversionLoss& part) {
    total.counts.flushed += part.counts.flushed;
    total.counts.clipped += part.counts.clipped;
    total.nonzero += part.nonzero;
    total.overflowed += part.overflowed;
    if (std::abs(part.largest_clipped) > std::abs(total.largest_clipped)) {
        total.largest_clipped = part.largest_clipped;
    }
    total.rounded_integers |= part.rounded_integers;
    total.squares += part.squares;
    total.underflow_squares += part.underflow_squares;
    total.clipped_squares += part.clipped_squares;
    total.flushed_lines += part.flushed_lines;
    total.lines += part.lines;
    total.underflowed_lines += part.underflowed_lines;
}

/// Uses counts and not the sums of squares, which underflow for the smallest doubles.
bool is_all_flushed(const ConversionLoss& loss) {
    return loss.nonzero > 0 && loss.counts.flushed == loss.nonzero;
}

}  // namespace

double half_largest_step(Format format) {
    if (info(format).is_integer()) return 0.5;
    // The tensor core cuts tf32, which can cost a whole step.
    const double share = format == Format::tf32 ? 1 : 0.5;
    return std::ldexp(share, std::ilogb(largest_finite(format)) - info(format).fraction_bits);
}

ConversionLoss measure_loss(const Grid& floats, const ScaledWords& words, const Workers& workers) {
    std::mutex mutex;
    std::map<std::size_t, ConversionLoss> parts;  // In order, so that threads change no sum.
    const std::size_t together = floats.is_column_major() ? run_length : 1;
    workers.run_tiles(floats.rows(), floats.columns(), together, floats.columns(),
                      [&](const Tile& task) {
                          const ConversionLoss part =
                              LossMeter(floats, words).measure(task.row, task.row + task.height);
                          const std::lock_guard<std::mutex> lock(mutex);
                          parts.emplace(task.row, part);
                      });
    ConversionLoss total;
    for (const auto& [first, part] : parts) add_loss(total, part);
    return total;
}

void require_no_clipping(const ConversionLoss& loss, const Grid& floats, Format format,
                         std::string_view advice) {
    if (loss.counts.clipped == 0) return;
    fail(ErrorCode::value, floats.name, " overflows ", name(format), ", whose largest value is ",
         largest_finite(format), ", in ", loss.counts.clipped, " of its values, up to ",
         loss.largest_clipped, advice);
}

void require_little_underflow(const ConversionLoss& loss, const Grid& floats,
                              const ScaledWords& words, std::string_view advice) {
    const double limit = underflow_limit(words);
    const bool is_cast = words.block == 0 && !words.tensor_scale;
    // A handful of ordinary values may all be small by chance, but hardly this small.
    if (is_cast && loss.nonzero < shortest_judged_line && std::sqrt(loss.squares) >= 1.0 / 16)
        return;
    std::string cost;
    if (is_all_flushed(loss)) {
        cost = "100% of its norm";
    } else if (Squares{loss.squares, loss.underflow_squares}.exceed(limit)) {
        cost = concat(std::setprecision(3), 100 * std::sqrt(loss.underflow_squares / loss.squares),
                      "% of its norm");
    } else if (loss.underflowed_lines * outliers_one_in > loss.lines) {
        cost = concat(std::setprecision(3), "over ", 100 * limit, "% of the norm in ",
                      loss.underflowed_lines, " of its ", floats.rows(), " vectors along K");
    } else if (is_cast && loss.flushed_lines > 0) {
        cost = concat("the whole of ", loss.flushed_lines, " of its ", floats.rows(),
                      " vectors along K");
    } else {
        return;
    }
    fail(ErrorCode::value, floats.name, " underflows ", name(words.type), ", which costs ", cost,
         ": ", loss.counts.flushed, " of ", loss.nonzero, " nonzero values become zero", advice);
}

void require_little_clipping(const ConversionLoss& loss, const Grid& floats,
                             std::string_view advice) {
    const std::size_t clipped = loss.counts.clipped;
    // Calibration clips up to a percent, however large those values are.
    const bool costs_most = clipped > 4 && clipped * 50 > loss.nonzero &&
                            std::sqrt(loss.clipped_squares) > std::sqrt(loss.squares) / 2;
    if (clipped * outliers_one_in <= loss.nonzero && !costs_most) return;
    fail(ErrorCode::value, floats.name, " is clipped in ", loss.counts.clipped, " of its ",
         loss.nonzero, " nonzero values, up to ", loss.largest_clipped, advice);
}

void require_suitable_tensor_scale(const ConversionLoss& loss, const Grid& floats,
                                   const ScaledWords& words) {
    const std::string advice = concat(
        ". Its tensor scale, ", words.tensor_scale.value_or(1),
        ", does not suit it. A tensor scale ",
        "multiplies the elements, so if yours divides, give its reciprocal. Otherwise ",
        "leave it out, and it is computed", words.block != 0 ? concat(", or use ", or_cast) : "");
    require_little_clipping(loss, floats, advice);
    require_little_underflow(loss, floats, words, advice);
}

void require_reachable(const ConversionLoss& loss, const Grid& floats, std::string_view advice) {
    if (loss.overflowed > 0) {
        fail(ErrorCode::value, floats.name, " holds ", loss.largest_clipped,
             ", which is too large for any scale", advice);
    }
    if (is_all_flushed(loss)) {
        fail(ErrorCode::value, floats.name,
             " is too small for any scale: all its values become zero", advice);
    }
}

}  // namespace tcgen05
