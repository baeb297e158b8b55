#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "arch/architecture.h"
#include "compiler/ir/kernel.h"
#include "compiler/mapper/mapper.h"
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

/// Distributes the statements over nests, as far as the dependences allow. With a schedule, the
/// loops are that schedule's, and what it fuses stays fused. With an architecture, statements also
/// stay together where they fit it and that pays.
std::vector<Item> split_into_nests(const ir::Kernel& kernel,
                                   const std::optional<isl::schedule>& schedule = std::nullopt,
                                   const arch::Architecture* arch = nullptr);

/// The most source iterations in one iteration of a mapped nest.
inline constexpr int kMaxUnroll = 16;

struct MappedNest {
  /// Its loops are the nest's, in order; an unrolled one has fewer iterations, each of which does
  /// `unroll[loop]` neighbouring ones. Its tensors have the buffers' names.
  mapper::Mapped mapped;
  std::vector<int> unroll;
  /// By loop: whether a launch may cover only a part of it. A shared loop always may.
  std::vector<bool> splittable;
  /// Whether blocks of the unshared loops may run in any order of those loops. If not, each launch
  /// must be a contiguous range of the iterations, and the launches must keep their order.
  bool permutable = false;
};

/// Lowers a nest to a program, unrolls it where that pays, and maps it.
/// Throws UserError, saying what would work, where the architecture cannot run it.
MappedNest map_nest(const ir::Kernel& kernel, const Nest& nest, const arch::Architecture& arch,
                    const mapper::MapOptions& options);

}  // namespace synapse::loops
