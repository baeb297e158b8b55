#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "arch/command.h"
#include "support/refusal.h"

namespace synapse::codegen {

/// A general register of the sequencer, which is free again when its last holder goes.
using Register = std::shared_ptr<const int>;

/// A constant plus multiples of registers. Sums cost no command until the value is used, so a value
/// must be used before any of its registers changes. Truth is 1 or 0.
class Value {
 public:
  struct Term {
    Register reg;
    std::int64_t factor = 1;
  };

  Value(std::int64_t constant = 0) : constant_(constant) {}
  Value(const Register& reg) : terms_{{reg}} {}

  bool is_constant() const { return terms_.empty(); }
  std::int64_t constant() const { return constant_; }
  const std::vector<Term>& terms() const { return terms_; }

  Value& operator+=(const Value& other);
  Value scaled(std::int64_t factor) const;

 private:
  std::int64_t constant_ = 0;
  std::vector<Term> terms_;
};

inline Value operator+(Value a, const Value& b) { return a += b; }
inline Value operator-(Value a, const Value& b) { return a += b.scaled(-1); }
inline Value operator*(const Value& a, std::int64_t factor) { return a.scaled(factor); }

/// Writes the sequencer's program, folding what is constant. It must outlive its registers.
class Assembler {
 public:
  /// What happens when the sequencer's registers, loops or skips run out.
  enum class Overflow : std::uint8_t {
    Throw,   ///< A UserError.
    Record,  ///< The first is kept as `refusal`, and the commands are then of no use.
  };

  Assembler() : Assembler(Overflow::Throw) {}
  explicit Assembler(Overflow overflow);
  Assembler(const Assembler&) = delete;
  Assembler& operator=(const Assembler&) = delete;

  /// A new register that holds the value.
  Register variable(const Value& value);
  void assign(int reg, const Value& value);

  /// `kind` is one of the arithmetic commands.
  Value apply(arch::CommandKind kind, const Value& x, const Value& y);
  Value min(const Value& x, const Value& y) { return apply(arch::CommandKind::Min, x, y); }
  Value max(const Value& x, const Value& y) { return apply(arch::CommandKind::Max, x, y); }
  Value less(const Value& x, const Value& y) { return apply(arch::CommandKind::Less, x, y); }
  Value both(const Value& x, const Value& y);

  void when(const Value& condition, const std::function<void()>& body);
  /// Runs the body for `count` values from `first` on.
  void for_each(const Value& first, const Value& count,
                const std::function<void(const Value&)>& body);
  /// The same, but a pass that sets `going` to 0 is the last. It may be null.
  void for_each_while(const Value& first, const Value& count, const Register& going,
                      const std::function<void(const Value&)>& body);

  void emit(arch::CommandKind kind, int result = arch::reg::kZero, std::int32_t immediate = 0);
  void wait_dma(const Value& ticket);

  const std::vector<arch::Command>& commands() const { return commands_; }
  const std::optional<Refusal>& refusal() const { return refusal_; }

 private:
  void overflow(std::string reason);
  Register allocate();
  Register in_register(const Value& value);
  void append(arch::CommandKind kind, int result, int a, int b, std::int64_t immediate);
  /// Emits a command that may skip the body, then the body.
  void skippable(arch::CommandKind kind, const Value& x, const std::function<void()>& body);

  std::vector<arch::Command> commands_;
  std::bitset<arch::reg::kCount> in_use_;
  std::map<int, std::int64_t> known_;  ///< Registers whose contents are certain here.
  int open_loops_ = 0;
  Overflow overflow_;
  std::optional<Refusal> refusal_;
};

}  // namespace synapse::codegen
