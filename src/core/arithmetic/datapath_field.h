// Reaches the fields of a datapath by name, so that no other code needs to list them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tcgen05/datapath.h>

namespace tcgen05 {

/// Any field's value: an enum or a flag as its number, a word as its bits, and "none" as nothing.
using FieldValue = std::optional<int>;

struct DatapathField {
    enum class Type { number, choice, flag, word };

    std::string_view name;
    Type type;
    int lowest;
    int highest;
    bool may_be_none;
    /// An enum's names. Both are null for the other types.
    std::string_view (*name_of)(int value);
    int (*parse)(std::string_view text);

    FieldValue (*get)(const Datapath& path);
    void (*set)(Datapath& path, FieldValue value);
    /// Nothing if the field is left out.
    std::optional<FieldValue> (*get_given)(const PartialDatapath& partial);
    void (*give)(PartialDatapath& partial, FieldValue value);

    /// As in JSON, without quotes: 16, null, nearest_even, true or 7fc00000.
    std::string text(FieldValue value) const;
    /// The reverse. Like `require`, it throws an error that names the field and what it takes.
    FieldValue from_text(std::string_view text) const;
    void require(FieldValue value) const;
};

/// The first rows of the table, up to `schedule`. Targets differ in these alone, and version 1 of
/// the file formats had no others.
inline constexpr std::size_t basic_datapath_fields = 8;

/// In the order of `TCGEN05_DATAPATH_FIELDS`.
std::vector<DatapathField> datapath_fields();
/// Ignores case. The error lists the names.
const DatapathField& datapath_field(std::string_view name);

/// Throws for a given field that is out of bounds, whatever the operation, for an unknown `like`,
/// and for an entry of `operations` that is illegal or repeated.
void require_in_bounds(const PartialDatapath& partial);

/// Gives the basic fields, and those others that are not at their defaults. On any target,
/// `complete` makes the datapath of it again.
PartialDatapath as_partial(const Datapath& path);
/// Without the fields that have no meaning for the operation, as `complete` leaves them out.
Datapath suited(Datapath path, const Operation& operation);
/// `path` with the given fields changed, whether or not they suit an operation.
Datapath overridden(Datapath path, const PartialDatapath& partial);

}  // namespace tcgen05
