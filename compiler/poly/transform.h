#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/poly/tree.h"

// Loop transformations. Each throws UserError where the tree has the wrong shape for it; whether
// the result keeps the dependences is for `Schedule` to judge.
namespace synapse::poly {

/// One of the loops around a statement: its depth from 0, or the index that it runs over.
using LoopName = std::variant<int, std::string>;

/// In order of appearance.
std::vector<std::string> statement_names(const Node& tree);

/// The loops around the statement, outermost first, as functions of its indices.
std::vector<std::string> describe_loops(const Node& tree, const std::string& statement);

Node interchange(Node tree, const std::string& statement, const LoopName& a, const LoopName& b);
Node reverse(Node tree, const std::string& statement, const LoopName& loop);

/// Adds `factor` times the outer loop `by` to `loop`.
Node skew(Node tree, const std::string& statement, const LoopName& loop, const LoopName& by,
          std::int64_t factor);

/// Delays this statement alone by `amount` iterations of the loop.
Node shift(Node tree, const std::string& statement, const LoopName& loop, std::int64_t amount);

/// Tiles a loop for each size, from `first` inwards. Fixed sizes make new loops at once; with a
/// symbolic size or local memory, the band carries the tiling as an attribute.
Node tile(Node tree, const std::string& statement, const LoopName& first, const Tiling& tiling);

/// By a factor, or else completely.
Node unroll(Node tree, const std::string& statement, const LoopName& loop,
            std::optional<int> factor = std::nullopt);

Node parallel(Node tree, const std::string& statement, const LoopName& loop);

/// Merges the nest of `second` into that of `first`, until they share `depth` loops; by default,
/// as many as both have.
Node fuse(Node tree, const std::string& first, const std::string& second,
          std::optional<int> depth = std::nullopt);

/// Gives each step of the nearest sequence inside the loop a copy of the loop.
Node distribute(Node tree, const std::string& statement, const LoopName& loop);

/// Turns every tiling attribute into loops, with `values` for the symbolic sizes.
Node strip_mine(Node tree, const ir::Bindings& values);

}  // namespace synapse::poly
