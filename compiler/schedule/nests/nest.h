#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "arch/architecture.h"
#include "compiler/ir/kernel.h"
#include "compiler/tilearray/program.h"

// A kernel as a sequence of perfect loop nests, each of which becomes one TileArray program.
namespace synapse::loops {

struct Nest {
  std::string name;
  std::vector<tilearray::Loop> loops;  ///< Outermost first.
  int shared = 0;                      ///< The leading loops that are enclosing `Serial` loops.
  /// In the order in which an iteration runs them, rewritten over the nest's indices. A domain may
  /// be a part of the nest.
  std::vector<ir::Statement> statements;
  /// The one statement accumulates, and has absorbed the zeroing of the elements that it writes.
  bool starts_at_zero = false;
  bool may_unroll = true;
  bool regroups_sums = false;  ///< It adds a float sum in another order than the source.
  bool keeps_order = false;  ///< Its loops are a user's, so no dataflow or block may reorder them.
  std::set<std::string> unrolled;  ///< The loops that a user has unrolled whole.
  /// Where the loops are only a box around the iterations that matter: those, with no tuple name.
  std::optional<isl::set> hull;

  /// Whether data may end its innermost loop.
  bool exits() const { return std::ranges::any_of(statements, &ir::Statement::ends_loop); }
  bool is_transfer() const { return std::ranges::any_of(statements, &ir::Statement::is_transfer); }
};

/// Statements that the array cannot run. They stand only at the top level.
struct HostPart {
  std::vector<std::string> statements;
  std::string reason;
};

struct Item;

/// A loop that carries a dependence between the items in it, so that the sequencer runs it.
struct Serial {
  tilearray::Loop loop;  ///< Its extent is affine in the enclosing `Serial` loops.
  std::vector<Item> body;
};

struct Item {
  std::variant<Nest, Serial, HostPart> content;
};

}  // namespace synapse::loops
