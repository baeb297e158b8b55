#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/tilearray/lowering/graph.h"
#include "support/refusal.h"

namespace synapse::loops {

struct Parallelism {
  std::vector<bool> carries;  ///< By loop: whether accesses in two of its iterations conflict.
  bool permutable = true;     ///< As in `NestProgram`.
  /// By loop that carries something: the two accesses, in the user's terms.
  std::vector<std::string> conflicts;
  bool wavefront = true;  ///< Nothing conflicts within one pass of the innermost loop.
};

/// Adds an ordering for each dependence through memory within one iteration of the shared loops.
/// The `carried` loads matter only when that many inner loops start again.
OrRefusal<Parallelism> try_order_accesses(Graph& graph, int shared_loops,
                                          const std::map<NodeId, int>& carried);

/// Orders a load after the one that read its element a few iterations earlier, as in a stencil. In
/// one step, the two would wait for the same bank throughout the loop, whatever the layout.
void stagger_rereads(Graph& graph);

}  // namespace synapse::loops
