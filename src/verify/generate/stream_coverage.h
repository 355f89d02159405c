// Counts the forms of instruction that a stream has.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <tcgen05/isa/instruction.h>

namespace tcgen05::generate {

class StreamCoverage {
public:
    /// Numbers sort by value.
    struct ValueOrder {
        bool operator()(const std::string& left, const std::string& right) const;
    };
    /// How many instructions have each value.
    using Counts = std::map<std::string, std::uint64_t, ValueOrder>;

    /// The instruction must be legal.
    void add(const isa::AnyInstruction& instruction);
    void add_illegal(std::string_view rule) { ++rules_[std::string(rule)]; }

    /// Of the legal instructions, by feature, such as `mma kind`.
    const std::map<std::string, Counts>& features() const { return features_; }
    const Counts& operations() const { return operations_; }
    const Counts& rules() const { return rules_; }

private:
    void add_mma(const isa::MmaInstruction& mma);

    std::map<std::string, Counts> features_;
    Counts operations_, rules_;
};

}  // namespace tcgen05::generate
