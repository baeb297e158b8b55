#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "compiler/ir/kernel.h"
#include "compiler/mapper/formula.h"

namespace synapse::compiler::flatten {

/// The operations of a flattened loop, each once. Operands and computed subscripts are positions in
/// it, and affine functions are over ISL parameters. A **context** is an i1 that is known to hold.
class Values {
 public:
  const ir::Op& operator[](int value) const { return ops_[value]; }
  /// Of a read: how many of the loop's writes must come before it.
  int version(int value) const { return versions_[value]; }

  int add(ir::Op op, int version = 0);
  int integer(std::int64_t value, ir::Type type = ir::Type::I32);
  int truth(bool value) { return integer(value ? 1 : 0, ir::Type::I1); }
  int apply(ir::OpKind kind, int a, int b);
  int both(int a, int b) { return apply(ir::OpKind::And, a, b); }
  int negation(int a) { return apply(ir::OpKind::Xor, a, truth(true)); }
  int select(int condition, int if_true, int if_false);

  /// Whether the context leaves the condition only one outcome.
  std::optional<bool> decided(int condition, int context);
  /// The value, without the choices that the context has made.
  int under(int value, int context);

 private:
  using Key = std::tuple<ir::OpKind, ir::Type, std::vector<int>, std::int64_t, std::uint64_t,
                         std::string, int>;

  std::optional<std::int64_t> constant(int value) const;
  std::optional<int> simplified(const ir::Op& op);
  std::optional<int> simplified_choice(int condition, int if_true, int if_false);
  mapper::Literal literal(int condition);
  mapper::Literal choice(mapper::Literal condition, mapper::Literal if_true,
                         mapper::Literal if_false);

  std::vector<ir::Op> ops_;
  std::vector<int> versions_;
  std::map<Key, int> known_;
  mapper::Formula formula_;
  std::map<int, mapper::Literal> literals_;
};

}  // namespace synapse::compiler::flatten
