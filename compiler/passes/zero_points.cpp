#include "compiler/passes/zero_points.h"

#include <algorithm>

#include "compiler/ir/access.h"
#include "compiler/passes/cut.h"
#include "compiler/passes/helpers.h"
#include "compiler/passes/loop_box.h"
#include "compiler/schedule/nests/accumulation.h"
#include "compiler/schedule/nests/contraction.h"

namespace synapse::compiler {
namespace {

using ir::OpKind;

/// A sum of one factor is worth its pass only if it is this many times smaller than the whole.
constexpr std::int64_t kLeastReuse = 4;

/// An element, less a zero point if it has one. Both are operations.
struct Factor {
  int element = 0;
  std::optional<int> zero;
  LoopSet loops;  ///< Those that the element moves with.
};

int append_op(ir::Statement& statement, ir::Op op) {
  statement.ops.push_back(std::move(op));
  return static_cast<int>(statement.ops.size()) - 1;
}

int append_op(ir::Statement& statement, OpKind kind, int a, int b) {
  return append_op(statement, {.kind = kind, .operands = {a, b}});
}

class ZeroPoints {
 public:
  ZeroPoints(ir::Kernel& kernel, int position, std::string prefix)
      : kernel_(kernel),
        position_(position),
        whole_(kernel.statements[position]),
        prefix_(std::move(prefix)),
        box_(whole_.domain) {}

  bool match() {
    const auto sum = loops::find_accumulation(whole_);
    if (!sum || whole_.condition || sum->choice || sum->addends.size() != 1 ||
        sum->addends[0].negated)
      return false;
    // A copy, as `as_factor` appends operations.
    const ir::Op product = whole_.ops[sum->addends[0].op];
    const std::optional<LoopSet> outputs = box_.loops_of(whole_.target);
    if (product.kind != OpKind::Mul || product.type != ir::Type::I32 || !outputs) return false;
    outputs_ = *outputs;
    for (int side = 0; side < 2; ++side) {
      const std::optional<Factor> factor = as_factor(product.operands[side]);
      if (!factor) return false;
      factors_[side] = *factor;
    }
    return (factors_[0].zero || factors_[1].zero) && box_.is_whole() && is_worthwhile() &&
           is_undisturbed();
  }

  void rewrite() {
    ir::Statement correction = whole_;
    const auto read = [](ir::Statement& statement, const ir::Access& access) {
      return append_op(statement, {.kind = OpKind::Read, .access = access});
    };
    correction.value = read(correction, whole_.target);
    for (int side = 0; side < 2; ++side) {
      const std::optional<int> other_zero = factors_[1 - side].zero;
      if (!other_zero) continue;
      int total = read(correction, add_sum_of(side));
      // The product of the two zero points goes with one of the sums.
      if (side == 1 && factors_[1].zero) {
        const int terms = append_op(correction, {.integer = static_cast<std::int32_t>(box_.volume(
                                                     [&](int loop) { return !outputs_[loop]; }))});
        total = append_op(correction, OpKind::Sub, total,
                          append_op(correction, OpKind::Mul, terms, *factors_[1].zero));
      }
      correction.value = append_op(correction, OpKind::Sub, correction.value,
                                   append_op(correction, OpKind::Mul, *other_zero, total));
    }
    const isl::set ends = box_.fixed([&](int loop) { return !outputs_[loop]; }, true);
    const ir::Statement after = renamed(without_repeats(correction), prefix_ + "correct", ends);

    ir::Statement plain = whole_;
    const int old = read(plain, whole_.target);
    plain.value =
        append_op(plain, OpKind::Add, old,
                  append_op(plain, OpKind::Mul, factors_[0].element, factors_[1].element));
    kernel_.statements[position_] = without_repeats(plain);
    add_helpers(kernel_, position_, before_, {&after, 1});
  }

 private:
  /// A constant, or an element that stays the same along the sum.
  bool is_steady(int op) const {
    const auto read = loops::widened_read(whole_, op);
    const std::optional<LoopSet> used = read ? box_.loops_of(read->access) : std::nullopt;
    return used ? std::ranges::equal(*used, outputs_, std::less_equal<bool>())
                : whole_.ops[op].kind == OpKind::Constant;
  }

  std::optional<Factor> as_factor(int at) {
    Factor factor{at};
    const ir::Op op = whole_.ops[at];
    if (op.kind == OpKind::Sub && is_steady(op.operands[1])) {
      factor = {op.operands[0], op.operands[1]};
    } else if (op.kind == OpKind::Add && whole_.ops[op.operands[1]].kind == OpKind::Constant) {
      factor = {op.operands[0], append_op(whole_, {.integer = static_cast<std::int32_t>(
                                                       -whole_.ops[op.operands[1]].integer)})};
    }
    const auto read = loops::widened_read(whole_, factor.element);
    const std::optional<LoopSet> used = read ? box_.loops_of(read->access) : std::nullopt;
    if (!used) return std::nullopt;
    factor.loops = *used;
    return factor;
  }

  bool is_worthwhile() const {
    const auto pays = [&](int side) {
      return !factors_[1 - side].zero || box_.volume([&](int loop) {
        return outputs_[loop] && !factors_[side].loops[loop];
      }) >= kLeastReuse;
    };
    return pays(0) && pays(1) &&
           box_.volume([&](int loop) { return !outputs_[loop]; }) >= kLeastReuse;
  }

  /// Whether the loops run in their order, nothing changes a factor meanwhile, and nothing else
  /// touches an unfinished sum.
  bool is_undisturbed() const {
    const isl::set& own = whole_.domain;
    const isl::map sums = ir::access_relation(kernel_, whole_, whole_.target);
    if (!reads_undisturbed(kernel_, whole_,
                           loops::needed_reads(whole_, loops::find_accumulation(whole_))) ||
        !sums.intersect_domain(box_.fixed([&](int loop) { return !outputs_[loop]; }))
             .is_injective())
      return false;
    for (const ir::Statement& other : kernel_.statements) {
      std::vector<ir::Access> accesses = loops::needed_reads(other, std::nullopt);
      accesses.push_back(other.target);
      for (const ir::Access& access : accesses) {
        if (other.name == whole_.name || access.buffer != whole_.target.buffer) continue;
        const isl::map meets =
            sums.apply_range(ir::access_relation(kernel_, other, access).reverse());
        const isl::union_map earlier = precedes(kernel_, own, other.domain).intersect(meets);
        const isl::union_map later =
            precedes(kernel_, other.domain, own).reverse().intersect(meets);
        if (!earlier.range().is_disjoint(later.range())) return false;
      }
    }
    return true;
  }

  /// Adds the statements that sum one factor's elements, and returns where they leave that.
  ir::Access add_sum_of(int side) {
    const Factor& factor = factors_[side];
    std::vector<int> kept;
    for (int loop = 0; loop < box_.rank(); ++loop) {
      if (outputs_[loop] && factor.loops[loop]) kept.push_back(loop);
    }
    const std::string name = prefix_ + (side == 0 ? "left" : "right");
    ir::Statement sum = whole_;
    sum.target = add_temporary(kernel_, name + "_sums", ir::Type::I32, whole_.domain, kept);
    ir::Statement start = sum;
    start.value = append_op(start, {});
    sum.value =
        append_op(sum, OpKind::Add, append_op(sum, {.kind = OpKind::Read, .access = sum.target}),
                  factor.element);
    before_.push_back(renamed(without_repeats(start), name + "_start", box_.fixed([&](int loop) {
      return !outputs_[loop] || !factor.loops[loop];
    })));
    before_.push_back(renamed(without_repeats(sum), name, box_.fixed([&](int loop) {
      return outputs_[loop] && !factor.loops[loop];
    })));
    return sum.target;
  }

  ir::Kernel& kernel_;
  int position_;
  ir::Statement whole_;
  std::string prefix_;
  LoopBox box_;
  LoopSet outputs_;  ///< The loops that are not summed over.
  std::array<Factor, 2> factors_;
  std::vector<ir::Statement> before_;
};

}  // namespace

void separate_zero_points(ir::Kernel& kernel, int statement, const std::string& prefix) {
  ZeroPoints points(kernel, statement, prefix);
  if (points.match()) points.rewrite();
}

}  // namespace synapse::compiler
