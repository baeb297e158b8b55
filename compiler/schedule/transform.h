#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/schedule/tree.h"

// Loop transformations. Each throws UserError where the tree has the wrong shape for it; whether
// the result keeps the dependences is for `Schedule` to judge.
namespace synapse::poly {

/// One of the loops around a statement: its depth from 0, or the index that it runs over.
using LoopName = std::variant<int, std::string>;

/// In order of appearance.
std::vector<std::string> statement_names(const TreeNode& tree);

/// The loops around the statement, outermost first, as functions of its indices.
std::vector<std::string> describe_loops(const TreeNode& tree, const std::string& statement);

TreeNode interchange(TreeNode tree, const std::string& statement, const LoopName& a,
                     const LoopName& b);
TreeNode reverse(TreeNode tree, const std::string& statement, const LoopName& loop);

/// Adds `factor` times the outer loop `by` to `loop`.
TreeNode skew(TreeNode tree, const std::string& statement, const LoopName& loop, const LoopName& by,
              std::int64_t factor);

/// Delays this statement alone by `amount` iterations of the loop.
TreeNode shift(TreeNode tree, const std::string& statement, const LoopName& loop,
               std::int64_t amount);

/// Tiles a loop for each size, from `first` inwards. Fixed sizes make new loops at once; with a
/// symbolic size or local memory, the band carries the tiling as an attribute.
TreeNode tile(TreeNode tree, const std::string& statement, const LoopName& first,
              const Tiling& tiling);

/// By a factor, or else completely.
TreeNode unroll(TreeNode tree, const std::string& statement, const LoopName& loop,
                std::optional<int> factor = std::nullopt);

TreeNode parallel(TreeNode tree, const std::string& statement, const LoopName& loop);

/// Merges the nest of `second` into that of `first`, until they share `depth` loops; by default,
/// as many as both have.
TreeNode fuse(TreeNode tree, const std::string& first, const std::string& second,
              std::optional<int> depth = std::nullopt);

/// Gives each step of the nearest sequence inside the loop a copy of the loop.
TreeNode distribute(TreeNode tree, const std::string& statement, const LoopName& loop);

/// Turns every tiling attribute into loops, with `values` for the symbolic sizes.
TreeNode strip_mine(TreeNode tree, const ir::Bindings& values);

}  // namespace synapse::poly
