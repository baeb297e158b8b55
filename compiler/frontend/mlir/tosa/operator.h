#pragma once

#include <functional>

#include "compiler/frontend/mlir/module.h"
#include "compiler/frontend/mlir/tosa/tensor.h"

namespace synapse::frontend::tosa {

/// Keeps products of sizes and attributes within 64 bits.
constexpr std::int64_t kMaxAttribute = std::int64_t{1} << 30;

/// One TOSA operation while it is lowered. MLIR verifies little of it, so whatever reads an operand
/// or an attribute here also checks it.
class Operator {
 public:
  explicit Operator(mlir::Operation* op);
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;

  mlir::Operation* operation() const { return op_; }
  Builder& builder() { return builder_; }
  Term number(mlir::Type type, std::int64_t value) { return Term::number(builder_, type, value); }
  Term index(std::int64_t value) { return number(builder_.getIndexType(), value); }

  Tensor input(unsigned position);
  Tensor input(unsigned position, std::size_t rank);
  Tensors inputs();
  /// The elements of an operand that must be known now.
  std::vector<std::int64_t> constant_input(unsigned position) const;
  mlir::Type result_element() const;

  bool flag(llvm::StringRef name) const;
  std::int64_t integer(llvm::StringRef name, std::int64_t least, std::int64_t most) const;
  std::vector<std::int64_t> integers(llvm::StringRef name, std::int64_t least,
                                     std::int64_t most = kMaxAttribute) const;
  /// A dimension of the first operand.
  std::size_t axis();
  /// The first or the second in `quantization_info`, or else 0, for data of this type.
  Term zero_point(unsigned position, mlir::Type type);

  template <typename... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    fail(op_, "{}: {}", name_of(op_), fmt::format(format, std::forward<Args>(args)...));
  }
  /// A condition on dynamic sizes becomes an assertion, which the importer decides.
  void require(Term condition, std::string_view rule);
  void require_type(mlir::Type actual, mlir::Type wanted, std::string_view what) const;
  /// That `operand` can be repeated to fill `shape`.
  void require_broadcast(const Tensor& operand, const Terms& shape, std::string_view rule);

  /// Checks these against the declared results, and erases the operation.
  void replace(const Tensors& results);

 private:
  void require_range(llvm::StringRef name, std::int64_t value, std::int64_t least,
                     std::int64_t most) const;

  mlir::Operation* op_;
  Builder builder_;
};

/// Kinds of element, as a set.
using Elements = unsigned;
constexpr Elements kBooleans = 1;
constexpr Elements kIntegers = 2;
constexpr Elements kFloats = 4;
constexpr Elements kNumbers = kIntegers | kFloats;
constexpr Elements kAnyElements = kBooleans | kNumbers;

Elements kind_of(mlir::Type element);

/// An operator that we accept.
struct Rule {
  std::string_view name;
  Elements elements;  ///< Of the first operand.
  std::vector<std::string_view> attributes;
  /// Returns the results, or nothing where it has dealt with the operation in another way.
  std::function<Tensors(Operator&)> lower;
};

std::vector<Rule> elementwise_rules();
std::vector<Rule> layout_rules();
std::vector<Rule> product_rules();
std::vector<Rule> reduction_rules();
std::vector<Rule> image_rules();

}  // namespace synapse::frontend::tosa
