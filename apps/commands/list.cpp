// tcgen05 list: a target's operations, or the targets and the named datapaths.
#include <fmt/format.h>

#include <tcgen05/named_datapaths.h>

#include "console.h"
#include "options.h"

namespace tcgen05::cli {
namespace {

using io::Json;

struct ListArguments {
    TargetOptions target;
    bool datapaths = false;
    bool json = false;

    void bind(CLI::App& app) {
        CLI::Option* const all =
            flag(app, "--datapaths", datapaths,
                 "Print the targets and the named datapaths, with the evidence for each");
        bind_apart_from(app, all, [&] { target.bind(app); });
        json_flag(app, json);
    }
};

Json to_json(const Operation& operation) {
    return Json::object(
        {{"name", name(operation)},
         {"kind", name(operation.kind)},
         {"a_type", name(operation.a_type)},
         {"b_type", name(operation.b_type)},
         {"d_type", name(operation.d_type)},
         {"scale_type", operation.scale_type ? Json(name(*operation.scale_type)) : Json()},
         {"scale_vec", operation.scale_vec},
         {"sparse", operation.sparse},
         {"saturate", operation.saturate},
         {"instruction_k", instruction_k(operation)}});
}

void print_datapaths() {
    std::vector<std::vector<std::string>> rows{{"target", "GPUs", "standing", "source"}};
    for (const Target target : targets()) {
        const TargetStanding known = standing(target);
        rows.push_back({name(target), std::string(known.gpus), std::string(name(known.standing)),
                        std::string(known.source)});
    }
    print_table(rows, rows.front().size());

    rows = {{"datapath", "unit", "inputs", "standing", "source"}};
    for (const NamedDatapath& unit : named_datapaths()) {
        std::string inputs;
        for (const Format format : unit.inputs) inputs += fmt::format("{} ", name(format));
        inputs.pop_back();
        rows.push_back({std::string(unit.name), std::string(unit.unit), inputs,
                        std::string(name(unit.standing)), std::string(unit.source)});
    }
    fmt::print("\n");
    print_table(rows, rows.front().size());
}

Json datapaths_json() {
    Json gpus = Json::array();
    for (const Target target : targets()) {
        const TargetStanding known = standing(target);
        gpus.append(Json::object({{"arch", name(target.arch)},
                                  {"instruction", name(target.instruction)},
                                  {"gpus", known.gpus},
                                  {"standing", name(known.standing)},
                                  {"source", known.source}}));
    }
    Json units = Json::array();
    for (const NamedDatapath& unit : named_datapaths()) {
        Json inputs = Json::array();
        for (const Format format : unit.inputs) inputs.append(name(format));
        units.append(Json::object({{"name", unit.name},
                                   {"unit", unit.unit},
                                   {"inputs", std::move(inputs)},
                                   {"standing", name(unit.standing)},
                                   {"source", unit.source}}));
    }
    return Json::object({{"targets", std::move(gpus)}, {"datapaths", std::move(units)}});
}

Status list(const ListArguments& given) {
    if (given.datapaths) {
        if (given.json) {
            print_json(datapaths_json());
        } else {
            print_datapaths();
        }
        return Status::success;
    }
    const Target target = given.target.chosen();
    if (!given.json) {
        for (const Operation& operation : operations(target)) fmt::print("{}\n", name(operation));
        return Status::success;
    }
    Json all = Json::array();
    for (const Operation& operation : operations(target)) all.append(to_json(operation));
    print_json(Json::object({{"arch", name(target.arch)},
                             {"instruction", name(target.instruction)},
                             {"standing", name(standing(target).standing)},
                             {"operations", std::move(all)}}));
    return Status::success;
}

}  // namespace

Command list_command() {
    return {"list", "Print a target's operations, or the known datapaths", list};
}

}  // namespace tcgen05::cli
