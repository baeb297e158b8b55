#include "compiler/backend/array/assembler.h"

#include <algorithm>

#include "arch/architecture.h"
#include "support/error.h"

namespace synapse::codegen {
namespace {

using arch::CommandKind;
using arch::reg::kZero;

constexpr std::int64_t kLongestSkip = 0xffff;

std::int64_t fold(CommandKind kind, std::int64_t x, std::int64_t y) {
  switch (kind) {
    case CommandKind::Div:
      return x / y - (x % y < 0 ? 1 : 0);
    case CommandKind::Min:
      return std::min(x, y);
    case CommandKind::Max:
      return std::max(x, y);
    case CommandKind::And:
      return x & y;
    case CommandKind::Less:
      return x < y ? 1 : 0;
    case CommandKind::Equal:
      return x == y ? 1 : 0;
    default:
      throw InternalError("command {} is not arithmetic", static_cast<int>(kind));
  }
}

}  // namespace

Value& Value::operator+=(const Value& other) {
  constant_ += other.constant_;
  for (const Term& term : other.terms_) {
    const auto same = std::ranges::find(terms_, term.reg, &Term::reg);
    if (same == terms_.end()) {
      terms_.push_back(term);
      continue;
    }
    same->factor += term.factor;
    if (same->factor == 0) terms_.erase(same);
  }
  return *this;
}

Value Value::scaled(std::int64_t factor) const {
  if (factor == 0) return {};
  Value result = *this;
  result.constant_ *= factor;
  for (Term& term : result.terms_) term.factor *= factor;
  return result;
}

Assembler::Assembler(Overflow overflow) : overflow_(overflow) {
  for (int reg = 0; reg < arch::reg::kCount; ++reg) known_[reg] = 0;
}

void Assembler::overflow(std::string reason) {
  if (overflow_ == Overflow::Throw) throw UserError("{}", reason);
  if (!refusal_) refusal_ = {std::move(reason)};
}

Register Assembler::allocate() {
  for (int reg = arch::reg::kFirstGeneral; reg < arch::reg::kCount; ++reg) {
    if (in_use_[reg]) continue;
    in_use_[reg] = true;
    const auto number = std::make_shared<const int>(reg);
    return {number.get(), [this, number](const int*) { in_use_[*number] = false; }};
  }
  overflow(
      fmt::format("one loop nest moves so many arrays that the sequencer's {} registers do not "
                  "suffice: split it into several",
                  arch::reg::kCount - arch::reg::kFirstGeneral));
  return std::make_shared<const int>(arch::reg::kFirstGeneral);
}

Register Assembler::variable(const Value& value) {
  Register reg = allocate();
  assign(*reg, value);
  return reg;
}

Register Assembler::in_register(const Value& value) {
  const bool bare =
      value.constant() == 0 && value.terms().size() == 1 && value.terms()[0].factor == 1;
  return bare ? value.terms()[0].reg : variable(value);
}

void Assembler::append(CommandKind kind, int result, int a, int b, std::int64_t immediate) {
  if (result != kZero) known_.erase(result);
  // Addresses wrap modulo 2^32 in the hardware too.
  commands_.push_back({kind, static_cast<std::uint8_t>(result), static_cast<std::uint8_t>(a),
                       static_cast<std::uint8_t>(b), static_cast<std::int32_t>(immediate)});
}

void Assembler::assign(int reg, const Value& value) {
  const std::vector<Value::Term>& terms = value.terms();
  if (terms.empty()) {
    const auto known = known_.find(reg);
    if (known != known_.end() && known->second == value.constant()) return;
    append(CommandKind::Add, reg, kZero, kZero, value.constant());
    known_[reg] = value.constant();
    return;
  }
  if (terms.size() == 1 && value.constant() == 0) {
    append(CommandKind::Mul, reg, *terms[0].reg, kZero, terms[0].factor);
    return;
  }
  // Only the last command writes `reg`, which may be one of the terms.
  Register sum;
  for (const Value::Term& term : terms) {
    const bool last = &term == &terms.back();
    const std::int64_t sign = term.factor == -1 ? -1 : 1;
    const Register operand = in_register(Value(term.reg) * (term.factor * sign));
    if (!sum && !last && sign == 1) {
      sum = operand;
      continue;
    }
    const Register next = last ? nullptr : allocate();
    append(sign == 1 ? CommandKind::Add : CommandKind::Sub, last ? reg : *next, sum ? *sum : kZero,
           *operand, last ? sign * value.constant() : 0);
    sum = next;
  }
}

Value Assembler::apply(CommandKind kind, const Value& x, const Value& y) {
  if (kind == CommandKind::Mul && x.is_constant()) return y * x.constant();
  if (kind == CommandKind::Mul && y.is_constant()) return x * y.constant();
  if (x.is_constant() && y.is_constant()) return fold(kind, x.constant(), y.constant());
  const bool commutes = kind != CommandKind::Div && kind != CommandKind::Less;
  if (x.is_constant() && commutes) return apply(kind, y, x);

  const Register a = in_register(x);
  const Register b = y.is_constant() ? nullptr : in_register(y - y.constant());
  const Register result = allocate();
  append(kind, *result, *a, b ? *b : kZero, y.constant());
  return result;
}

Value Assembler::both(const Value& x, const Value& y) {
  if (x.is_constant()) return y * x.constant();
  if (y.is_constant()) return x * y.constant();
  return apply(CommandKind::And, x, y);
}

void Assembler::skippable(CommandKind kind, const Value& x, const std::function<void()>& body) {
  append(kind, kZero, *in_register(x), kZero, 0);
  const std::size_t start = commands_.size();
  const auto before = known_;
  body();
  std::erase_if(known_, [&](const auto& entry) {
    const auto found = before.find(entry.first);
    return found == before.end() || found->second != entry.second;
  });
  const auto length = static_cast<std::int64_t>(commands_.size() - start);
  if (length > kLongestSkip) {
    overflow(fmt::format("a loop's body needs {} commands, and the sequencer can skip {}", length,
                         kLongestSkip));
  }
  commands_[start - 1].immediate = static_cast<std::int32_t>(length);
}

void Assembler::when(const Value& condition, const std::function<void()>& body) {
  if (!condition.is_constant()) {
    skippable(CommandKind::SkipIfZero, condition, body);
  } else if (condition.constant() != 0) {
    body();
  }
}

void Assembler::for_each(const Value& first, const Value& count,
                         const std::function<void(const Value&)>& body) {
  for_each_while(first, count, nullptr, body);
}

void Assembler::for_each_while(const Value& first, const Value& count, const Register& going,
                               const std::function<void(const Value&)>& body) {
  if (count.is_constant() && count.constant() <= 1) {
    if (count.constant() == 1) body(first);
    return;
  }
  if (open_loops_ == arch::kSequencerLoops) {
    return overflow(fmt::format(
        "one loop nest needs more than the sequencer's {} loops around its blocks: merge some "
        "of its loops",
        arch::kSequencerLoops));
  }
  const Register counter = variable(first);
  if (going) assign(*going, 1);
  skippable(CommandKind::Loop, count, [&] {
    known_.clear();
    ++open_loops_;
    body(counter);
    --open_loops_;
    assign(*counter, Value(counter) + 1);
    append(going ? CommandKind::EndWhile : CommandKind::EndLoop, kZero, going ? *going : kZero,
           kZero, 0);
  });
}

void Assembler::emit(CommandKind kind, int result, std::int32_t immediate) {
  append(kind, result, kZero, kZero, immediate);
}

void Assembler::wait_dma(const Value& ticket) {
  append(CommandKind::WaitDma, kZero, kZero, *in_register(ticket), 0);
}

}  // namespace synapse::codegen
