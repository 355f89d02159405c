// The datapaths that a search may try for one operation, and how simple each is.
#pragma once

#include <cstddef>
#include <vector>

#include "core/arithmetic/datapath_field.h"
#include "verify/diagnose/sample.h"

namespace tcgen05::diagnosis {

/// A field's place in the table, such as `Field::step_length`.
enum class Field : std::size_t {
// NOLINTNEXTLINE(cppcoreguidelines-macro-usage)
#define TCGEN05_ROW(type, name, initial, lowest, highest) name,
    TCGEN05_DATAPATH_FIELDS(TCGEN05_ROW)
#undef TCGEN05_ROW
};

/// How many of a number's values to try. A choice always has all of its own.
enum class Reach { adjacent, coarse, all };

class Space {
public:
    /// What most fields add to the complexity.
    static constexpr int usual_price = 4;

    Space(const Sample& sample, const Datapath& reference);

    const Operation& operation() const { return operation_; }
    const Datapath& reference() const { return reference_; }
    const std::vector<Field>& fields() const { return fields_; }
    const DatapathField& row(Field field) const { return rows_[static_cast<std::size_t>(field)]; }

    /// False if the operation or the other fields leave this one nothing to do.
    bool acts(Field field, const Datapath& path) const;
    /// In ascending order, with the present one.
    std::vector<FieldValue> values(Field field, const Datapath& path, Reach reach) const;
    /// The accumulator's width moves with F, so that the sum wraps where it did.
    Datapath with(Datapath path, Field field, FieldValue value) const;
    /// With the reference's value of that field.
    Datapath without(const Datapath& path, Field field) const;
    bool differs(const Datapath& path, Field field) const;
    bool allows(const Datapath& path) const;
    /// The sum of a price of 2 to 9 for each field that acts and is not the reference's.
    int complexity(const Datapath& path) const;

private:
    std::vector<int> numbers(Field field, const Datapath& path, Reach reach) const;

    std::vector<DatapathField> rows_ = datapath_fields();
    std::vector<Field> fields_;
    Operation operation_;
    Datapath reference_;
    int depth_ = 1;               ///< The most stored elements that a word has.
    std::vector<int> nan_words_;  ///< The design's commonest, as f32.
};

}  // namespace tcgen05::diagnosis
