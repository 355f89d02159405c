#include "io/pto_tiles.h"

#include <cmath>

#include "gemm/grid.h"
#include "support/parsing.h"

namespace tcgen05::io {
namespace {

using pto::Layout;
using pto::Type;

bool is_signed_integer(Type type) { return type >= Type::s64 && type <= Type::s4x2; }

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

void read_members(JsonFields& fields, bool is_d, TileEntry& entry) {
    const auto size = [&](std::string_view key, int least) -> std::optional<std::size_t> {
        constexpr int most = 1 << 20;  // Far beyond what is legal, so that PTO's rules refuse.
        return fields.integer(key, least, most);
    };
    entry.file = fields.text("file");
    entry.type = fields.parsed("type", pto::parse_type);
    entry.layout = fields.parsed("layout", pto::parse_layout);
    entry.location = fields.parsed("location", pto::parse_location);
    entry.capacity = size("capacity", 1);
    entry.storage_rows = size("storage_rows", 0);
    entry.storage_columns = size("storage_columns", 0);
    if (is_d) {
        entry.rows = size("rows", 0);
        entry.columns = size("columns", 0);
    } else {
        entry.defined = fields.boolean("defined").value_or(true);
    }
    fields.reject_unknown_keys();
}

}  // namespace

std::optional<TileEntry> TileEntry::read(JsonFields& job, std::string_view key) {
    TileEntry entry;
    if (job.is_text(key)) {
        entry.file = job.text(key);
        return entry;
    }
    std::optional<JsonFields> fields = job.object(key);
    if (!fields) return std::nullopt;
    within(key, [&] { read_members(*fields, key == "d", entry); });
    return entry;
}

pto::Descriptor TileEntry::applied_to(const pto::Descriptor& usual) const {
    pto::Descriptor result = pto::make_descriptor(
        type.value_or(usual.type), layout.value_or(usual.layout), rows.value_or(usual.rows),
        columns.value_or(usual.columns), capacity.value_or(usual.capacity));
    result.location = location.value_or(result.location);
    result.storage_rows = storage_rows.value_or(result.storage_rows);
    result.storage_columns = storage_columns.value_or(result.storage_columns);
    return result;
}

const pto::Tile* read_tile(JsonFields& job, const TileRole& role, const PtoJob::Load& load,
                           pto::Tile& tile) {
    const std::optional<TileEntry> entry = TileEntry::read(job, role.key);
    if (!entry) return nullptr;
    if (!entry->file) fail(ErrorCode::file, role.key, R"(: key "file" is missing)");
    const std::optional<Type> type = entry->type ? entry->type : role.type;
    if (!type) fail(ErrorCode::file, role.key, R"(: key "type" is missing)");

    const Array array = within(role.key, [&] { return load(*entry->file); });
    Grid grid(array, role.key);
    if (role.vector_is_column && array.shape.size() == 1) grid = grid.transposed();
    pto::Descriptor usual;
    usual.type = *type;
    usual.layout = role.layout.value_or(grid.rows() <= 16 ? Layout::cube_m16 : Layout::cube_m32);
    usual.rows = grid.rows();
    usual.columns = grid.columns();
    tile = pto::Tile(entry->applied_to(usual));
    // An illegal descriptor may have no room for the elements, and no operation will read them.
    if (pto::check(tile.descriptor).legal()) fill_tile(tile, grid);
    tile.defined = entry->defined;
    return &tile;
}

Type usual_accumulator(Type a) {
    if (pto::is_float(a)) return Type::fp32;
    return is_signed_integer(a) ? Type::s32 : Type::u32;
}

}  // namespace tcgen05::io
