#include "compiler/schedule/nests/host_reasons.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "compiler/ir/query.h"
#include "compiler/schedule/nests/affine.h"
#include "compiler/schedule/nests/word_pairs.h"

namespace synapse::loops {
namespace {

using ir::OpKind;
using ir::Type;

/// Bounds an integer. Doubles are exact wherever it fits a word, and cannot overflow elsewhere.
struct Range {
  double low = 0;
  double high = 0;

  bool within(const Range& other) const { return low >= other.low && high <= other.high; }
  double magnitude() const { return std::max(-low, high); }
};

constexpr Range kWord{-0x1p31, 0x1p31 - 1};
constexpr Range kNatural{0, kWord.high};
constexpr Range kAnything{-0x1p63, 0x1p63};

Range range_of(Type type) {
  if (type == Type::I1) return {-1, 1};
  const double half = std::ldexp(1, 8 * ir::byte_size(type) - 1);
  return {-half, half - 1};
}

Range hull(std::initializer_list<double> values) { return {std::min(values), std::max(values)}; }

Range product(const Range& a, const Range& b) {
  return hull({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
}

Range bitwise(OpKind kind, const Range& a, const Range& b) {
  if (kind == OpKind::And && (a.low >= 0 || b.low >= 0)) return {0, (b.low >= 0 ? b : a).high};
  if (!a.within(kWord) || !b.within(kWord)) return kAnything;
  if (a.low < 0 || b.low < 0) return kWord;
  return {0, std::min(a.high + b.high, kWord.high)};
}

/// Of an i64 result.
Range binary_range(OpKind kind, const Range& a, const Range& b) {
  using enum OpKind;
  switch (kind) {
    case Add:
      return {a.low + b.low, a.high + b.high};
    case Sub:
      return {a.low - b.high, a.high - b.low};
    case Mul:
      return product(a, b);
    case Shl:
      return product(a, {std::exp2(std::max(b.low, 0.0)), std::exp2(std::min(b.high, 63.0))});
    case Div:
    case Udiv:
      if (b.low > 0) return hull({a.low / b.low, a.high / b.low, 0});
      return kind == Div ? hull({-a.magnitude(), a.magnitude(), -1}) : kAnything;
    case Rem:
    case Urem:
      if (b.low <= 0) return hull({a.low, a.high, 0});
      return {a.low < 0 ? 1 - b.high : 0, b.high - 1};
    case Lshr:
    case Ashr:
      return hull({a.low, a.high, 0});
    case Min:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Max:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case And:
    case Or:
    case Xor:
      return bitwise(kind, a, b);
    default:
      return hull({a.low, a.high, b.low, b.high});
  }
}

/// What an i64 operand must lie in for the word's operation to give the result's low bits.
Range operand_limit(const ir::Op& op, int position) {
  using enum OpKind;
  switch (op.kind) {
    case Add:
    case Sub:
    case Mul:
    case Neg:
    case And:
    case Or:
    case Xor:
    case Select:
    case Bitcast:
      return kAnything;
    case Shl:
      return position == 0 ? kAnything : Range{0, 31};
    case Ashr:
      return position == 0 ? kWord : Range{0, 31};
    case Lshr:
      return position == 0 ? kNatural : Range{0, 31};
    case Udiv:
    case Urem:
      return kNatural;
    case Cast:
      return ir::is_float(op.type) ? kWord : kAnything;
    case UnsignedCast:
      return ir::is_float(op.type) ? kNatural : kAnything;
    default:
      return kWord;
  }
}

class Analysis {
 public:
  Analysis(const ir::Statement& statement, const std::vector<Range>& buffers)
      : statement_(statement), buffers_(buffers) {
    for (const ir::Op& op : statement.ops) {
      const Range range = range_of_op(op);
      const Range limit = range_of(op.type);
      ranges_.push_back(range.within(limit) ? range : limit);
    }
  }

  bool stores_wide_value() const {
    return statement_.ops[statement_.value].type == Type::I64 &&
           !ranges_[statement_.value].within(kWord);
  }

  std::string reason() const {
    for (const ir::Op& op : statement_.ops) {
      if (op.type == Type::F64) return "the array has no f64 arithmetic";
      if (op.kind >= OpKind::Exp || (op.kind == OpKind::Rem && op.type == Type::F32)) {
        return fmt::format("no unit computes {} of f32", ir::name(op.kind));
      }
      if (op.kind == OpKind::Bitcast &&
          (op.type == Type::F16) != (statement_.ops[op.operands[0]].type == Type::F16)) {
        return "a tile holds the value of an f16, and not its bits";
      }
      if (needs_wide_words(op)) {
        return fmt::format("its i64 {} may not fit the array's 32 bits", ir::name(op.kind));
      }
    }
    if (!stores_wide_value() || joined_words(statement_, statement_.ops[statement_.value]))
      return "";
    return "the i64 that it stores may not fit the array's 32 bits";
  }

 private:
  bool needs_wide_words(const ir::Op& op) const {
    if (read_of_high_word(statement_, op) || raises_word(statement_, op)) return false;
    for (int position = 0; position < std::ssize(op.operands); ++position) {
      const int operand = op.operands[position];
      const Type type = statement_.ops[operand].type;
      if (op.type == Type::I64 && ir::is_float(type)) return true;
      if (type == Type::I64 && !ranges_[operand].within(operand_limit(op, position))) return true;
    }
    return false;
  }

  Range range_of_op(const ir::Op& op) const {
    const auto operand = [&](int position) { return ranges_[op.operands[position]]; };
    switch (op.kind) {
      case OpKind::Constant:
        return hull({static_cast<double>(op.integer)});
      case OpKind::Read:
        return buffers_[op.access.buffer];
      case OpKind::Index: {
        const Interval values = interval(*op.index, statement_.domain);
        return {static_cast<double>(values.low), static_cast<double>(values.high)};
      }
      default:
        break;
    }
    if (op.type != Type::I64) return kAnything;
    if (read_of_high_word(statement_, op)) return kWord;
    const Type from = statement_.ops[op.operands[0]].type;
    switch (op.kind) {
      case OpKind::Cast:
      case OpKind::Bitcast:
        return from == Type::I1 ? range_of(from) : operand(0);
      case OpKind::UnsignedCast:
        if (operand(0).low >= 0 || from == Type::I64) return operand(0);
        return {0, 2 * range_of(from).high + 1};
      case OpKind::Neg:
        return {-operand(0).high, -operand(0).low};
      case OpKind::Abs:
        return {0, operand(0).magnitude()};
      case OpKind::Select:
        return binary_range(op.kind, operand(1), operand(2));
      default:
        return binary_range(op.kind, operand(0), operand(1));
    }
  }

  const ir::Statement& statement_;
  const std::vector<Range>& buffers_;
  std::vector<Range> ranges_;
};

/// What a buffer holds before the kernel runs; for an i64, only whether that fits a word.
Range initial_range(const ir::Buffer& buffer) {
  if (buffer.type != Type::I64 || buffer.role == ir::Buffer::Role::Argument) {
    return range_of(buffer.type);
  }
  for (std::size_t at = 0; at < buffer.contents.size(); at += sizeof(std::int64_t)) {
    std::int64_t value = 0;
    std::memcpy(&value, &buffer.contents[at], sizeof value);
    if (value != static_cast<std::int32_t>(value)) return kAnything;
  }
  return kWord;
}

}  // namespace

std::vector<std::string> host_reasons(const ir::Kernel& kernel) {
  std::vector<Range> buffers;
  for (const ir::Buffer& buffer : kernel.buffers) buffers.push_back(initial_range(buffer));
  std::vector<std::string> reasons(kernel.statements.size());
  for (bool widened = true; widened;) {
    widened = false;
    for (std::size_t at = 0; at < reasons.size(); ++at) {
      const ir::Statement& statement = kernel.statements[at];
      if (statement.domain.is_empty()) continue;
      const Analysis analysis(statement, buffers);
      reasons[at] = analysis.reason();
      Range& target = buffers[statement.target.buffer];
      if (analysis.stores_wide_value() && target.within(kWord)) {
        target = kAnything;
        widened = true;
      }
    }
  }
  return reasons;
}

}  // namespace synapse::loops
