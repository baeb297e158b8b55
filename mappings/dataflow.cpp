#include "mappings/dataflow.h"

#include <algorithm>
#include <climits>
#include <numeric>
#include <ranges>

#include "compiler/backend/array/streams.h"
#include "mappings/stagger.h"
#include "mappings/systolic.h"

namespace synapse::mappings {
namespace {

constexpr int kGridAttempts = 12;
/// How many ways of interleaving sums a grid tries before it does without.
constexpr int kInterleavings = 3;
constexpr int kRowsInStep = 4;

/// The loops by the tensors that use them, each kind in the nest's order.
struct Kinds {
  std::vector<int> left;       ///< With the output: M of a GEMM.
  std::vector<int> right;      ///< With the output: N.
  std::vector<int> reduction;  ///< K.
  std::vector<int> batch;
};

std::int64_t extent(const Contraction& contraction, int loop) {
  return contraction.loops[loop].extent.constant;
}

/// Gives a loop of one iteration to each of the first three kinds that has none.
Kinds classify(Contraction& contraction) {
  Kinds kinds;
  for (int loop = contraction.shared; loop < std::ssize(contraction.loops); ++loop) {
    const bool left = contraction.left.uses(loop);
    const bool right = contraction.right.uses(loop);
    if (!contraction.output.uses(loop)) {
      kinds.reduction.push_back(loop);
    } else if (left == right) {
      kinds.batch.push_back(loop);
    } else {
      (left ? kinds.left : kinds.right).push_back(loop);
    }
  }
  for (std::vector<int>* kind : {&kinds.left, &kinds.right, &kinds.reduction}) {
    if (!kind->empty()) continue;
    kind->push_back(static_cast<int>(contraction.loops.size()));
    contraction.loops.push_back({"once" + std::to_string(contraction.loops.size()), {1}});
  }
  return kinds;
}

/// The loop that fills the most of that many lanes.
int best_spread(const Contraction& contraction, std::vector<int> loops, int lanes) {
  if (contraction.spreads_inner_loops) std::ranges::reverse(loops);
  return std::ranges::max(loops, {}, [&](int loop) {
    const std::int64_t count = extent(contraction, loop);
    return static_cast<double>(count) / static_cast<double>(codegen::ceil_div(count, lanes));
  });
}

/// The steps that a sum takes from one row of a stationary dataflow to the next.
int skew(const Contraction& contraction, const arch::Architecture& arch) {
  const arch::Opcode mac = multiply_add(contraction);
  return arch.latency(mac) - arch.operand_delay(mac, 0);
}

/// The shortest period on that many rows: one array tile's stationary values wait in the shadow
/// registers until the sums have come down.
int shortest_period(const Contraction& contraction, Dataflow dataflow, int rows,
                    const arch::Architecture& arch) {
  if (dataflow == Dataflow::OutputStationary) return rows;
  return 1 + (rows - 1) * skew(contraction, arch);
}

Roles assign_roles(const Contraction& contraction, const Kinds& kinds, Dataflow dataflow,
                   const arch::Architecture& arch) {
  const bool output = dataflow == Dataflow::OutputStationary;
  const bool input = dataflow == Dataflow::InputStationary;
  const std::vector<int>& along_rows = output ? kinds.left : kinds.reduction;
  const std::vector<int>& along_columns = input ? kinds.left : kinds.right;
  const std::vector<int>& streamed = output ? kinds.reduction : (input ? kinds.right : kinds.left);

  const int rows = std::min(arch.rows(), contraction.most_side.value_or(INT_MAX));
  const int columns = std::min(arch.columns(), contraction.most_side.value_or(INT_MAX));
  Roles roles{best_spread(contraction, along_rows, rows),
              best_spread(contraction, along_columns, columns)};
  // A period takes in loops until it is long enough to hide the change of array tile well.
  auto first = streamed.end();
  const int enough = std::max(16, 2 * shortest_period(contraction, dataflow, rows, arch));
  for (std::int64_t length = 1;
       first != streamed.begin() && (length < enough || contraction.epilogue);) {
    length *= extent(contraction, *--first);
  }
  roles.period.assign(first, streamed.end());
  roles.outer.resize(contraction.shared);
  std::iota(roles.outer.begin(), roles.outer.end(), 0);
  roles.outer.insert(roles.outer.end(), kinds.batch.begin(), kinds.batch.end());
  roles.outer.insert(roles.outer.end(), streamed.begin(), first);
  const auto [outermost, next] =
      output ? std::pair(&along_rows, &along_columns) : std::pair(&along_columns, &along_rows);
  roles.outer.insert(roles.outer.end(), outermost->begin(), outermost->end());
  roles.outer.insert(roles.outer.end(), next->begin(), next->end());
  return roles;
}

OrRefusal<void> require_units(const Contraction& contraction, const arch::Architecture& arch) {
  using arch::Unit;
  const bool real = ir::is_float(contraction.output.tensor.type);
  for (Unit unit : {real ? Unit::Fmul : Unit::Mul, real ? Unit::Fadd : Unit::Add}) {
    if (std::ranges::none_of(arch.tiles(),
                             [&](const arch::Tile& tile) { return tile.units.contains(unit); })) {
      return refuse("{} needs the unit `{}`, which no tile has: add it to tile_defaults.fu_types",
                    contraction.name, name(unit));
    }
  }
  if (std::ranges::none_of(arch.tiles(), &arch::Tile::has_memory)) {
    return refuse(
        "{} needs the unit `mem`, which no tile has: add it to a tile's fu_types, or set "
        "scratchpad.tiles to west_south",
        contraction.name);
  }
  return {};
}

/// A dataflow on a grid.
struct Arrangement {
  Roles roles;
  Grid grid;
  int ii = 1;
  double steps = 0;  ///< For the spread loops and the period, which is padded where it is short.
};

Arrangement arrange(const Contraction& contraction, Dataflow dataflow, const Roles& roles,
                    const Grid& grid, const arch::Architecture& arch) {
  // A sum that stays in its tile has to wait for its own last multiply-add.
  const int ii = dataflow == Dataflow::OutputStationary
                     ? std::max(arch.feedback_latency(multiply_add(contraction)), roles.sums())
                     : 1;
  std::int64_t period = 1;
  for (int loop : roles.period) period *= extent(contraction, loop);
  period = std::max<std::int64_t>(period, shortest_period(contraction, dataflow, grid.rows, arch));
  const auto passes = [&](int loop) {
    return static_cast<double>(
        codegen::ceil_div(extent(contraction, loop), roles.factor(loop, grid)));
  };
  return {roles, grid, ii,
          passes(roles.rows) * passes(roles.columns) * static_cast<double>(period) * ii};
}

/// The fastest first. Other sums fill the steps in which one waits for itself, and more sums than
/// that may divide a loop better. Each later choice has fewer, and so needs fewer registers.
std::vector<Arrangement> arrangements(const Contraction& contraction, Dataflow dataflow,
                                      const Roles& roles, const Grid& grid,
                                      const arch::Architecture& arch) {
  std::vector<Arrangement> found = {arrange(contraction, dataflow, roles, grid, arch)};
  const int most = std::min({2 * found[0].ii - 1, arch.control_words(), arch.stream_contexts()});
  for (int sums = 2; sums <= most; ++sums) {
    for (int Roles::* along : {&Roles::column_sums, &Roles::row_sums}) {
      // Each sum along the columns takes a slot of the links on which an epilogue's operands climb.
      if (along == &Roles::column_sums && finishing_rows(contraction) > 1) continue;
      Roles interleaved = roles;
      interleaved.*along = sums;
      Arrangement next = arrange(contraction, dataflow, interleaved, grid, arch);
      if (next.steps < found.back().steps) found.push_back(std::move(next));
    }
  }
  std::ranges::reverse(found);
  if (found.size() > kInterleavings + 1)
    found.erase(found.begin() + kInterleavings, found.end() - 1);
  return found;
}

std::vector<Grid> above_free_rows(const std::vector<Grid>& grids, int count) {
  const auto is_whole = [&](const Grid& grid) {
    return grid.skipped_y.empty() && grid.rows > count;
  };
  std::vector<Grid> raised;
  for (Grid grid : grids | std::views::filter(is_whole)) {
    grid.south_west.y += count;
    grid.rows -= count;
    // The loads of sums that take turns along 13 or 14 rows find no layout in 16 banks.
    if (count > 1 && grid.rows > kRowsInStep) grid.rows -= grid.rows % kRowsInStep;
    raised.push_back(grid);
  }
  return raised;
}

using MappedGrid = std::pair<Arrangement, mapper::Mapped>;

OrRefusal<MappedGrid> map_on_best_grid(const Contraction& contraction, Dataflow dataflow,
                                       const Roles& roles, const arch::Architecture& arch) {
  const auto most = [&](int loop) {
    return std::min<std::int64_t>(extent(contraction, loop),
                                  contraction.most_side.value_or(INT_MAX));
  };
  std::vector<Grid> grids =
      usable_grids(arch, multiply_add(contraction), most(roles.rows), most(roles.columns));
  if (const int count = finishing_rows(contraction)) grids = above_free_rows(grids, count);
  if (grids.empty()) {
    return refuse("{} needs a tile that can both multiply and add, and is linked to a memory tile",
                  contraction.name);
  }
  std::vector<std::vector<Arrangement>> ranked;
  ranked.reserve(grids.size());
  for (const Grid& grid : grids)
    ranked.push_back(arrangements(contraction, dataflow, roles, grid, arch));
  const Arrangement smallest = ranked.back().back();
  std::ranges::stable_sort(ranked, {}, [](const auto& choices) { return choices[0].steps; });
  const auto memory_tiles = std::ranges::count_if(arch.tiles(), &arch::Tile::has_memory);
  const auto map_on = [&](const Arrangement& choice, const mapper::MapOptions& options) {
    return mapper::try_map(systolic_program(contraction, dataflow, choice.roles, choice.grid, arch),
                           arch, options)
        .map([&](mapper::Mapped mapped) { return MappedGrid(choice, std::move(mapped)); });
  };
  int attempts = 0;
  for (const std::vector<Arrangement>& choices : ranked) {
    const Grid& grid = choices[0].grid;
    if (grid.columns > memory_tiles || grid.rows + grid.columns > arch::kLoadPorts * memory_tiles)
      continue;
    const bool is_line = grid.rows == 1 || grid.columns == 1;
    if (++attempts > (is_line ? 2 : 1) * kGridAttempts) continue;
    // Where its routes clash, a smaller grid leaves more links free.
    for (const Arrangement& choice : choices) {
      if (OrRefusal<MappedGrid> mapped = map_on(choice, {.max_ii = choice.ii})) return mapped;
    }
    if (contraction.epilogue) break;
  }
  if (contraction.epilogue) return refuse("the links have no room for the epilogue's operands");
  return map_on(smallest, {});
}

/// Whether only the rows' skew keeps the streamed operand's loads in different banks.
bool needs_stagger(const Contraction& contraction, Dataflow dataflow, const Roles& roles,
                   const arch::Architecture& arch) {
  if (dataflow == Dataflow::OutputStationary || skew(contraction, arch) == 1) return false;
  const TensorAccess& streamed =
      dataflow == Dataflow::InputStationary ? contraction.right : contraction.left;
  return !streamed.subscripts.empty() && streamed.subscripts.back().coefficient(roles.rows) == 0;
}

/// Says whether a float sum is still added in the source's order.
void note_regrouping(const Contraction& contraction, const Kinds& kinds, Dataflow dataflow,
                     const Roles& roles, const Grid& grid, compiler::NestProgram& program) {
  if (!ir::is_float(contraction.output.tensor.type)) return;
  const bool in_tiles = dataflow == Dataflow::OutputStationary;
  const bool is_bundled = contraction.bundled_loop.has_value();
  if (!in_tiles && !is_bundled && !contraction.subtracts && grid.rows == 1 &&
      kinds.reduction.size() == 1)
    return;
  program.regrouped = contraction.output.tensor.name;
  if (in_tiles && !is_bundled && contraction.starts_at_zero && contraction.shared == 0 &&
      !contraction.subtracts && roles.period == kinds.reduction)
    program.sum_loop = static_cast<int>(roles.outer.size());
}

}  // namespace

OrRefusal<compiler::NestProgram> map_dataflow(Contraction contraction, Dataflow dataflow,
                                              const arch::Architecture& arch) {
  if (const OrRefusal<void> units = require_units(contraction, arch); !units) return pass_on(units);
  const Kinds kinds = classify(contraction);
  const Roles roles = assign_roles(contraction, kinds, dataflow, arch);
  OrRefusal<MappedGrid> best = map_on_best_grid(contraction, dataflow, roles, arch);
  if (!best) return pass_on(best);
  auto& [chosen, mapped] = *best;
  if (needs_stagger(contraction, dataflow, roles, arch))
    mapped = stagger_loads(std::move(mapped), chosen.grid.rows, arch);

  compiler::NestProgram result{.mapped = std::make_shared<const mapper::Mapped>(std::move(mapped)),
                               .permutable = true,
                               .shared = contraction.shared,
                               .dataflow = std::string(name(dataflow)),
                               .source = contraction.source};
  note_regrouping(contraction, kinds, dataflow, roles, chosen.grid, result);
  for (int loop : roles.outer) {
    result.origins.push_back({loop, chosen.roles.factor(loop, chosen.grid)});
    result.splittable.push_back(true);
  }
  for (int loop : roles.period) {
    result.origins.push_back({loop});
    result.splittable.push_back(loop == roles.period[0] && !contraction.epilogue);
  }
  if (contraction.bundled_loop) {
    const tilearray::Bundling& bundling = *contraction.left.tensor.bundling;
    compiler::LoopOrigin& origin =
        *std::ranges::find(result.origins, *contraction.bundled_loop, &compiler::LoopOrigin::loop);
    origin = {origin.loop, origin.factor * bundling.parts, bundling.parts, bundling.distance};
  }
  return result;
}

}  // namespace synapse::mappings
