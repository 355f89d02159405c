#include "io/pto_job.h"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>

#include "gemm/grid.h"
#include "support/text.h"

namespace tcgen05::io {
namespace {

using pto::Layout;
using pto::Type;

constexpr std::string_view pto_job_format = "tcgen05-pto-job";
constexpr int pto_job_version = 1;
/// Far beyond what is legal, so that PTO's rules do the refusing.
constexpr int most_in_descriptor = 1 << 20;

/// What `read` returns. Its error gets the key in front.
template <typename Read>
auto under_key(std::string_view key, Read read) {
    try {
        return read();
    } catch (const Error& error) {
        fail(error.code(), key, ": ", error.what());
    }
}

template <typename Parse>
auto named_by(JsonFields& fields, std::string_view key, Parse parse)
    -> std::optional<decltype(parse(""))> {
    const std::optional<std::string_view> text = fields.text(key);
    if (!text) return std::nullopt;
    return under_key(key, [&] { return parse(*text); });
}

/// What a job says of a tile. The rest follows from the tile's role.
struct TileEntry {
    TileEntry() = default;
    explicit TileEntry(JsonFields& fields)
        : file(fields.text("file")),
          type(named_by(fields, "type", pto::parse_type)),
          layout(named_by(fields, "layout", pto::parse_layout)),
          location(named_by(fields, "location", pto::parse_location)),
          capacity(fields.integer("capacity", 1, most_in_descriptor)),
          storage_rows(fields.integer("storage_rows", 0, most_in_descriptor)),
          storage_columns(fields.integer("storage_columns", 0, most_in_descriptor)) {}

    pto::Descriptor applied_to(const pto::Descriptor& usual) const {
        const auto size = [](std::optional<int> given, std::size_t otherwise) {
            return given ? static_cast<std::size_t>(*given) : otherwise;
        };
        pto::Descriptor result =
            pto::make_descriptor(type.value_or(usual.type), layout.value_or(usual.layout),
                                 usual.rows, usual.columns, size(capacity, usual.capacity));
        result.location = location.value_or(result.location);
        result.storage_rows = size(storage_rows, result.storage_rows);
        result.storage_columns = size(storage_columns, result.storage_columns);
        return result;
    }

    std::optional<std::string_view> file;
    std::optional<Type> type;
    std::optional<Layout> layout;
    std::optional<pto::Location> location;
    std::optional<int> capacity;
    std::optional<int> storage_rows;
    std::optional<int> storage_columns;
};

bool is_signed_integer(Type type) { return type >= Type::s64 && type <= Type::s4x2; }

/// Unlike `pto::accumulator_type` it answers for an illegal pair too, which is judged later.
Type usual_accumulator(Type a) {
    if (pto::is_float(a)) return Type::fp32;
    return is_signed_integer(a) ? Type::s32 : Type::u32;
}

Type usual_scale(Type element) { return element == Type::hif4x2 ? Type::u32 : Type::e8m0; }

std::uint64_t word_of_value(Type type, double value) {
    const std::uint64_t word = pto::encode(type, value);
    const double kept = pto::decode(type, word);
    if (kept != value && !(std::isnan(kept) && std::isnan(value))) {
        fail(ErrorCode::value, std::isfinite(value) ? Json(value).one_line() : concat(value),
             " is not a value of ", name(type), ". Round the values first, or give raw words");
    }
    return word;
}

std::uint64_t word_of_integer(Type type, const Grid& grid, std::uint64_t item) {
    const int item_bits = grid.items.container_bits;
    const int bits = pto::bits(type);
    if (item_bits == bits) return item;
    const std::uint64_t sign_bit = std::uint64_t{1} << (item_bits - 1);
    const bool negative = grid.dtype >= Dtype::s8 && (item & sign_bit) != 0;
    const std::uint64_t magnitude = negative ? 2 * sign_bit - item : item;
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - bits);
    const std::uint64_t most_negative = is_signed_integer(type) ? mask / 2 + 1 : 0;
    if (magnitude > (negative ? most_negative : mask)) {
        fail(ErrorCode::value, negative ? "-" : "", magnitude, " does not fit a word of ",
             name(type), pto::is_float(type) ? grid.values_advice() : "");
    }
    return (negative ? 0 - magnitude : magnitude) & mask;
}

void fill_tile(pto::Tile& tile, const Grid& grid) {
    const Type type = tile.descriptor.type;
    require_numbers(grid, name(type), pto::bits(type), !pto::is_float(type),
                    is_signed_integer(type));
    if (!grid.holds_floats() && pto::is_float(type) &&
        grid.items.container_bits < pto::bits(type)) {
        fail(ErrorCode::value, grid.name, " has ", grid.items.container_bits,
             "-bit items, too narrow for words of ", name(type), grid.values_advice());
    }
    const DefaultFloatMode mode;
    const Values values(grid);
    for (std::size_t i = 0; i < grid.rows(); ++i) {
        for (std::size_t j = 0; j < grid.columns(); ++j) {
            try {
                tile.set(i, j,
                         grid.holds_floats() ? word_of_value(type, values(i, j))
                                             : word_of_integer(type, grid, grid.get(i, j)));
            } catch (const Error& error) {
                fail_at(grid, i, j, error);
            }
        }
    }
}

struct TileRole {
    std::string_view key;
    std::optional<Type> type;      ///< Without one, the job must name it.
    std::optional<Layout> layout;  ///< Without one, the CUBE layout that fits the rows.
    bool vector_is_column = false;
};

/// Returns the tile, or null if the job has none in this role.
const pto::Tile* read_tile(JsonFields& job, const TileRole& role, const PtoJob::Load& load,
                           pto::Tile& tile) {
    TileEntry entry;
    bool defined = true;
    if (job.is_text(role.key)) {
        entry.file = job.text(role.key);
    } else if (std::optional<JsonFields> fields = job.object(role.key)) {
        under_key(role.key, [&] {
            entry = TileEntry(*fields);
            defined = fields->boolean("defined").value_or(true);
            fields->reject_unknown_keys();
        });
    } else {
        return nullptr;
    }
    if (!entry.file) fail(ErrorCode::file, role.key, R"(: key "file" is missing)");
    const std::optional<Type> type = entry.type ? entry.type : role.type;
    if (!type) fail(ErrorCode::file, role.key, R"(: key "type" is missing)");

    const Array array = under_key(role.key, [&] { return load(*entry.file); });
    Grid grid(array, role.key);
    if (role.vector_is_column && array.shape.size() == 1) grid = grid.transposed();
    pto::Descriptor usual;
    usual.type = *type;
    usual.layout = role.layout.value_or(grid.rows() <= 16 ? Layout::cube_m16 : Layout::cube_m32);
    usual.rows = grid.rows();
    usual.columns = grid.columns();
    tile = pto::Tile(entry.applied_to(usual));
    // An illegal descriptor may have no room for the elements, and no operation will read them.
    if (pto::check(tile.descriptor).legal()) fill_tile(tile, grid);
    tile.defined = defined;
    return &tile;
}

template <typename Number, typename... Base>
Number number_from(std::string_view text, std::string_view what, Base... base) {
    Number value{};
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value, base...);
    if (error != std::errc() || stop != end) fail(ErrorCode::value, quote(text), " is not ", what);
    return value;
}

double real_from(std::string_view text) { return number_from<double>(text, "a number"); }

int whole_from(std::string_view text) {
    const double value = real_from(text);
    if (value != std::trunc(value) || std::abs(value) > std::numeric_limits<int>::max()) {
        fail(ErrorCode::value, quote(text), " is not a whole number of 32 bits");
    }
    return static_cast<int>(value);
}

std::uint64_t word_from(std::string_view text) {
    const bool is_hex = lower_case(text.substr(0, 2)) == "0x";
    return number_from<std::uint64_t>(text.substr(is_hex ? 2 : 0), "a 64-bit word",
                                      is_hex ? 16 : 10);
}

/// The keys of "post" that take one number, or a list with one for each column.
class PostNumbers {
public:
    explicit PostNumbers(const JsonFields& fields) {
        const std::vector<std::string> keys{"scale", "offset", "shift", "alpha", "parameters"};
        for (JsonFields::Leaf& leaf : fields.leaves()) {
            if (std::find(keys.begin(), keys.end(), leaf.key) == keys.end()) {
                std::vector<std::string> known = keys;
                known.insert(known.end(), {"mode", "rounding", "saturate", "relu"});
                reject_key(leaf.key, known);
            }
            if (!fields.is_null(leaf.key)) texts_[leaf.key] = std::move(leaf.values);
        }
    }

    template <typename Parse>
    auto all(const std::string& key, Parse parse) {
        std::vector<decltype(parse(""))> result;
        for (const std::string& text : texts_[key]) {
            result.push_back(under_key(key, [&] { return parse(text); }));
        }
        return result;
    }

private:
    std::map<std::string, std::vector<std::string>> texts_;
};

/// Read in two steps, because a number that its field cannot hold is illegal, not unusable.
class PostEntry {
public:
    explicit PostEntry(JsonFields& fields) {
        post_.mode = fields.integer("mode", 0, 63).value_or(0);
        post_.rounding = named_by(fields, "rounding", pto::parse_rounding).value_or(post_.rounding);
        post_.saturate = fields.boolean("saturate").value_or(false);
        post_.relu = named_by(fields, "relu", pto::parse_relu).value_or(post_.relu);
        PostNumbers numbers(fields);
        post_.parameters = numbers.all("parameters", word_from);
        scales_ = numbers.all("scale", real_from);
        offsets_ = numbers.all("offset", whole_from);
        shifts_ = numbers.all("shift", whole_from);
        alphas_ = numbers.all("alpha", real_from);
        const std::array<bool, 3> given{scaled() != 0, !shifts_.empty(), !post_.parameters.empty()};
        if (std::count(given.begin(), given.end(), true) > 1) {
            fail(ErrorCode::value, "give only one of scale and offset, shift, or parameters");
        }
        if (scales_.size() > 1 && offsets_.size() > 1 && scales_.size() != offsets_.size()) {
            fail(ErrorCode::shape, "there are ", scales_.size(), " scales, but ", offsets_.size(),
                 " offsets");
        }
    }

    pto::PostProcessing encoded() const {
        const auto at = [](const auto& list, std::size_t column, auto absent) {
            return list.empty() ? absent : list[list.size() == 1 ? 0 : column];
        };
        pto::PostProcessing post = post_;
        for (std::size_t i = 0; i < scaled(); ++i) {
            post.parameters.push_back(
                pto::scale_parameter(post.mode, at(scales_, i, 1.0), at(offsets_, i, 0)));
        }
        for (const int shift : shifts_) post.parameters.push_back(pto::shift_parameter(shift));
        for (const double alpha : alphas_) post.alphas.push_back(pto::alpha_parameter(alpha));
        return post;
    }

private:
    std::size_t scaled() const { return std::max(scales_.size(), offsets_.size()); }

    pto::PostProcessing post_;
    std::vector<double> scales_;
    std::vector<int> offsets_;
    std::vector<int> shifts_;
    std::vector<double> alphas_;
};

}  // namespace

PtoJob::PtoJob(const Json& json, const Load& load) {
    JsonFields fields(json);
    const std::string_view format = fields.text("format").value_or(pto_job_format);
    if (lower_case(format) != pto_job_format) {
        fail(ErrorCode::file, "the format is ", quote(format), ", not ", pto_job_format);
    }
    fields.integer("version", 1, pto_job_version);
    // A misspelt key is the likely cause of whatever else is wrong, so it is reported first.
    const std::vector<std::string> keys{
        "format", "version", "comment", "$schema", "operation", "a",      "b",      "c",
        "d",      "bias",    "a_scale", "b_scale", "c_scale",   "a_type", "b_type", "post"};
    for (const std::string& key : fields.unknown_keys()) {
        if (std::find(keys.begin(), keys.end(), lower_case(key)) == keys.end())
            reject_key(key, keys);
    }

    instruction_.opcode = pto::parse_opcode(fields.required_text("operation"));
    instruction_.a_type = named_by(fields, "a_type", pto::parse_type);
    instruction_.b_type = named_by(fields, "b_type", pto::parse_type);
    read_sources(fields, load);
    judge(fields);
}

void PtoJob::read_sources(JsonFields& fields, const Load& load) {
    pto::Instruction& to = instruction_;
    to.a = read_tile(fields, {"a", to.a_type, std::nullopt}, load, a_);
    const std::optional<Type> b_type_or_a = to.b_type ? to.b_type : to.a_type;  // As in PTO.
    to.b = read_tile(fields, {"b", b_type_or_a, Layout::cube_n8, true}, load, b_);
    if (to.a == nullptr) fail(ErrorCode::file, R"(key "a" is missing)");
    if (to.b == nullptr) fail(ErrorCode::file, R"(key "b" is missing)");

    const Type a_type = a_.descriptor.type;
    const Type sum = usual_accumulator(a_type);
    constexpr Layout m32 = Layout::cube_m32;
    to.c = read_tile(fields, {"c", sum, a_.descriptor.layout}, load, c_);
    to.bias = read_tile(fields, {"bias", sum, Layout::row_major}, load, bias_);
    to.a_scale = read_tile(fields, {"a_scale", usual_scale(a_type), m32}, load, a_scale_);
    to.b_scale =
        read_tile(fields, {"b_scale", usual_scale(b_.descriptor.type), m32}, load, b_scale_);
    to.c_scale = read_tile(fields, {"c_scale", Type::u8, m32, true}, load, c_scale_);
}

void PtoJob::judge(JsonFields& fields) {
    std::optional<PostEntry> post;
    if (std::optional<JsonFields> post_fields = fields.object("post")) {
        post = under_key("post", [&] { return PostEntry(*post_fields); });
    }
    TileEntry entry;
    std::optional<int> rows;
    std::optional<int> columns;
    if (fields.is_text("d")) {
        entry.file = fields.text("d");
    } else if (std::optional<JsonFields> d_fields = fields.object("d")) {
        under_key("d", [&] {
            entry = TileEntry(*d_fields);
            rows = d_fields->integer("rows", 0, most_in_descriptor);
            columns = d_fields->integer("columns", 0, most_in_descriptor);
            d_fields->reject_unknown_keys();
        });
    }
    d_file_ = entry.file;
    try {
        if (post) instruction_.post = post->encoded();
        d_ = pto::make_destination(instruction_);
    } catch (const Error& error) {
        verdict_ = {error.code(), error.what(), {}};
        return;
    }
    pto::Descriptor usual = d_.descriptor;
    if (rows) usual.rows = static_cast<std::size_t>(*rows);
    if (columns) usual.columns = static_cast<std::size_t>(*columns);
    usual.capacity = 0;  // Another type, layout or shape may need more room than the usual D has.
    usual.capacity = std::max(entry.applied_to(usual).capacity, d_.descriptor.capacity);
    d_ = pto::Tile(entry.applied_to(usual));
    verdict_ = pto::check(instruction_, d_);
}

lowering::Plan PtoJob::plan() const {
    if (execution_) return execution_->plan;
    return pto::plan(instruction_.opcode, a_.descriptor.type, b_.descriptor.type);
}

void PtoJob::execute(Executor& executor) {
    if (!legal()) throw Error(verdict_.code, verdict_.reason);
    execution_ = pto::execute(instruction_, d_, executor);
}

Json PtoJob::report() const {
    Json json = Json::object({{"operation", name(instruction_.opcode)},
                              {"m", a_.descriptor.rows},
                              {"n", b_.descriptor.columns},
                              {"k", a_.descriptor.columns},
                              {"legal", legal()}});
    Json warnings = Json::array();
    for (const std::string& warning : verdict_.warnings) warnings.append(warning);
    json.set("warnings", std::move(warnings));
    for (const char* key : {"fault", "rule", "reason", "d_type", "route", "core_operation",
                            "condition", "requests", "cycles"}) {
        json.set(key, Json());
    }
    if (!legal()) {
        const std::string& reason = verdict_.reason;  // "FAULT (rule): what is wrong".
        const std::size_t open = reason.find(" (");
        json.set("fault", reason.substr(0, open));
        json.set("rule", reason.substr(open + 2, reason.find("): ") - open - 2));
        json.set("reason", reason);
        return json;
    }
    const lowering::Plan route = plan();
    json.set("d_type", name(d_.descriptor.type));
    json.set("route", name(route.route));
    json.set("core_operation", name(route.operation));
    if (!route.condition.empty()) json.set("condition", route.condition);
    if (execution_) {
        json.set("requests", execution_->requests);
        json.set("cycles", execution_->cycles);
    }
    return json;
}

}  // namespace tcgen05::io
