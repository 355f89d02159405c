// A JSON array from a list of items.
#pragma once

#include "io/json.h"

namespace tcgen05::io {

template <typename Items, typename ToJson>
Json list_json(const Items& items, const ToJson& item_json) {
    Json list = Json::array();
    for (const auto& item : items) list.append(item_json(item));
    return list;
}

}  // namespace tcgen05::io
