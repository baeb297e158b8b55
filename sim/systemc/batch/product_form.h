#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/systemc/batch/graph.h"

namespace synapse::sim::model {

/// A circuit whose stores get a product of two matrices in each period, and nothing else.
struct ProductForm {
  /// What a load gives in one iteration of the period.
  struct Sample {
    int stream = 0;
    int position = 0;
    bool operator==(const Sample&) const = default;
  };

  /// The tiles hold the right factor, and each iteration stores a row. Otherwise they hold the
  /// sums, each iteration adds a term, and the period's last iterations store the rows.
  bool holds_factor = false;
  arch::Opcode opcode = arch::Opcode::Nop;  ///< Its `b` is the left factor.
  std::vector<CircuitNode> initials;  ///< The constants and immediates that the sums start from.
  int threshold = 0;                  ///< Of the triggers that fire between periods.
  int least_period = 1;
  std::vector<int> stores;  ///< By column, in the order of their addresses.
  std::vector<int> left;    ///< The loads, by term where `holds_factor`, and else by row.
  /// By column. Where `holds_factor`, each has one for each term.
  std::vector<Sample> right;
  int last_position = 0;  ///< Among those.
};

/// The graph is not retimed.
std::optional<ProductForm> find_product(const Graph& graph, const ArrayProgram& program);

}  // namespace synapse::sim::model
