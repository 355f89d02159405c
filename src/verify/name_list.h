// Lists of names, as options and the C interface take them.
#pragma once

#include <algorithm>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace tcgen05 {

/// The names between commas or spaces.
inline std::vector<std::string> listed_names(std::string_view list) {
    std::string spaced(list);
    std::replace(spaced.begin(), spaced.end(), ',', ' ');
    std::istringstream stream(spaced);
    std::vector<std::string> names;
    for (std::string name; stream >> name;) names.push_back(name);
    return names;
}

inline std::string name_list(const std::vector<std::string>& names) {
    std::string list;
    for (const std::string& name : names) list += (list.empty() ? "" : ",") + name;
    return list;
}

}  // namespace tcgen05
