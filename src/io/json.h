// JSON values. Only json.cpp includes all of nlohmann-json, which is slow to compile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "core/support/parsing.h"

namespace tcgen05::io {

/// A user's text for a message: in double quotes, escaped as in JSON, and cut short if long.
std::string quote(std::string_view text);

/// A JSON value. Objects keep their keys in order.
class Json {
public:
    Json();  ///< null
    Json(bool value);
    Json(std::int64_t value);
    Json(std::uint64_t value);
    Json(double value);
    Json(std::string_view text);
    Json(const std::string& text) : Json(std::string_view(text)) {}
    Json(const char* text) : Json(std::string_view(text)) {}
    template <typename Integer, typename = std::enable_if_t<std::is_integral_v<Integer>>>
    Json(Integer value)
        : Json(std::conditional_t<std::is_signed_v<Integer>, std::int64_t, std::uint64_t>{value}) {}
    template <typename Value>
    Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json()) {}
    Json(Json&& other) noexcept;
    Json& operator=(Json&& other) noexcept;
    ~Json();

    static Json object(std::initializer_list<std::pair<std::string_view, Json>> members = {});
    static Json array();
    /// Skips comments. Throws for bad syntax, a key that an object has twice in any case, and past
    /// the limits.
    static Json parse(std::string_view text);

    void set(std::string_view key, Json value);
    void append(Json value);

    bool is_null() const;
    bool is_empty_object() const;
    std::optional<bool> boolean() const;
    /// Also of a string that spells a number, as converted tables and `--set` give them.
    std::optional<double> number() const;
    /// Of an integer that is not negative, with all of its 64 bits.
    std::optional<std::uint64_t> word() const;
    /// As a user would type it: a string without its quotes, and 16.0 as 16.
    std::string text() const;

    /// Bytes that are not UTF-8 come out as U+FFFD.
    std::string one_line() const;
    std::string indented() const;

private:
    friend class JsonFields;
    explicit Json(nlohmann::ordered_json&& value);

    std::unique_ptr<nlohmann::ordered_json> value_;
};

/// Reads an object's members by lower-case key, whatever their case in the file. One that is absent
/// or null gives nothing; one of the wrong type throws, naming its key. The `Json` must outlive it.
class JsonFields {
public:
    explicit JsonFields(const Json& json) : JsonFields(*json.value_) {}
    explicit JsonFields(const Json&& json) = delete;

    /// Without the spaces around it, which a simulator's `%s` adds.
    std::optional<std::string_view> text(std::string_view key);
    std::string_view required_text(std::string_view key);
    /// Of a value of any type, as `Json::text` gives it.
    std::optional<std::string> as_text(std::string_view key);
    /// Also takes 16.0 and "16", as data frames and converted tables have them.
    std::optional<int> integer(std::string_view key, int lowest, int highest);
    std::optional<bool> boolean(std::string_view key);
    std::optional<JsonFields> object(std::string_view key);
    /// A text as `parse` reads it. An error names the key.
    template <typename Parse>
    auto parsed(std::string_view key, Parse parse) -> std::optional<decltype(parse(""))> {
        const std::optional<std::string_view> given = text(key);
        if (!given) return std::nullopt;
        return within(key, [&] { return parse(*given); });
    }
    std::vector<JsonFields> objects(std::string_view key);  ///< Those of an array.
    std::optional<std::vector<Json>> list(std::string_view key);
    bool contains(std::string_view key) const { return find(key) != nullptr; }
    bool is_null(std::string_view key) const;
    bool is_text(std::string_view key) const;

    /// A value that holds no others, or each value of an array of such.
    struct Leaf {
        std::string key;  ///< In lower case, with a dot after each enclosing object's key.
        std::vector<Json> values;
        bool is_list = false;
    };
    /// All that is in and below the object, but for the keys that have been asked for. The
    /// value whose key is `whole` is not taken apart.
    std::vector<Leaf> leaves(std::string_view whole = {}) const;

    /// The keys that nothing above has asked for.
    std::vector<std::string> unknown_keys() const;
    /// Throws for one of those, unless it is among the keys that are to be read `later`.
    void reject_unknown_keys(std::vector<std::string> later = {}) const;

private:
    explicit JsonFields(const nlohmann::ordered_json& object);
    static void add_leaves(const std::string& key, const nlohmann::ordered_json& value,
                           std::string_view whole, std::vector<Leaf>& found);
    const nlohmann::ordered_json* find(std::string_view key) const;
    const nlohmann::ordered_json* take(std::string_view key);

    const nlohmann::ordered_json* object_;
    std::vector<std::string> known_keys_;
};

/// Throws for a key that is not one of `known`, and suggests the nearest if one is near.
[[noreturn]] void reject_key(std::string_view key, const std::vector<std::string>& known);

/// Takes the key `version`, and refuses one that only a later release can read.
std::optional<int> read_version(JsonFields& fields, int newest);
/// Takes the keys with which a file may say what it is: `format`, `version`, `comment`, `$schema`.
void read_preamble(JsonFields& fields, std::string_view format, int newest_version);

}  // namespace tcgen05::io
