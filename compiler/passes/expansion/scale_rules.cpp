// Finds requantisation, which kernels spell in i64, for the `scale` unit.
#include <algorithm>
#include <limits>
#include <utility>

#include "arch/operation.h"
#include "compiler/passes/expansion/rewriter.h"
#include "compiler/passes/expansion/rules.h"

namespace synapse::compiler::expansion {
namespace {

using ir::OpKind;
using ir::Type;

constexpr std::int64_t kFirstRounding = 1 << 30;

class Requantisation {
 public:
  explicit Requantisation(Rewriter& rewriter) : rewriter_(rewriter), ops_(rewriter.old().ops) {}

  /// For clamp(scaled + offset), of which only the low word counts.
  std::optional<Int> low_word(int at) {
    std::int64_t low = std::numeric_limits<std::int64_t>::min();
    std::int64_t high = std::numeric_limits<std::int64_t>::max();
    int bounds = 0;
    for (; bounds < 2; ++bounds) {
      if (const auto bound = take_constant(at, OpKind::Max)) {
        low = *bound;
      } else if (const auto other = take_constant(at, OpKind::Min)) {
        high = *other;
      } else {
        break;
      }
    }
    const std::int64_t offset = take_constant(at, OpKind::Add).value_or(0);
    const auto is_word = [](std::int64_t value) { return std::in_range<std::int32_t>(value); };
    if (!is_word(offset)) return std::nullopt;
    if (bounds > 0 && !(low <= high && is_word(low) && is_word(high) && is_word(low - offset) &&
                        is_word(high - offset)))
      return std::nullopt;
    std::optional<Int> value = scaled(at, bounds > 0 ? arch::scaling::kSaturates : 0);
    if (!value) return std::nullopt;
    if (bounds > 0 && is_word(low - offset - 1)) value = max(*value, low - offset);
    if (bounds > 0 && is_word(high - offset + 1)) value = min(*value, high - offset);
    return *value + offset;
  }

 private:
  bool is(int at, OpKind kind) const { return ops_[at].kind == kind; }
  int operand(int at, int position) const { return ops_[at].operands[position]; }

  /// The value of an operation on constants, of the kinds that roundings are made of.
  std::optional<std::int64_t> known(int at) const {
    const ir::Op& op = ops_[at];
    if (op.kind == OpKind::Constant && !ir::is_float(op.type)) return op.integer;
    if (op.kind == OpKind::Cast && op.type == Type::I64 && ops_[op.operands[0]].type != Type::I1)
      return known(op.operands[0]);
    if (op.operands.size() != 2 ||
        (op.type != Type::I64 && op.kind != OpKind::And && op.kind != OpKind::Lt))
      return std::nullopt;
    const auto a = known(op.operands[0]);
    const auto b = a ? known(op.operands[1]) : std::nullopt;
    if (!b) return std::nullopt;
    if (op.kind == OpKind::And) return *a & *b;
    if (op.kind == OpKind::Lt) return *a < *b ? 1 : 0;
    if (op.kind == OpKind::Shl) return *a << (*b & 63);
    if (op.kind == OpKind::Lshr) return static_cast<std::uint64_t>(*a) >> (*b & 63);
    return std::nullopt;
  }

  /// For a commuting operation with a constant: returns that, and moves on to the other operand.
  std::optional<std::int64_t> take_constant(int& at, OpKind kind) const {
    for (int side = 0; side < 2 && is(at, kind); ++side) {
      const std::optional<std::int64_t> value = known(operand(at, side));
      if (!value) continue;
      at = operand(at, 1 - side);
      return value;
    }
    return std::nullopt;
  }

  /// The word of which an i64 is the sign extension.
  std::optional<Int> word(int at) {
    if (const auto value = known(at))
      return std::in_range<std::int32_t>(*value) ? std::optional<Int>(*value) : std::nullopt;
    if (!is(at, OpKind::Cast) && !is(at, OpKind::UnsignedCast)) return std::nullopt;
    const Term narrow = rewriter_.word(ops_[at], 0);
    if (narrow.type == Type::I32 && is(at, OpKind::Cast)) return Int(narrow);
    if (narrow.type != Type::I8 && narrow.type != Type::I16) return std::nullopt;
    return Int(rewriter_.add(ops_[at].kind, Type::I32, {narrow}));
  }

  bool is_same(int a, int b) const { return a == b || (known(a) && known(a) == known(b)); }

  /// Whether it is (1 << shift) >> 1.
  bool is_half(int at, int shift) const {
    if (known(at) && known(shift))
      return std::cmp_equal(*known(at), std::uint64_t{1} << (*known(shift) & 63) >> 1);
    if (!is(at, OpKind::Lshr) || known(operand(at, 1)) != 1 || !is(operand(at, 0), OpKind::Shl))
      return false;
    return known(operand(operand(at, 0), 0)) == 1 && is_same(operand(operand(at, 0), 1), shift);
  }

  /// Whether it is the half, plus 2^30 with the sign of the factor.
  bool is_second_rounding(int at, int factor, int shift) const {
    const auto is_first = [&](int first) {
      if (!is(first, OpKind::Select) || !is(operand(first, 0), OpKind::Le)) return false;
      const int tested = operand(operand(first, 0), 1);
      return known(operand(operand(first, 0), 0)) == 0 &&
             known(operand(first, 1)) == kFirstRounding &&
             known(operand(first, 2)) == -kFirstRounding &&
             (tested == factor || (is(factor, OpKind::Cast) && tested == operand(factor, 0)));
    };
    return is(at, OpKind::Add) && ((is_half(operand(at, 0), shift) && is_first(operand(at, 1))) ||
                                   (is_half(operand(at, 1), shift) && is_first(operand(at, 0))));
  }

  bool is_below_64(int shift) const {
    if (const auto count = known(shift)) return *count == (*count & 63);
    int masked = is(shift, OpKind::Cast) ? operand(shift, 0) : shift;
    return take_constant(masked, OpKind::And) == 63;
  }

  /// The bits of `scale`'s operand c that give this rounding.
  std::optional<std::uint32_t> rounding(int at, int factor, int shift) const {
    if (is_half(at, shift)) return 0;
    if (!is_below_64(shift)) return std::nullopt;
    if (is(at, OpKind::Select) && is(operand(at, 0), OpKind::Lt) &&
        is_half(operand(at, 2), shift)) {
      const int test = operand(at, 0);
      if (known(operand(test, 0)) != 31 || !is_same(operand(test, 1), shift)) return std::nullopt;
      at = operand(at, 1);
    } else if (known(shift).value_or(0) <= 31) {
      return std::nullopt;
    }
    return is_second_rounding(at, factor, shift) ? std::optional(arch::scaling::kRoundsTwice)
                                                 : std::nullopt;
  }

  /// For (a * b + rounding) >> shift.
  std::optional<Int> scaled(int at, std::uint32_t flags) {
    if (!is(at, OpKind::Ashr) || !is(operand(at, 0), OpKind::Add)) return std::nullopt;
    const int shift = operand(at, 1);
    const int sum = operand(at, 0);
    const int side = is(operand(sum, 0), OpKind::Mul) ? 0 : 1;
    const int product = operand(sum, side);
    if (!is(product, OpKind::Mul)) return std::nullopt;
    const auto how = rounding(operand(sum, 1 - side), operand(product, 0), shift);
    const std::optional<Int> a = word(operand(product, 0));
    const std::optional<Int> b = word(operand(product, 1));
    const std::optional<Int> count = word(shift);
    if (!how || !a || !b || !count) return std::nullopt;
    const Int places = is_below_64(shift) ? *count : *count & arch::scaling::kShift;
    return Int(rewriter_.add(OpKind::Scale, Type::I32,
                             {a->term, b->term, (places | (flags | *how)).term}));
  }

  Rewriter& rewriter_;
  const std::vector<ir::Op>& ops_;
};

std::optional<Rewriter::Value> requantised(Rewriter& rewriter, const ir::Op& op) {
  const bool truncates = op.kind == OpKind::Cast &&
                         rewriter.old().ops[op.operands[0]].type == Type::I64 &&
                         op.type != Type::I64 && !ir::is_float(op.type);
  const std::optional<Int> value =
      truncates ? Requantisation(rewriter).low_word(op.operands[0]) : std::nullopt;
  if (!value) return std::nullopt;
  return op.type == Type::I32 ? value->term : rewriter.add(OpKind::Cast, op.type, {value->term});
}

}  // namespace

ir::Statement use_scale_unit(const ir::Statement& statement) {
  return Rewriter::rewrite(statement, requantised);
}

}  // namespace synapse::compiler::expansion
