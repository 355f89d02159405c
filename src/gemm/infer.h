// The operation that a caller's arrays stand for, where the caller names only part of it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <tcgen05/error.h>
#include <tcgen05/operation.h>

namespace tcgen05 {

/// An array without its data.
struct ArrayType {
    enum class Items { values, signed_integers, unsigned_integers, e2m1_pairs };
    /// What a `Quantised` says of itself.
    struct Origin {
        std::optional<Format> scale_type;  ///< f32 under a recipe.
        std::size_t block_k = 0;
        std::optional<Operation> made_for;
    };

    std::string dtype;             ///< As the caller spells it, for messages.
    std::optional<Format> format;  ///< The one that its dtype stands for, if any.
    Items items = Items::values;
    std::vector<std::size_t> shape;     ///< Any batch comes first.
    std::optional<Origin> quantised{};  ///< If these are the elements of a `Quantised`.
};

struct ProductTypes {
    ArrayType a, b;  ///< Each has at least one dimension.
    std::optional<ArrayType> scale_a, scale_b, c;
    std::optional<double> c_value;  ///< Of a C that is a single number.
    bool packed = false;            ///< Raw 4-bit words lie two to a byte.
    bool interleaved = false;       ///< The scales' layout.
    bool scaled_in_f32 = false;     ///< See `is_scaled_in_f32`.
    bool f32_scales = false;  ///< The scales are a recipe's, and say nothing about the operation.
    bool c_is_accumulator = false;  ///< A bare MMA, so an f16 C means an f16 D.
};

/// An array's dtype does not settle its format, so the caller must name it.
class UnnamedFormat : public Error {
public:
    explicit UnnamedFormat(const std::string& message) : Error(ErrorCode::operation, message) {}
};

/// Fills in from the arrays what `named` leaves out. It never picks a format that would round
/// their values, and throws if several operations fit.
Operation infer_operation(PartialOperation named, const ProductTypes& types);

}  // namespace tcgen05
