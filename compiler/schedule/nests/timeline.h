#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/kernel.h"
#include "compiler/schedule/nests/affine.h"

// Turns a schedule's times into counted loops, one dimension after another.
namespace synapse::loops {

/// Some or all of the instances of a statement.
struct Piece {
  int statement = 0;  ///< A position in `Kernel::statements`.
  std::string name;   ///< The statement's, only where the piece is all of it.
  isl::map time;  ///< From an instance to the indices of the open loops, then the rest of its time.
};

/// Pieces inside the same loops.
struct Timeline {
  std::vector<Piece> pieces;
  Loops loops;
};

/// A piece for each statement that has an instance, or with `by_leaf` for each leaf that runs it.
Timeline make_timeline(const ir::Kernel& kernel, const isl::schedule& schedule, bool by_leaf);

/// Makes a loop of the next dimension of time that varies, unless it only orders whole pieces.
bool open_loop(const ir::Kernel& kernel, Timeline& timeline);

/// The first `count` dimensions of the times at which something runs.
isl::set busy_times(const std::vector<Piece>& pieces, int count);

/// Puts the pieces inside a new loop of one iteration.
void open_single_loop(Timeline& timeline);

/// The groups of pieces that run one after the other, each of which is one piece or shares a loop.
std::vector<Timeline> in_turn(Timeline timeline);

/// Where the next dimension orders whole pieces, lays their next loops end to end in one loop.
/// Returns false where there is no such loop.
bool concatenate(Timeline& timeline);

/// The statements over the open loops, in the order in which an iteration runs them; nothing where
/// an iteration still holds a loop.
std::optional<std::vector<ir::Statement>> loop_body(const ir::Kernel& kernel,
                                                    const Timeline& timeline);

/// The loops of a lone statement that runs in the order of its indices, which all count from 0.
/// Unlike `open_loop`, it keeps the loops of one iteration.
std::optional<Loops> own_loops(const ir::Kernel& kernel, const Timeline& timeline);

/// From a piece's instances to the indices of the first `count` loops.
isl::map indices_of(const Piece& piece, int count);

}  // namespace synapse::loops
