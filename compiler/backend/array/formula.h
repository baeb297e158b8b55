#pragma once

#include <isl/cpp.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "compiler/backend/array/assembler.h"

// Turns ISL's sets and functions of loop indices, which are ISL parameters, into commands.
namespace synapse::codegen {

/// The values of the enclosing sequencer loops, by name.
using Indices = std::map<std::string, Value>;

/// A quasi-affine function of indices. Outside its domain its value is arbitrary.
class Formula {
 public:
  Formula() = default;
  explicit Formula(const isl::pw_aff& function);

  const isl::pw_aff& function() const { return shared_->function; }
  std::int64_t min() const { return min_; }
  std::int64_t max() const { return max_; }
  bool is_constant() const { return min_ == max_; }

  Value evaluate(Assembler& assembler, const Indices& indices) const;

 private:
  /// Among all formulas of the same function.
  struct Shared {
    isl::pw_aff function;
    std::uint64_t identity = 0;
    std::optional<isl::ast_expr> expression;  ///< Built on first use.
  };
  friend std::uint64_t key_parts(const Formula& formula) { return formula.shared_->identity; }
  static Formula analyse(const isl::pw_aff& function);

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::int64_t min_ = 0;
  std::int64_t max_ = 0;
};

/// Whether the indices lie in `set`, given that they lie in `context`.
Value test(Assembler& assembler, const isl::set& set, const isl::set& context,
           const Indices& indices);

/// The least and the greatest value of one index, as functions of those that are not `inner`.
std::pair<Formula, Formula> index_bounds(const isl::set& domain, const std::string& index,
                                         std::span<const std::string> inner);

/// Emits loops over `names`, outermost first, that run the body once for each point of `domain`.
/// The indices so far lie in `context`, of which the domain is a part.
void scan(Assembler& assembler, const isl::set& domain, const isl::set& context,
          std::span<const std::string> names, const Indices& indices,
          const std::function<void(const Indices&)>& body);

/// By index: the register that holds 1 for as long as data has not ended its loop.
using Exits = std::map<std::string, Register>;

void scan(Assembler& assembler, const isl::set& domain, const isl::set& context,
          std::span<const std::string> names, const Indices& indices, const Exits& exits,
          const std::function<void(const Indices&)>& body);

}  // namespace synapse::codegen
