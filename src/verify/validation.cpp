#include "verify/validation.h"

#include <algorithm>

#include "core/support/text.h"
#include "machine/own_datapath.h"

namespace tcgen05::io {
namespace {

/// As in "NVIDIA B200" and "GB200". Files for other devices may have the target sm_100 too.
bool names_a_b200(const std::string& device) {
    return lower_case(device).find("b200") != std::string::npos;
}

/// For an operation that the B200's tcgen05 has.
Evidence evidence_of(const VectorHeader& header, const Operation& operation) {
    // This model's words, a user's design and a what-if all show nothing about a B200.
    if (header.origin == Origin::model || header.is_design() || header.datapath) {
        return Evidence::none;
    }
    const bool is_exact = operation.d_type == Format::s32;
    if (!is_exact && datapath(operation, header.target) != datapath(operation)) {
        return Evidence::none;
    }
    if (header.origin == Origin::peer_model) return Evidence::other_model;
    if (names_a_b200(header.device)) {
        return header.target == Target{} ? Evidence::b200 : Evidence::other_device;
    }
    // Without an architecture, nothing says that the device has the B200's datapath.
    return header.states_arch ? Evidence::other_device : Evidence::none;
}

}  // namespace

bool replace_datapath(VectorRecord& record, const ModelConfig& machine, const Warn& warn) {
    const std::optional<Datapath> of_file = record.datapath;
    record.datapath = datapath_of(machine, record.operation, record.target);
    if (of_file && record.datapath) return *of_file != *record.datapath;
    if (!is_own_datapath(of_file, record.operation, record.target)) {
        return is_own_datapath(record.datapath, record.operation, record.target);
    }
    warn(
        "the configuration has no datapath, so the target's datapath is used instead of the one in "
        "the vector file");
    return true;
}

Evidence PathCoverage::best() const {
    std::size_t index = 0;
    while (index < words.size() && words[index] == 0) ++index;
    return static_cast<Evidence>(index);
}

Validation::Validation(const ComparisonPolicy& policy) : judge(policy, Judge::CausesOf::all_words) {
    for (const Operation& operation : operations()) paths.push_back({operation});
}

void Validation::add_file(const std::filesystem::path& file, VectorReader& reader,
                          const std::optional<ModelConfig>& machine, Executor& executor,
                          const Warn& warn, const std::function<void()>& after_record) {
    VectorHeader header = reader.header();
    if (machine && machine->datapath) header.datapath = machine->datapath;
    while (std::optional<VectorRecord> record = reader.next()) {
        if (machine) replace_datapath(*record, *machine, warn);
        const std::uint64_t earlier = total.mismatches;
        add(file, header, *record, replay(*record, executor));
        // A device's words differ from a datapath of the user's own for a reason that is known.
        const bool is_open = header.is_design() || (header.origin != Origin::model && !machine);
        if (!to_diagnose && is_open && total.mismatches > earlier && judge.may_be_the_datapath()) {
            to_diagnose = file;
        }
        after_record();
    }
}

void Validation::add(const std::filesystem::path& file, const VectorHeader& header,
                     const VectorRecord& record, const std::vector<Mismatch>& differences) {
    Matrix of_model = record.d;
    for (const Mismatch& word : differences) of_model.set(word.row, word.column, word.actual);
    // A design is held to the model, and the model to any other source.
    const bool is_design = header.is_design();
    std::uint64_t mismatches = 0;
    judge.compare(record.request(), is_design ? of_model : record.d,
                  is_design ? record.d : of_model, [&](const Mismatch& word) {
                      ++mismatches;
                      if (first_mismatches.size() == kept_mismatches) return;
                      first_mismatches.push_back({file, record.line, record.name, record.operation,
                                                  word, record.d.get(word.row, word.column)});
                  });

    const std::size_t words = record.d.rows() * record.d.columns();
    const Source source{header.origin, header.device, header.target, header.datapath.has_value(),
                        header.foreign};
    for (Tally* tally : {&total, &sources[source]}) {
        ++tally->records;
        tally->words += words;
        tally->mismatches += mismatches;
    }

    const auto path = std::find_if(paths.begin(), paths.end(), [&](const PathCoverage& each) {
        return each.operation == record.operation;
    });
    if (path == paths.end()) return;
    const Evidence evidence = evidence_of(header, record.operation);
    if (evidence == Evidence::none) return;
    path->words.at(static_cast<std::size_t>(evidence)) += words;
    path->mismatches += mismatches;
}

std::uint64_t Validation::b200_words() const {
    std::uint64_t words = 0;
    for (const PathCoverage& path : paths) words += path.words_with(Evidence::b200);
    return words;
}

std::uint64_t Validation::self_check_words() const {
    std::uint64_t words = 0;
    for (const auto& [source, tally] : sources) {
        if (source.origin == Origin::model) words += tally.words;
    }
    return words;
}

std::size_t Validation::paths_with(Evidence evidence) const {
    return static_cast<std::size_t>(std::count_if(
        paths.begin(), paths.end(), [&](const auto& path) { return path.best() == evidence; }));
}

}  // namespace tcgen05::io
