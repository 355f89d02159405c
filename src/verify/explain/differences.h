// The fields of a datapath in plain words. Each text is a clause, without a capital or a full stop.
#pragma once

#include <string>
#include <string_view>

#include <tcgen05/datapath.h>

#include "core/arithmetic/datapath_field.h"

namespace tcgen05 {

/// The value as a configuration spells it: "24", "none", "true", "keep_sign" or "0x7fc00000".
std::string spelled_value(const DatapathField& field, const Datapath& path);

/// Such as "NaN is 7fc00000", for a D of that format.
std::string field_in_words(const DatapathField& field, const Datapath& path, Format d_type);

/// Such as "NaN is 7fc00000, not 7fffffff", where `base` has the latter.
std::string difference_in_words(const DatapathField& field, const Datapath& path,
                                const Datapath& base, Format d_type);

/// Such as "toward zero".
std::string_view rounding_in_words(Rounding rounding);

}  // namespace tcgen05
