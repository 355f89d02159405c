#include "c_api/dpi.h"

#include <array>
#include <vector>

#include <tcgen05/explain.h>
#include <tcgen05/generate.h>
#include <tcgen05/mma.h>
#include <tcgen05/named_datapaths.h>

#include "c_api/boundary.h"
#include "c_api/dpi_model.h"
#include "core/arithmetic/datapath_field.h"
#include "core/arithmetic/rules.h"
#include "core/mma/check.h"
#include "verify/explain/nearby_rules.h"
#include "verify/mismatch_text.h"

namespace tcgen05::c_api {

// The simulator defines these. They are weak, so the library also loads where there is none.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak]] int svLow(OpenArray array, int dimension);
[[gnu::weak]] int svSize(OpenArray array, int dimension);
[[gnu::weak]] void* svGetArrElemPtr1(OpenArray array, int index);
[[gnu::weak]] void svGetLogicArrElem1VecVal(LogicWord* word, OpenArray array, int index);
}
// NOLINTEND(readability-identifier-naming)

struct DpiModel {
    bool configured = false;
    Request settings;  ///< Without views.
    std::array<Words, dpi_operands> operands;
    std::size_t m = 1;
    std::size_t n = 1;
    GeneratorConfig stimulus;  ///< Its operation, target and datapath are not used.
    std::uint64_t next_vector = 0;
    Judge judge{ComparisonPolicy{}};
    std::vector<LogicWord> observed;  ///< The design's words, until the next check.
    std::string text;  ///< The last string, which the simulator copies after the call.
    tcgen05_error error{};
};

namespace {

constexpr std::array<std::string_view, dpi_operands> operand_names{
    "a", "b", "c", "d", "scale_a", "scale_b", "metadata"};
constexpr const char* no_model = "the model is null: make one with tcgen05_dpi_new";

template <typename Body>
int with_model(DpiModel* model, const Body& body) {
    if (model == nullptr) return TCGEN05_ERROR_BUFFER;
    // The message of a failed configuration stays, so a constructor need not report it.
    if (!model->configured) return TCGEN05_ERROR_OPERATION;
    return guarded(&model->error, body);
}

std::string_view name_of(int operand) {
    return row_of(operand_names, operand, ErrorCode::value, "operand");
}

Words& words_of(DpiModel& model, int operand) {
    name_of(operand);
    return model.operands[static_cast<std::size_t>(operand)];
}

std::uint32_t known(LogicWord word, int operand, std::int64_t index) {
    if (word.unknown == 0) return word.value;
    fail(static_cast<ErrorCode>(TCGEN05_ERROR_X_OR_Z), name_of(operand), "[", index,
         "] has X or Z in the bits ", hex(word.unknown));
}

/// The lowest index and the length.
std::pair<int, int> range_of(OpenArray array, int operand) {
    if (svLow == nullptr || svSize == nullptr || svGetArrElemPtr1 == nullptr ||
        svGetLogicArrElem1VecVal == nullptr) {
        throw std::runtime_error(
            "this program does not export the svdpi functions for open arrays");
    }
    if (array == nullptr) fail(ErrorCode::buffer, name_of(operand), " is null");
    return {svLow(array, 1), svSize(array, 1)};
}

std::uint32_t& element(OpenArray array, int index) {
    return required(static_cast<std::uint32_t*>(svGetArrElemPtr1(array, index)),
                    "the simulator's pointer to an array element");
}

std::uint32_t two_state(OpenArray array, int index, int /*operand*/) {
    return element(array, index);
}

std::uint32_t four_state(OpenArray array, int index, int operand) {
    LogicWord word{};
    svGetLogicArrElem1VecVal(&word, array, index);
    return known(word, operand, index);
}

using ReadWord = std::uint32_t(OpenArray, int, int);

void load(DpiModel& model, int operand, OpenArray array, ReadWord read) {
    // A refused array leaves the operand empty, so that old words cannot pass for new ones.
    words_of(model, operand).clear();
    const auto [low, length] = range_of(array, operand);
    Words words;
    for (int at = 0; at < length; ++at) words.push_back(read(array, low + at, operand));
    words_of(model, operand) = std::move(words);
}

/// The loaded operands as M x N. K follows from the length of B.
Request loaded_request(DpiModel& model) {
    const std::size_t m = model.m;
    const std::size_t n = model.n;
    if (m == 0 || n == 0) fail(ErrorCode::shape, "m is ", m, " and n is ", n, ": neither may be 0");
    if (model.operands[dpi_b].empty()) fail(ErrorCode::shape, "b has no words");
    const auto matrix = [&model](int operand, std::size_t rows, std::size_t columns) -> View {
        const Words& words = words_of(model, operand);
        if (words.size() != rows * columns) {
            fail(ErrorCode::shape, name_of(operand), " has ", words.size(), " words, but must be ",
                 rows, " x ", columns);
        }
        return words.empty() ? View{} : view(words, rows, columns);
    };
    Request request = model.settings;
    const Operation& operation = request.operation;
    const std::size_t k = (model.operands[dpi_b].size() + n - 1) / n;
    request.b = matrix(dpi_b, k, n);
    request.a = matrix(dpi_a, m, stored_k(operation, k));
    if (!model.operands[dpi_c].empty()) request.c = matrix(dpi_c, m, n);
    request.scale_a = matrix(dpi_scale_a, m, scale_blocks(operation, k));
    request.scale_b = matrix(dpi_scale_b, n, scale_blocks(operation, k));
    request.metadata = matrix(dpi_metadata, m, metadata_words(operation, k));
    return request;
}

void compute(DpiModel& model, std::size_t m, std::size_t n) {
    model.m = m;
    model.n = n;
    model.operands[dpi_d].clear();
    Request request = loaded_request(model);
    if (m * n == 1) return model.operands[dpi_d].push_back(dot(request));
    if (m * n > max_dimension) fail(ErrorCode::limit, "d has more than ", max_dimension, " words");
    Words d(m * n);
    request.d = view(d, m, n);
    mma(request);
    model.operands[dpi_d] = std::move(d);
}

std::uint32_t dot_of(DpiModel& model, OpenArray a, OpenArray b, LogicWord c, ReadWord read) {
    model.operands[dpi_d].clear();
    model.operands[dpi_c] = {known(c, dpi_c, 0)};
    load(model, dpi_a, a, read);
    load(model, dpi_b, b, read);
    compute(model, 1, 1);
    return model.operands[dpi_d].front();
}

Generator generator_of(const Request& settings, GeneratorConfig config) {
    config.operation = settings.operation;
    config.target = settings.target;
    config.datapath = settings.datapath;
    return Generator(config);
}

/// As SystemVerilog's %h, with an x for each digit that has an unknown bit.
std::string logic_text(LogicWord word) {
    std::string text;
    for (int shift = 28; shift >= 0; shift -= 4) {
        constexpr std::string_view digits = "0123456789abcdef";
        text += (word.unknown >> shift & 15) != 0 ? 'x' : digits[word.value >> shift & 15];
    }
    return text;
}

/// Empty if no word is a mismatch.
std::string check_words(DpiModel& model, const Request& request,
                        const std::vector<LogicWord>& observed) {
    const Words& expected = model.operands[dpi_d];
    if (observed.size() != expected.size() || expected.size() != model.m * model.n) {
        fail(ErrorCode::shape, "got ", observed.size(), " words of D, but expected ",
             expected.size());
    }
    Words actual;
    Words unknown;
    for (const LogicWord& word : observed) {
        actual.push_back(word.value);
        unknown.push_back(word.unknown);
    }
    const auto matrix = [&](const Words& words) -> View { return view(words, model.m, model.n); };
    std::optional<Mismatch> first;
    model.judge.compare(
        request, matrix(expected), matrix(actual),
        [&](const Mismatch& word) { first = first.value_or(word); }, matrix(unknown));
    if (!first) return "";
    const LogicWord got = observed[first->row * model.n + first->column];
    return concat("D[", first->row, "][", first->column, "] is ", logic_text(got),
                  ", but expected ", logic_text({first->expected, 0}), '\n',
                  got.unknown != 0 ? "It has X or Z bits.\n" : explain_mismatch(request, *first));
}

Datapath datapath_in_use(const DpiModel& model) {
    const Request& settings = model.settings;
    return settings.datapath.value_or(datapath(settings.operation, settings.target));
}

void use_datapath(DpiModel& model, const Datapath& path) {
    require_legal(model.settings.operation, path);
    model.settings.datapath = path;
}

}  // namespace

Request request_in(DpiModel* model) {
    if (model == nullptr) fail(ErrorCode::buffer, no_model);
    if (!model->configured) fail(ErrorCode::operation, std::data(model->error.message));
    return loaded_request(*model);
}

int give_text(DpiModel* model, const char** text,
              const std::function<std::string(const Request&)>& describe) {
    if (text != nullptr) *text = "";  // The simulator reads it even after a failure.
    return with_model(model, [&] {
        model->text = describe(loaded_request(*model));
        required(text, "text") = model->text.c_str();
    });
}

DpiModel* tcgen05_dpi_new() {
    auto* model = new (std::nothrow) DpiModel;
    if (model != nullptr) report(&model->error, TCGEN05_OK, "call tcgen05_dpi_configure first");
    return model;
}

void tcgen05_dpi_delete(DpiModel* model) { delete model; }

const char* tcgen05_dpi_message(DpiModel* model) {
    return model != nullptr ? std::data(model->error.message) : no_model;
}

int tcgen05_dpi_configure(DpiModel* model, const char* operation, const char* arch,
                          const char* instruction) {
    if (model == nullptr) return TCGEN05_ERROR_BUFFER;
    return guarded(&model->error, [&] {
        *model = {};
        model->settings.operation = parse_operation(text_or_empty(operation));
        model->settings.target = parse_target(text_or_empty(arch), text_or_empty(instruction));
        // A datapath can only be set later, so each call that computes checks for one.
        require_legal(model->settings.operation, model->settings.target, true);
        model->configured = true;
    });
}

int tcgen05_dpi_set_instruction_k(DpiModel* model, unsigned instruction_k) {
    return with_model(model, [&] { model->settings.instruction_k = instruction_k; });
}

int tcgen05_dpi_set_c_shift(DpiModel* model, int c_shift) {
    return with_model(model, [&] { model->settings.c_shift = c_shift; });
}

int tcgen05_dpi_get_datapath(DpiModel* model, PackedDatapath* datapath) {
    return with_model(model, [&] {
        PackedDatapath& packed = required(datapath, "datapath");
        std::copy_n(datapath_words(datapath_in_use(*model)).begin(), packed.size(),
                    packed.rbegin());
    });
}

int tcgen05_dpi_set_datapath(DpiModel* model, const PackedDatapath* datapath) {
    return with_model(model, [&] {
        PackedDatapath words = required(datapath, "datapath");
        std::reverse(words.begin(), words.end());
        use_datapath(*model, with_words(datapath_in_use(*model), words.data(), words.size()));
    });
}

int tcgen05_dpi_set_named_datapath(DpiModel* model, const char* name) {
    return with_model(model, [&] {
        use_datapath(*model, named_datapath(text_or_empty(name), model->settings.operation));
    });
}

int tcgen05_dpi_get_datapath_field(DpiModel* model, const char* name, const char** value) {
    if (value != nullptr) *value = "";  // The simulator reads it even after a failure.
    return with_model(model, [&] {
        const DatapathField& field = datapath_field(text_or_empty(name));
        model->text = field.text(field.get(datapath_in_use(*model)));
        required(value, "value") = model->text.c_str();
    });
}

int tcgen05_dpi_set_datapath_field(DpiModel* model, const char* name, const char* value) {
    return with_model(model, [&] {
        Datapath path = datapath_in_use(*model);
        const DatapathField& field = datapath_field(text_or_empty(name));
        field.set(path, field.from_text(text_or_empty(value)));
        use_datapath(*model, path);
    });
}

int tcgen05_dpi_dot(DpiModel* model, OpenArray a, OpenArray b, unsigned c, unsigned* d) {
    return with_model(model, [&] {
        required(d, "d") = 0;
        *d = dot_of(*model, a, b, {c, 0}, two_state);
    });
}

int tcgen05_dpi_dot_4state(DpiModel* model, OpenArray a, OpenArray b, const LogicWord* c,
                           LogicWord* d) {
    if (d != nullptr) *d = {~0U, ~0U};
    return with_model(model, [&] {
        required(d, "d") = {dot_of(*model, a, b, required(c, "c"), four_state), 0};
    });
}

int tcgen05_dpi_load(DpiModel* model, int operand, OpenArray words) {
    return with_model(model, [&] { load(*model, operand, words, two_state); });
}

int tcgen05_dpi_load_4state(DpiModel* model, int operand, OpenArray words) {
    return with_model(model, [&] { load(*model, operand, words, four_state); });
}

int tcgen05_dpi_clear(DpiModel* model, int operand) {
    return with_model(model, [&] { words_of(*model, operand).clear(); });
}

int tcgen05_dpi_append(DpiModel* model, int operand, const LogicWord* word) {
    return with_model(model, [&] {
        Words& words = words_of(*model, operand);
        words.push_back(
            known(required(word, "word"), operand, static_cast<std::int64_t>(words.size())));
    });
}

int tcgen05_dpi_mma(DpiModel* model, unsigned m, unsigned n) {
    return with_model(model, [&] { compute(*model, m, n); });
}

int tcgen05_dpi_read(DpiModel* model, int operand, OpenArray words) {
    return with_model(model, [&] {
        const Words& held = words_of(*model, operand);
        auto [index, length] = range_of(words, operand);
        if (static_cast<std::size_t>(length) != held.size()) {
            fail(ErrorCode::buffer, name_of(operand), " has ", held.size(),
                 " words, but the array has ", length);
        }
        for (const std::uint32_t word : held) element(words, index++) = word;
    });
}

unsigned tcgen05_dpi_count(DpiModel* model, int operand) {
    std::size_t count = 0;
    with_model(model, [&] { count = words_of(*model, operand).size(); });
    return static_cast<unsigned>(count);
}

int tcgen05_dpi_word(DpiModel* model, int operand, unsigned index, unsigned* word) {
    return with_model(model, [&] {
        const Words& held = words_of(*model, operand);
        if (index >= held.size()) {
            fail(ErrorCode::shape, name_of(operand), " has ", held.size(), " words, so no word ",
                 index);
        }
        required(word, "word") = held[index];
    });
}

int tcgen05_dpi_explain(DpiModel* model, unsigned row, unsigned column, const char** text) {
    return give_text(model, text, [&](const Request& request) {
        return format_explanation(explain(request, row, column));
    });
}

int tcgen05_dpi_rules_giving(DpiModel* model, const LogicWord* got, unsigned row, unsigned column,
                             const char** text) {
    return give_text(model, text, [&](const Request& request) {
        const Explanation explanation = explain(request, row, column);
        const std::uint32_t word =
            known(required(got, "got"), dpi_d, static_cast<std::int64_t>(row * model->n + column));
        return format_rules(explanation, word, rules_giving(word, request, row, column));
    });
}

int tcgen05_dpi_set_policy(DpiModel* model, int any_nan, int either_zero, unsigned ulps,
                           const char* waive) {
    return with_model(model, [&] {
        model->judge.set_policy(
            {any_nan != 0, either_zero != 0, ulps, parse_causes(text_or_empty(waive))});
    });
}

int tcgen05_dpi_observe(DpiModel* model, const LogicWord* word) {
    return with_model(model, [&] { model->observed.push_back(required(word, "word")); });
}

int tcgen05_dpi_check(DpiModel* model, const char** report) {
    std::vector<LogicWord> observed;
    if (model != nullptr) observed.swap(model->observed);  // Also if the check fails.
    return give_text(model, report, [&](const Request& request) {
        require_legal_word(request, 0, 0);
        return check_words(*model, request, observed);
    });
}

int tcgen05_dpi_counts(DpiModel* model, std::uint64_t* words, std::uint64_t* mismatches,
                       std::uint64_t* let_through) {
    return with_model(model, [&] {
        required(words, "words") = model->judge.words();
        required(mismatches, "mismatches") = model->judge.mismatches();
        required(let_through, "let_through") = model->judge.let_through().total();
    });
}

const char* tcgen05_dpi_summary(DpiModel* model) {
    const int status = with_model(
        model, [&] { model->text = model->judge.verdict() + causes_and_advice(model->judge); });
    return status == TCGEN05_OK ? model->text.c_str() : tcgen05_dpi_message(model);
}

int tcgen05_dpi_start_generator(DpiModel* model, std::uint64_t seed, unsigned m, unsigned n,
                                unsigned k, int stimulus) {
    return with_model(model, [&] {
        const GeneratorConfig config{{}, {}, {}, seed, m, n, k, static_cast<Stimulus>(stimulus)};
        model->stimulus = generator_of(model->settings, config).config();
        model->next_vector = 0;
    });
}

int tcgen05_dpi_next_vector(DpiModel* model, unsigned* m, unsigned* n) {
    return with_model(model, [&] {
        const Request& settings = model->settings;
        const TestVector vector = generator_of(settings, model->stimulus).at(model->next_vector);
        model->m = required(m, "m") = static_cast<unsigned>(vector.d.rows());
        model->n = required(n, "n") = static_cast<unsigned>(vector.d.columns());
        model->operands = operand_words(vector);
        if (settings.instruction_k != vector.instruction_k || settings.c_shift != vector.c_shift) {
            compute(*model, *m, *n);
        }
        ++model->next_vector;
    });
}

}  // namespace tcgen05::c_api
