// A local search: change a field or a few while that helps, and when nothing does, force a change
// and descend from there.
#include "verify/diagnose/search.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

#include "verify/diagnose/scorer.h"
#include "verify/generate/random.h"

namespace tcgen05::diagnosis {
namespace {

using Fields = std::vector<Field>;

constexpr std::array summations{Summation::window, Summation::exact, Summation::tree,
                                Summation::serial};
constexpr std::size_t hasty = 32;
constexpr std::size_t patient = std::numeric_limits<std::size_t>::max();

/// What nearly every word depends on comes first, before a lesser field can stand in for it.
Fields sweep_order(const Space& space) {
    Fields order{Field::result_bits, Field::tf32_rounding, Field::nan_word,      Field::zero_sign,
                 Field::rounding,    Field::fraction_bits, Field::flush_operands};
    for (const Field field : space.fields()) {
        if (std::find(order.begin(), order.end(), field) == order.end()) order.push_back(field);
    }
    return order;
}

/// Fields that may help only if they change together.
std::vector<Fields> coupled_fields() {
    return {{Field::summation, Field::order, Field::step_length},
            {Field::summation, Field::c_entry, Field::products},
            {Field::fraction_bits, Field::alignment, Field::sticky},
            {Field::fraction_bits, Field::normalise, Field::zero_terms},
            {Field::rounding, Field::alignment},
            {Field::rounding, Field::guard_bits},
            {Field::guard_bits, Field::alignment},
            {Field::pre_add, Field::order, Field::step_length},
            {Field::pre_add, Field::pre_add_bits, Field::fraction_bits},
            {Field::step_length, Field::accumulator_bits},
            {Field::step_length, Field::group_size},
            {Field::late_sum_bits, Field::late_c_bits, Field::late_alignment},
            {Field::flush_c, Field::underflow, Field::zero_sign},
            {Field::flush_c, Field::flush_operands, Field::zero_sign},
            {Field::min_exponent, Field::underflow},
            {Field::products, Field::overflow}};
}

class Search {
public:
    Search(Sample& sample, const Space& space, std::uint64_t effort)
        : space_(space), scorer_(sample, space), limit_(effort), words_(sample.size()) {}

    Datapath run(const std::vector<Datapath>& starts) {
        best_ = scorer_.score(space_.reference());
        if (best_.wrong.empty()) return best_.path;
        descend(best_, hasty, {});
        if (!is_done()) {
            if (auto start = scorer_.better(best_, starts, hasty)) best_ = std::move(*start);
        }
        polish(best_);
        while (!is_done() && try_other_structures()) {
        }
        // Results that are not sums at all would use up any effort.
        if (best_.right.size() >= words_ / 5) try_random_changes();
        try_replacing_fields();
        return simplest();
    }

private:
    bool is_spent() const { return scorer_.effort() >= limit_; }
    /// Several fields together may only imitate a simpler structure, so then the search goes on.
    bool is_done() const { return best_.total <= Space::usual_price || is_spent(); }

    /// Every combination of the values of those fields that act.
    std::vector<Datapath> variations(const Datapath& path, const Fields& fields,
                                     Reach reach) const {
        std::vector<Datapath> all{path};
        for (const Field field : fields) {
            for (std::size_t i = all.size(); i-- > 0;) {
                const Datapath from = all[i];
                if (!space_.acts(field, from)) continue;
                for (const FieldValue value : space_.values(field, from, reach)) {
                    if (value != space_.row(field).get(from))
                        all.push_back(space_.with(from, field, value));
                }
            }
        }
        all.erase(all.begin());
        return all;
    }

    bool improve(Scored& point, const Fields& fields, Reach reach, std::size_t patience) {
        if (is_spent()) return false;
        auto next = scorer_.better(point, variations(point.path, fields, reach), patience);
        if (next) point = std::move(*next);
        return next.has_value();
    }

    /// Changes one field at a time, other than those `held`, until none helps.
    void descend(Scored& point, std::size_t patience, const Fields& held) {
        const Reach reach = patience == patient ? Reach::all : Reach::coarse;
        for (std::size_t i = 0, idle = 0; idle < order_.size(); ++i, ++idle) {
            const Field field = order_[i % order_.size()];
            if (std::find(held.begin(), held.end(), field) != held.end()) continue;
            if (improve(point, {field}, reach, patience)) idle = 0;
        }
    }

    void polish(Scored& point) {
        for (bool moved = true; moved;) {
            descend(point, hasty, {});
            descend(point, patient, {});
            moved = false;
            for (const Fields& fields : coupled_) {
                moved |= improve(point, fields, Reach::adjacent, hasty);
            }
        }
    }

    /// True if descending from `path` leads to a new best.
    bool try_from(const Datapath& path, const Fields& held) {
        if (is_done() || !space_.allows(path) || path == best_.path) return false;
        Scored point = scorer_.score(path);
        descend(point, hasty, held);
        if (point.total < 2 * best_.total) descend(point, hasty, {});
        if (point.total >= best_.total) return false;
        polish(point);
        best_ = std::move(point);
        return true;
    }

    /// The best datapath's conventions, without what may only have made up for a wrong structure.
    Datapath conventions() const {
        Datapath path = best_.path;
        for (const Field field :
             {Field::accumulator_bits, Field::fraction_bits, Field::alignment, Field::sticky,
              Field::order, Field::products, Field::pre_add, Field::pre_add_bits, Field::guard_bits,
              Field::late_sum_bits, Field::late_c_bits, Field::normalise, Field::zero_terms}) {
            path = space_.without(path, field);
        }
        if (best_.right.size() < words_ / 10 * 9) path.schedule = Schedule::chain;
        return path;
    }

    bool try_other_structures() {
        bool found = false;
        const Fields held{Field::summation, Field::c_entry, Field::schedule};
        if (best_.path.schedule != Schedule::chain) {
            // It adds C last, which may be all that fits of it.
            Datapath path = space_.without(best_.path, Field::schedule);
            path.c_entry = CEntry::after_rounding;
            Scored point = scorer_.score(path);
            improve(point, {Field::step_length, Field::rounding}, Reach::adjacent, hasty);
            found = try_from(point.path, held);
        }
        for (const CEntry entry :
             {CEntry::with_products, CEntry::own_window, CEntry::after_rounding}) {
            for (const Summation summation : summations) {
                Datapath path = conventions();
                path.summation = summation;
                path.c_entry = entry;
                // A wrong L hides the order of the additions, and a wrong order hides L.
                Scored point = scorer_.score(path);
                if (!is_done())
                    improve(point, {Field::step_length, Field::order}, Reach::adjacent, hasty);
                found |= try_from(point.path, held);
                if (is_done()) return found;
            }
        }
        for (const int size : {2, 4, 8}) found |= try_pre_adding(size);
        found |= try_narrow_window();
        return try_late_windows() || found;
    }

    /// A short result may be standing in for a narrow window.
    bool try_narrow_window() {
        if (!space_.differs(best_.path, Field::result_bits) || is_done()) return false;
        Datapath path = conventions();
        path.summation = Summation::window;
        path.c_entry = CEntry::with_products;
        path.fraction_bits = path.result_bits;
        bool found = false;
        for (const Datapath& start : {path, space_.without(path, Field::result_bits)}) {
            Scored point = scorer_.score(start);
            improve(point, {Field::step_length, Field::alignment, Field::rounding}, Reach::adjacent,
                    hasty);
            found |= try_from(point.path, {Field::summation, Field::c_entry, Field::fraction_bits});
        }
        return found;
    }

    /// A window for C helps only if it is about right, and with the step's length right too.
    bool try_late_windows() {
        if (best_.wrong.empty() || is_spent()) return false;
        Datapath path = best_.path;
        path.c_entry = CEntry::own_window;
        path.late_sum_bits = path.late_c_bits = 36;
        Scored point = scorer_.score(path);
        improve(point, {Field::step_length, Field::late_alignment}, Reach::adjacent, hasty);
        return try_from(point.path, {Field::c_entry, Field::summation, Field::step_length});
    }

    bool try_pre_adding(int size) {
        Datapath path = conventions();
        path.pre_add = size;
        if (size > path.step_length) path = space_.with(path, Field::step_length, 2 * size);
        bool found = try_from(path, {Field::pre_add});

        // A short window with C added later may be standing in for the pre-addition.
        path.pre_add_bits = best_.path.fraction_bits;
        path.c_entry = CEntry::with_products;
        for (const Summation summation : summations) {
            if (best_.wrong.empty() || is_spent()) break;
            path.summation = summation;
            Scored point = scorer_.score(path);
            improve(point, {Field::step_length, Field::order}, Reach::adjacent, hasty);
            found |= try_from(point.path, {Field::pre_add, Field::summation});
        }
        return found;
    }

    /// A field may only imitate a likelier one, which shows once it is taken away.
    void try_replacing_fields() {
        for (const Field field : order_) {
            if (!space_.differs(best_.path, field) || !space_.acts(field, best_.path)) continue;
            try_from(space_.without(best_.path, field), {field});
        }
    }

    void try_random_changes() {
        constexpr int most_failures = 150;
        generate::Random random(1, 0);
        for (int failures = 0; failures < most_failures && !best_.wrong.empty() && !is_spent();
             ++failures) {
            Datapath path = random.one_in(4) ? conventions() : best_.path;
            Fields held;
            for (const Field field : coupled_[random.below(coupled_.size())]) {
                if (!space_.acts(field, path) || random.one_in(3)) continue;
                const std::vector<FieldValue> values = space_.values(field, path, Reach::adjacent);
                path = space_.with(path, field, values[random.below(values.size())]);
                held.push_back(field);
            }
            if (try_from(path, held)) failures = 0;
        }
    }

    /// Only matches count in the end. The more words remain, the likelier it is that a field fits
    /// a few of them by chance, so the more words it must explain to stay.
    Datapath simplest() {
        int weight = 1;
        while (weight * weight <= 2 * static_cast<int>(best_.wrong.size())) ++weight;
        scorer_.count_matches_only(weight);
        best_ = scorer_.score(best_.path);
        limit_ = scorer_.effort() + limit_ / 8;
        polish(best_);
        // Unlike the search, this is never cut short.
        for (bool moved = true; moved;) {
            moved = false;
            for (const Field field : order_) {
                if (!space_.differs(best_.path, field)) continue;
                const Datapath path = space_.without(best_.path, field);
                if (!space_.allows(path)) continue;
                Scored simpler = scorer_.score(path);
                if (simpler.total > best_.total) continue;
                best_ = std::move(simpler);
                moved = true;
            }
        }
        for (const Field field : {Field::fraction_bits, Field::pre_add_bits, Field::late_sum_bits,
                                  Field::late_c_bits, Field::guard_bits}) {
            centre(field);
        }
        return best_.path;
    }

    /// Of the widths that fit equally well, one in the middle is the least wrong on other words.
    void centre(Field field) {
        constexpr int radius = 4;
        const DatapathField& row = space_.row(field);
        const FieldValue present = row.get(best_.path);
        if (!present || !space_.differs(best_.path, field)) return;
        const auto last_that_fits = [&](int direction, int bound) {
            int width = *present;
            while (width != bound && std::abs(width - *present) < radius &&
                   scorer_.score(space_.with(best_.path, field, width + direction)).wrong ==
                       best_.wrong) {
                width += direction;
            }
            return width;
        };
        const int middle =
            (last_that_fits(-1, row.lowest) + last_that_fits(1, row.highest) + 1) / 2;
        best_.path = space_.with(best_.path, field, middle);
    }

    const Space& space_;
    Scorer scorer_;
    std::uint64_t limit_;
    std::size_t words_;
    Fields order_ = sweep_order(space_);
    std::vector<Fields> coupled_ = coupled_fields();
    Scored best_;
};

}  // namespace

Datapath best_datapath(Sample& sample, const Space& space, const std::vector<Datapath>& starts,
                       std::uint64_t effort) {
    return Search(sample, space, effort).run(starts);
}

}  // namespace tcgen05::diagnosis
