#include "io/json.h"

#include <cmath>
#include <limits>
#include <numeric>
#include <set>
#include <tuple>

#include <nlohmann/json.hpp>

#include "core/support/parsing.h"
#include "io/limits.h"
#include "io/numbers.h"

namespace tcgen05::io {
namespace {

using Value = nlohmann::ordered_json;

std::string dump(const Value& value, int indent) {
    return value.dump(indent, ' ', false, Value::error_handler_t::replace);
}

/// The library's message without its identifier, and without its echo of a token of any length.
std::string reason_of(const Value::exception& error) {
    constexpr std::size_t longest = 200;
    std::string_view message = error.what();
    const std::size_t dash = message.find(" - ");
    message.remove_prefix(dash != std::string_view::npos ? dash + 3 : message.find("] ") + 2);
    return std::string(message.substr(0, std::min(message.find("; last read"), longest)));
}

[[noreturn]] void reject_syntax(std::string_view text, const Value::parse_error& error) {
    constexpr std::size_t context = 16;
    const std::size_t end = std::min(error.byte, text.size());
    const std::string_view before = text.substr(0, error.byte - 1);
    const std::size_t last = before.find_last_not_of(" \t\r\n");
    const bool spare_comma = last != std::string_view::npos && before[last] == ',' &&
                             text.find_first_of("]}", before.size()) == before.size();
    const std::string place =
        text.find('\n') == std::string_view::npos
            ? concat("at byte ", error.byte)
            : concat("on line ", 1 + std::count(before.begin(), before.end(), '\n'));
    fail(ErrorCode::file, "not JSON ", place, ", near ",
         quote(text.substr(end - std::min(end, context), 2 * context)), ": ",
         spare_comma ? "remove the comma after the last item" : reason_of(error));
}

void require_within(std::size_t count, std::size_t limit, std::string_view what) {
    if (count > limit) fail(ErrorCode::limit, "the JSON has more than ", limit, ' ', what);
}

/// The parser's callback. It enforces the limits, and refuses a key that is given twice.
struct Checks {
    struct Level {
        std::set<std::string> keys;
        std::size_t items = 0;
    };
    std::vector<Level> levels;
    std::size_t keys = 0;
    std::size_t values = 0;

    bool operator()(int depth, Value::parse_event_t event, const Value& parsed) {
        using Event = Value::parse_event_t;
        if (event == Event::object_end || event == Event::array_end) return true;
        levels.resize(static_cast<std::size_t>(depth) + 1);
        if (event == Event::key || event == Event::object_start) {
            require_within(++keys, max_json_keys, "keys and objects");
        }
        if (event == Event::key) {
            const auto& name = parsed.get_ref<const std::string&>();
            require_within(name.size(), max_json_key_bytes, "bytes in a key");
            if (levels.back().keys.insert(lower_case(name)).second) return true;
            fail(ErrorCode::file, "key ", quote(name), " is given twice");
        }
        require_within(++values, max_json_values, "values");
        const std::size_t items = ++levels.back().items;
        // After each object, the library looks through the whole list that holds it.
        if (event == Event::object_start)
            require_within(items, max_json_keys, "items in a list of objects");
        if (event != Event::value)
            require_within(levels.size(), max_json_depth, "levels of nesting");
        return true;
    }
};

std::string describe(const Value& value) {
    if (value.is_structured()) return concat("an ", value.type_name());
    return value.is_string() ? quote(value.get_ref<const std::string&>()) : dump(value, -1);
}

std::optional<double> number_in(const Value& value) {
    if (value.is_number()) return value.get<double>();
    if (!value.is_string()) return std::nullopt;
    return to_number<double>(value.get_ref<const std::string&>());
}

[[noreturn]] void reject(std::string_view key, const Value& value, std::string_view wanted) {
    fail(ErrorCode::file, "key ", quote(key), " is ", describe(value), ", but must be ", wanted);
}

std::string_view unpadded(std::string_view text) {
    while (!text.empty() && text.front() == ' ') text.remove_prefix(1);
    while (!text.empty() && text.back() == ' ') text.remove_suffix(1);
    return text;
}

/// Levenshtein's.
std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), std::size_t{0});
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 1; i < row.size(); ++i) {
            const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
            diagonal = row[i];
            row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

Json::Json(Value&& value) : value_(std::make_unique<Value>(std::move(value))) {}
Json::Json() : Json(Value()) {}
Json::Json(bool value) : Json(Value(value)) {}
Json::Json(std::int64_t value) : Json(Value(value)) {}
Json::Json(std::uint64_t value) : Json(Value(value)) {}
Json::Json(double value) : Json(Value(value)) {}
Json::Json(std::string_view text) : Json(Value(text)) {}
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
    Value object = Value::object();
    for (const auto& [key, member] : members) object[std::string(key)] = *member.value_;
    return Json(std::move(object));
}

Json Json::array() { return Json(Value::array()); }

Json Json::parse(std::string_view text) {
    // The parser would take one for the end of the text, and ignore the rest.
    if (const std::size_t at = text.find('\0'); at != std::string_view::npos) {
        fail(ErrorCode::file, "not JSON in UTF-8: byte ", at + 1, " is zero");
    }
    if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
        fail(ErrorCode::file, "it is empty, but must be JSON");
    }
    try {
        return Json(Value::parse(text.begin(), text.end(), Checks{}, /*allow_exceptions=*/true,
                                 /*ignore_comments=*/true));
    } catch (const Value::parse_error& error) {
        reject_syntax(text, error);
    } catch (const Value::out_of_range& error) {
        fail(ErrorCode::file, "not JSON: ", reason_of(error));
    }
}

void Json::set(std::string_view key, Json value) {
    (*value_)[std::string(key)] = std::move(*value.value_);
}

void Json::append(Json value) { value_->push_back(std::move(*value.value_)); }

bool Json::is_null() const { return value_->is_null(); }
bool Json::is_empty_object() const { return value_->is_object() && value_->empty(); }
std::optional<double> Json::number() const { return number_in(*value_); }

std::optional<bool> Json::boolean() const {
    return value_->is_boolean() ? std::optional(value_->get<bool>()) : std::nullopt;
}

std::optional<std::uint64_t> Json::word() const {
    return value_->is_number_unsigned() ? std::optional(value_->get<std::uint64_t>())
                                        : std::nullopt;
}

std::string Json::text() const {
    if (value_->is_string()) return value_->get<std::string>();
    std::string text = one_line();
    if (text.size() > 2 && text.substr(text.size() - 2) == ".0") text.resize(text.size() - 2);
    return text;
}

std::string Json::one_line() const { return dump(*value_, -1); }
std::string Json::indented() const { return dump(*value_, 2); }

JsonFields::JsonFields(const Value& object) : object_(&object) {
    if (!object.is_object()) fail(ErrorCode::file, "expected an object, not ", describe(object));
}

const Value* JsonFields::find(std::string_view key) const {
    for (const auto& [name, value] : object_->get_ref<const Value::object_t&>()) {
        if (name.size() == key.size() && (name == key || lower_case(name) == key)) return &value;
    }
    return nullptr;
}

const Value* JsonFields::take(std::string_view key) {
    known_keys_.emplace_back(key);
    const Value* value = find(key);
    return value != nullptr && !value->is_null() ? value : nullptr;
}

bool JsonFields::is_null(std::string_view key) const {
    const Value* value = find(key);
    return value != nullptr && value->is_null();
}

bool JsonFields::is_text(std::string_view key) const {
    return contains(key) && find(key)->is_string();
}

std::optional<std::string_view> JsonFields::text(std::string_view key) {
    const Value* value = take(key);
    if (value == nullptr) return std::nullopt;
    if (!value->is_string()) reject(key, *value, "a string");
    return unpadded(value->get_ref<const std::string&>());
}

std::string_view JsonFields::required_text(std::string_view key) {
    const std::optional<std::string_view> value = text(key);
    if (!value) fail(ErrorCode::file, "key ", quote(key), " is missing");
    return *value;
}

std::optional<std::string> JsonFields::as_text(std::string_view key) {
    const Value* value = take(key);
    if (value == nullptr) return std::nullopt;
    return std::string(unpadded(Json(Value(*value)).text()));
}

std::optional<int> JsonFields::integer(std::string_view key, int lowest, int highest) {
    const Value* value = take(key);
    if (value == nullptr) return std::nullopt;
    const double number = number_in(*value).value_or(NAN);
    if (is_whole_within(number, lowest, highest)) return static_cast<int>(number);
    reject(key, *value, concat("a whole number from ", lowest, " to ", highest));
}

std::optional<bool> JsonFields::boolean(std::string_view key) {
    const Value* value = take(key);
    if (value == nullptr) return std::nullopt;
    if (!value->is_boolean()) reject(key, *value, "true or false");
    return value->get<bool>();
}

std::optional<JsonFields> JsonFields::object(std::string_view key) {
    const Value* value = take(key);
    if (value == nullptr) return std::nullopt;
    if (!value->is_object()) reject(key, *value, "an object");
    return JsonFields(*value);
}

std::vector<JsonFields> JsonFields::objects(std::string_view key) {
    const Value* value = take(key);
    if (value == nullptr) return {};
    if (!value->is_array()) reject(key, *value, "a list of objects");
    std::vector<JsonFields> found;
    for (const Value& item : *value) found.push_back(JsonFields(item));
    return found;
}

std::optional<std::vector<Json>> JsonFields::list(std::string_view key) {
    const Value* value = take(key);
    if (value == nullptr) return std::nullopt;
    if (!value->is_array()) reject(key, *value, "a list");
    std::vector<Json> items;
    for (const Value& item : *value) items.push_back(Json(Value(item)));
    return items;
}

std::vector<std::string> JsonFields::unknown_keys() const {
    std::vector<std::string> unknown;
    for (const auto& member : object_->get_ref<const Value::object_t&>()) {
        if (std::count(known_keys_.begin(), known_keys_.end(), lower_case(member.first)) == 0) {
            unknown.push_back(member.first);
        }
    }
    return unknown;
}

void JsonFields::reject_unknown_keys(std::vector<std::string> later) const {
    later.insert(later.begin(), known_keys_.begin(), known_keys_.end());
    for (const std::string& key : unknown_keys()) {
        if (std::count(later.begin(), later.end(), lower_case(key)) == 0) reject_key(key, later);
    }
}

void JsonFields::add_leaves(const std::string& key, const Value& value, std::string_view whole,
                            std::vector<Leaf>& found) {
    if (!whole.empty() && lower_case(key) == whole) {
        found.emplace_back().key = whole;
        found.back().values.push_back(Json(Value(value)));
        return;
    }
    if (value.is_object() && !value.empty()) {
        for (const auto& [name, member] : value.get_ref<const Value::object_t&>()) {
            add_leaves(concat(key, '.', name), member, whole, found);
        }
        return;
    }
    Leaf leaf{lower_case(key), {}, value.is_array()};
    for (std::size_t i = 0; i < (leaf.is_list ? value.size() : 1); ++i) {
        const Value& item = leaf.is_list ? value[i] : value;
        if (item.is_structured() && !item.empty())
            reject(key, value, "a value, or a list of values");
        leaf.values.push_back(item.is_string() ? Json(unpadded(item.get_ref<const std::string&>()))
                                               : Json(Value(item)));
    }
    found.push_back(std::move(leaf));
}

std::vector<JsonFields::Leaf> JsonFields::leaves(std::string_view whole) const {
    std::vector<Leaf> found;
    for (const std::string& key : unknown_keys()) add_leaves(key, object_->at(key), whole, found);
    return found;
}

void reject_key(std::string_view key, const std::vector<std::string>& known) {
    const auto last_part = [](std::string_view text) { return text.substr(text.rfind('.') + 1); };
    constexpr std::size_t longest = 100;
    const std::string given = lower_case(key.substr(0, longest));
    const std::string_view part = last_part(given);
    const std::string group = '.' + given.substr(0, given.size() - part.size());
    const auto distance = [&](const std::string& each) {
        // A key that contains the given name is near, and nearest if it is in the given group.
        const bool in_group = group.size() > 1 && ('.' + each).find(group) != std::string::npos;
        std::size_t apart = edit_distance(part, last_part(each));
        if (part.size() > 2 && each.find(part) != std::string::npos)
            apart = std::min<std::size_t>(apart, in_group ? 0 : 1);
        return std::tuple(apart, !in_group, edit_distance(given, each));
    };
    const auto nearest = std::min_element(
        known.begin(), known.end(), [&](auto& a, auto& b) { return distance(a) < distance(b); });
    if (nearest != known.end() &&
        2 * std::get<0>(distance(*nearest)) <= last_part(*nearest).size()) {
        fail(ErrorCode::file, "unknown key ", quote(key), ": did you mean ", *nearest, '?');
    }
    constexpr std::size_t most_listed = 16;
    std::vector<std::string> listed = known;
    if (known.size() > most_listed) {
        listed.resize(most_listed - 1);
        listed.push_back(concat("one of ", known.size() - listed.size(), " more in the manual"));
    }
    fail(ErrorCode::file, "unknown key ", quote(key), ": use ",
         alternatives(listed, [](const std::string& each) { return each; }));
}

std::optional<int> read_version(JsonFields& fields, int newest) {
    const std::optional<int> version =
        fields.integer("version", 1, std::numeric_limits<int>::max());
    if (version && *version > newest) {
        fail(ErrorCode::file, R"(key "version" is )", *version, ", but this release reads only ",
             newest > 1 ? "up to " : "", "version ", newest, ": use a newer tcgen05");
    }
    return version;
}

void read_preamble(JsonFields& fields, std::string_view format, int newest_version) {
    const std::string_view given = fields.text("format").value_or(format);
    if (lower_case(given) != format) {
        fail(ErrorCode::file, "the format is ", quote(given), ", not ", format);
    }
    read_version(fields, newest_version);
    fields.text("comment");
    fields.text("$schema");
}

std::string quote(std::string_view text) {
    constexpr std::size_t longest = 60;
    return dump(Value(text.substr(0, longest)), -1) + (text.size() > longest ? "..." : "");
}

}  // namespace tcgen05::io
