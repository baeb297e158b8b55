#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/ir/kernel.h"

// Writes kernels from text in ISL's notation:
//
//   KernelBuilder kernel("gemv", {"N"});
//   kernel.argument("A", Type::I32, {"N", 8}).argument("x", Type::I32, {8});
//   kernel.result("y", Type::I32, {"N"});
//   auto& s = kernel.statement("S[i, j] : 0 <= i < N and 0 <= j < 8");
//   s.write("y", {"i"}, s.read("y", {"i"}) + s.read("A", {"i", "j"}) * s.read("x", {"j"}));
//   return kernel.build();
namespace synapse::ir {

class StatementBuilder;

/// An operation of a statement that is being built.
struct Value {
  StatementBuilder* statement = nullptr;
  int op = 0;
};

Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
Value operator<(Value a, Value b);

/// An affine expression, as text or as a number.
struct Affine {
  Affine(std::string expression) : text(std::move(expression)) {}
  Affine(const char* expression) : text(expression) {}
  Affine(int number) : text(std::to_string(number)) {}
  Affine(std::int64_t number) : text(std::to_string(number)) {}
  std::string text;
};

/// Text is an affine subscript, and a value an indirect one.
using Subscripts = std::vector<std::variant<std::string, Value>>;

class StatementBuilder {
 public:
  StatementBuilder(const Kernel& kernel, const std::string& domain);

  Value constant(Type type, double value);
  Value index(const Affine& expression, Type type = Type::I32);
  Value read(const std::string& buffer, const Subscripts& subscripts);
  /// The type is that of the last operand, or i1 for a comparison.
  Value apply(OpKind kind, const std::vector<Value>& operands);
  Value cast(Value value, Type type, OpKind kind = OpKind::Cast);
  Value add(Op op);
  void write(const std::string& buffer, const Subscripts& subscripts, Value value,
             std::optional<Value> condition = std::nullopt);

  const Statement& statement() const { return statement_; }

 private:
  isl::pw_aff parse(const std::string& expression) const;
  Access access(const std::string& buffer, const Subscripts& subscripts) const;

  const Kernel& kernel_;
  std::string tuple_;
  Statement statement_;
};

class KernelBuilder {
 public:
  explicit KernelBuilder(std::string name, std::vector<std::string> parameters = {});
  KernelBuilder(const KernelBuilder&) = delete;
  KernelBuilder& operator=(const KernelBuilder&) = delete;

  /// Declare arguments first, then results, then the others.
  KernelBuilder& argument(const std::string& name, Type type, const std::vector<Affine>& shape);
  KernelBuilder& result(const std::string& name, Type type, const std::vector<Affine>& shape);
  KernelBuilder& temporary(const std::string& name, Type type, const std::vector<Affine>& shape);
  KernelBuilder& buffer(const std::string& name, Type type, const std::vector<Affine>& shape,
                        Buffer::Role role, std::vector<std::byte> contents = {});

  /// `domain` reads `S[i, j] : 0 <= j <= i < N`.
  StatementBuilder& statement(const std::string& domain);

  /// The validated kernel. `order` gives each instance a time, as in
  /// `S[i] -> [i, 0, 0]; T[i, j] -> [i, 1, j]`. Without it, each statement is a loop nest of its
  /// own, and they run in the order of their declaration.
  Kernel build(const std::string& order = "") const;

 private:
  Kernel kernel_;
  std::deque<StatementBuilder> statements_;
};

/// One band over the statement's indices, in their order.
isl::schedule loop_nest(const isl::set& domain);

/// All of `first`, then all of `second`. Either may be empty.
isl::schedule in_sequence(const isl::schedule& first, const isl::schedule& second);

}  // namespace synapse::ir
