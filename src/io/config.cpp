#include <tcgen05/io/config.h>

#include <set>
#include <type_traits>
#include <utility>

#include "core/support/parsing.h"
#include "io/config_json.h"
#include "io/datapath_json.h"
#include "io/input_file.h"
#include "io/limits.h"
#include "io/numbers.h"
#include "machine/parameters.h"
#include "machine/timing_text.h"

namespace tcgen05::io {
namespace {

constexpr std::string_view config_format = "tcgen05-config";
constexpr std::string_view datapath_prefix = "datapath.";
constexpr std::string_view like_key = "datapath.like";
constexpr std::string_view operations_key = "datapath.operations";

bool is_datapath_key(std::string_view key) { return key.rfind(datapath_prefix, 0) == 0; }

bool parse_bool(const Json& given) {
    if (const std::optional<bool> value = given.boolean()) return *value;
    const std::string word = lower_case(given.text());
    if (word != "true" && word != "false") {
        fail(ErrorCode::value, quote(given.text()), " is not true or false");
    }
    return word == "true";
}

template <typename Value>
Value parse_setting(const Setting& setting, const Json& given) {
    if constexpr (std::is_same_v<Value, bool>) {
        return parse_bool(given);
    } else if constexpr (std::is_same_v<Value, ASource>) {
        return parse_a_source(given.text());
    } else if constexpr (std::is_same_v<Value, DmiLatency>) {
        return parse_dmi_latency(given.text());
    } else if constexpr (std::is_same_v<Value, double>) {
        require_in_bounds(setting, real_number(given));
        return real_number(given);
    } else {
        return whole_number(given, static_cast<Value>(setting.lowest),
                            static_cast<Value>(setting.highest));
    }
}

/// A setting inside the group `key`, such as timing.instruction. Nothing if it is no group.
std::optional<std::string> first_inside(const std::string& key) {
    for (const std::string& each : setting_keys()) {
        if (each.rfind(key + '.', 0) == 0) return each;
    }
    return std::nullopt;
}

/// Throws unless `key` is a setting. The error may suggest one of `others` too.
void require_known(const std::string& key, std::vector<std::string> others = {}) {
    static const std::vector<std::string> known = setting_keys();
    if (std::find(known.begin(), known.end(), key) != known.end()) return;
    if (const std::optional<std::string> inside = first_inside(key)) {
        fail(ErrorCode::file, "key ", quote(key),
             " is a group of keys, not a setting. Set one of them, such as ", *inside);
    }
    others.insert(others.begin(), known.begin(), known.end());
    reject_key(key, others);
}

/// `key` is one of `setting_keys`.
void set_known(ModelConfig& config, const std::string& key, Json value) {
    if (is_datapath_key(key)) {
        Json member = Json::object();
        member.set(key.substr(datapath_prefix.size()), std::move(value));
        JsonFields fields(member);
        config.datapath = read_datapath(fields, config.datapath.value_or(PartialDatapath{}));
        return;
    }
    for_each_setting(
        [&](const Setting& setting, auto& member) {
            using Value = std::decay_t<decltype(member)>;
            if (setting.key != key) return;
            if constexpr (std::is_same_v<Value, Preset>) {
                set_preset(config, parse_preset(value.text()));
            } else {
                member = parse_setting<Value>(setting, value);
            }
        },
        config);
    config.given_keys.insert(key);
}

void replace_whole_datapath(ModelConfig& config, std::string_view name) {
    if (name == "null") return config.datapath.reset();
    const Json member = Json::object({{"datapath", name}});
    JsonFields fields(member);
    config.datapath = read_datapath_at(fields, "datapath");
}

using KeysAndValues = std::vector<std::pair<std::string_view, Json>>;

/// Adds the settings from `next` on whose keys start with `prefix`, with an object for each dot.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the longest key.
void add_group(Json& object, std::string_view prefix, KeysAndValues& settings, std::size_t& next) {
    while (next < settings.size() && settings[next].first.rfind(prefix, 0) == 0) {
        const std::string_view key = settings[next].first;
        const std::size_t dot = key.find('.', prefix.size());
        Json value = Json::object();
        if (dot == std::string_view::npos) {
            value = std::move(settings[next++].second);
        } else {
            add_group(value, key.substr(0, dot + 1), settings, next);
        }
        object.set(key.substr(prefix.size(), dot - prefix.size()), std::move(value));
    }
}

}  // namespace

std::vector<std::string> setting_keys() {
    std::vector<std::string> keys;
    const ModelConfig config;
    for_each_setting([&](const Setting& setting, auto) { keys.emplace_back(setting.key); }, config);
    for (const DatapathField& field : datapath_fields())
        keys.push_back(concat(datapath_prefix, field.name));
    keys.emplace_back(like_key);
    keys.emplace_back(operations_key);
    return keys;
}

void set(ModelConfig& config, std::string_view key, std::string_view value) {
    const std::string wanted = lower_case(key);
    if (wanted == "datapath") return replace_whole_datapath(config, value);
    require_known(wanted);
    within(wanted, [&] {
        // A datapath may have no floor.
        const bool is_json =
            wanted == operations_key || (value == "null" && is_datapath_key(wanted));
        set_known(config, wanted, is_json ? Json::parse(value) : Json(value));
    });
}

bool is_empty_group(const JsonFields::Leaf& leaf) {
    const bool empty =
        !leaf.is_list && (leaf.values[0].is_null() || leaf.values[0].is_empty_object());
    return empty && first_inside(leaf.key);
}

ModelConfig read_config(JsonFields& fields, int assumed_version) {
    read_preamble(fields, config_format, config_format_version);
    const int version = read_version(fields, config_format_version).value_or(assumed_version);
    ModelConfig config;
    std::set<std::string> given;
    for (JsonFields::Leaf& leaf : fields.leaves(operations_key)) {
        if (leaf.key == "datapath" && fields.is_text("datapath")) leaf.key = like_key;
        if (!given.insert(leaf.key).second) {
            fail(ErrorCode::file, "key ", quote(leaf.key), " is given twice");
        }
        if (leaf.is_list) {
            fail(ErrorCode::file, "key ", quote(leaf.key), " is a list, but takes one value here");
        }
        if (is_empty_group(leaf)) continue;
        Json& value = leaf.values.front();
        require_known(leaf.key, {"format", "version", "comment", "timing", "datapath",
                                 "accelerator", "sm", "gpu"});
        // Null is as good as left out, except that a datapath may have no floor.
        if (value.is_null() && !is_datapath_key(leaf.key)) continue;
        within(leaf.key, [&] { set_known(config, leaf.key, std::move(value)); });
    }
    if (version == 1 && config.datapath) keep_version_1_steps(*config.datapath);
    require_legal(config);
    return config;
}

ModelConfig parse_config(std::string_view json) {
    const Json parsed = Json::parse(json);
    JsonFields fields(parsed);
    return read_config(fields);
}

ModelConfig read_config(const std::filesystem::path& path) {
    const std::string text = read_text(path, max_config_bytes);
    return within(path.string(), [&] { return parse_config(text); });
}

std::string format_config(const ModelConfig& config) {
    KeysAndValues settings;
    for_each_setting(
        [&](const Setting& setting, auto value) {
            if constexpr (std::is_enum_v<decltype(value)>) {
                settings.emplace_back(setting.key, name(value));
            } else {
                settings.emplace_back(setting.key, value);
            }
        },
        config);
    Json json = Json::object({{"format", config_format}, {"version", config_format_version}});
    std::size_t next = 0;
    add_group(json, "", settings, next);
    json.set("datapath", config.datapath ? to_json(*config.datapath) : Json());
    return json.indented() + '\n';
}

}  // namespace tcgen05::io
