#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/schedule/tree.h"

// The loops that run a tree. ISL generates the affine ones, and symbolic tiles are strip-mined
// here.
namespace synapse::poly {

/// Expressions are C, with `min`, `max` and `floord` as in ISL.
struct Ast {
  enum class Kind : std::uint8_t {
    Block,
    For,   ///< Of the counter `name`; `values` are its first value, the test and the step.
    If,    ///< `values` is the condition; there may be a second child.
    Let,   ///< Names its one value for the rest of the enclosing block.
    Call,  ///< Of the statement `name`; `values` are its indices.
    Mark,
  };

  Kind kind = Kind::Block;
  std::string name;
  std::vector<std::string> values;
  std::vector<Ast> children;
  bool parallel = false;
};

/// Writes ISL's expressions as C. An id that starts with `$` loses the `$`, or takes its alias.
struct ExprWriter {
  std::string parameter_suffix;  ///< Added to every other id.
  std::map<std::string, std::string> aliases;

  std::string operator()(const isl::ast_expr& expr) const;
  /// Of parameters alone, and simplified by what `known` says of them.
  std::string operator()(const isl::pw_aff& function, const isl::set& known) const;
  std::string operator()(const isl::set& condition, const isl::set& known) const;
};

/// A function of a statement's indices, in their names.
std::string describe_function(const isl::pw_aff& function, const isl::set& domain);

struct AstOptions {
  /// `Separate` splits loops until no condition is left in them; `Atomic` never splits one.
  enum class Splitting : std::uint8_t { Default, Atomic, Separate };

  Splitting splitting = Splitting::Default;
  std::optional<isl::set> known;  ///< What may be assumed of the parameters.
  std::string counter_prefix = "c";
  std::string parameter_suffix;
};

/// A mark appears once for each iteration of the loops around it, with all that it covers.
Ast generate_ast(const TreeNode& tree, const AstOptions& options = {});

}  // namespace synapse::poly
