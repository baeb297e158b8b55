#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/mapper/mapper.h"

namespace synapse::mapper {

/// What an outside mapper decided. Nothing in it is checked yet.
struct OutsideMapping {
  struct Place {
    int node = 0;
    arch::Coord tile;
    int time = 0;
    std::optional<int> port;
    std::optional<int> context;
  };
  /// Over `link` where there is one, or else in a register of `file` up to the step `until`.
  struct Move {
    std::optional<int> link;
    int file = 0;
    std::optional<int> index;
    int until = 0;
  };
  struct Path {
    int consumer = 0;
    int operand = 0;
    std::vector<Move> moves;
  };

  std::string name;
  int ii = 1;
  int min_period = 1;  ///< It is raised to what the holds and drains need.
  std::vector<Place> places;
  std::vector<Path> paths;  ///< For any of the operands.
};

/// The program of `mapped` with the outside mapping in place of its own. Routes that are left out
/// are found at the given tiles and times, and the whole is verified. A refusal names the nodes
/// that are at fault, with their tiles and times.
OrRefusal<Mapped> adopt(const OutsideMapping& outside, const Mapped& mapped,
                        const arch::Architecture& arch);

}  // namespace synapse::mapper
