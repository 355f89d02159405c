// TOSA's accuracy criterion for dot products and its six data sets, from the specification
// (arm/tosa-specification, 1.1.0 draft). It shares only `encode` and `decode` with the library.
// Where the text is open it is strict: no allowance for bias, and the tighter bound for mixed
// inputs. Outputs whose bound overflows their type are exempt.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <tcgen05/isa/tosa.h>

namespace tcgen05::tb {

struct TosaRow {
    tosa::Type a, b, out;

    tosa::MatmulT op() const { return {{a}, {b}, {out}}; }
    std::string name() const;
};

/// Every combination of the 20 types that `check` accepts.
std::vector<TosaRow> legal_tosa_rows(tosa::Revision revision = tosa::Revision::mlir);

/// The first `count` numbers of a random stream.
std::vector<double> tosa_stream(unsigned stream, std::size_t count);
/// The largest value of both inputs whose square the output holds. A scale lifts the range of a
/// block-scaled type, so only its precision counts.
double tosa_data_bound(const TosaRow& row);

/// The largest shares of the three bounds. Above 1 fails.
struct TosaShares {
    double element = 0;
    double variance = 0;
    double bias = 0;

    bool passes() const { return element <= 1 && variance <= 1 && bias <= 1; }
    void include(const TosaShares& other);
    std::string text() const;
};

/// One data set with H = W = 32, which makes T = 1024.
class TosaTrial {
public:
    TosaTrial(const TosaRow& row, unsigned set, std::size_t depth);

    /// Block-scaled operands go in unquantised, so the library's quantiser is on trial too.
    std::vector<double> run(std::size_t restart_k = 128) const;
    TosaShares judge(const std::vector<double>& output) const;

    std::vector<double> reference;
    std::vector<double> unit;  ///< The error that counts as 1, for each output.

private:
    TosaRow row_;
    unsigned set_;
    std::size_t depth_;
    std::vector<double> a_, b_;
    std::vector<double> magnitude_;
};

/// Over all six data sets.
TosaShares tosa_shares(const TosaRow& row, std::size_t depth, std::size_t restart_k = 128);

}  // namespace tcgen05::tb
