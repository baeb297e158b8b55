#include "mappings/schedule_tree.h"

#include <isl/printer.h>
#include <isl/schedule.h>
#include <isl/schedule_node.h>

#include <cstdlib>
#include <memory>

#include "compiler/ir/access.h"
#include "compiler/ir/builder.h"
#include "compiler/schedule/dependence.h"
#include "support/error.h"

namespace synapse::mappings {
namespace {

/// One band over all statements, from each statement's function.
template <typename Function>
isl::multi_union_pw_aff band(const loops::Nest& nest, Function function) {
  isl::multi_union_pw_aff result;
  for (const ir::Statement& statement : nest.statements) {
    const isl::multi_union_pw_aff own(
        isl::multi_pw_aff(function(statement)).reset_range_tuple_id());
    result = result.is_null() ? own : result.union_add(own);
  }
  return result;
}

isl::multi_aff members(const isl::space& domain, const isl::aff_list& list) {
  return isl::multi_aff(domain.add_unnamed_tuple(list.size()), list);
}

/// The loops that the array spreads over its tiles, each within one step of the program's loop.
isl::multi_aff within_iteration(const ir::Statement& statement, const NestProgram& lowered) {
  const isl::space space = statement.domain.space();
  isl::aff_list list(space.ctx(), 0);
  for (const LoopOrigin& origin : lowered.origins) {
    if (origin.factor > 1)
      list = list.add(space.identity_multi_aff_on_domain().at(origin.loop).mod(origin.factor));
  }
  return members(space, list);
}

isl::schedule_node under(const isl::schedule_node& node, const char* mark,
                         const isl::multi_union_pw_aff& members) {
  return members.size() == 0 ? node : node.insert_partial_schedule(members).insert_mark(mark);
}

}  // namespace

isl::multi_aff to_iterations(const ir::Statement& statement, const NestProgram& lowered) {
  const isl::space space = statement.domain.space();
  isl::aff_list list(space.ctx(), 0);
  for (const LoopOrigin& origin : lowered.origins) {
    list = list.add(
        origin.loop < static_cast<int>(statement.domain.tuple_dim())
            ? space.identity_multi_aff_on_domain().at(origin.loop).scale_down(origin.factor).floor()
            : space.zero_aff_on_domain());
  }
  return members(space, list).set_range_tuple(codegen::kIterationTuple);
}

isl::schedule schedule_tree(const loops::Nest& nest, const NestProgram& lowered,
                            const codegen::Tiling& tiling) {
  isl::schedule body;
  for (const ir::Statement& statement : nest.statements) {
    const isl::schedule own = isl::schedule::from_domain(statement.domain);
    body = body.is_null() ? own : ir::in_sequence(body, own);
  }
  const isl::multi_pw_aff blocks = codegen::block_band(lowered.program(), tiling);
  isl::schedule_node node = body.root().child(0);
  node = under(node, "across the array",
               band(nest, [&](const ir::Statement& s) { return within_iteration(s, lowered); }));
  node = under(node, "array tiles and streams",
               band(nest, [&](const ir::Statement& s) { return to_iterations(s, lowered); }));
  node = under(node, "scratchpad blocks", band(nest, [&](const ir::Statement& s) {
                 return blocks.pullback(to_iterations(s, lowered));
               }));
  return node.schedule();
}

void check_contraction_schedule(const ir::Kernel& kernel, const loops::Nest& nest,
                                const isl::schedule& schedule) {
  const ir::Statement& statement = nest.statements.at(0);
  const ir::Accesses accesses = ir::accesses(kernel, statement);
  std::vector<poly::Dependence> dependences =
      poly::dependences(ir::loop_nest(statement.domain), accesses.reads, accesses.may_writes);
  // The reads and writes of a sum pair the same instances, so one kind stands for all three.
  std::erase_if(dependences, [](const poly::Dependence& dependence) {
    const isl::set distances = dependence.pairs.deltas();
    int carrying = 0;
    for (int loop = 0; loop < static_cast<int>(distances.tuple_dim()); ++loop) {
      carrying += distances.dim_max_val(loop).is_pos() ? 1 : 0;
    }
    return dependence.kind != poly::Dependence::Kind::Raw || carrying > 1;
  });
  if (const auto violation = poly::find_violation(statement.domain, dependences, schedule)) {
    throw InternalError("the schedule of {} is illegal: {}", nest.name, *violation);
  }
}

std::string to_text(const isl::schedule& schedule) {
  isl_printer* printer =
      isl_printer_set_yaml_style(isl_printer_to_str(schedule.ctx().get()), ISL_YAML_STYLE_BLOCK);
  const std::unique_ptr<isl_printer, decltype(&isl_printer_free)> printed(
      isl_printer_print_schedule(printer, schedule.get()), isl_printer_free);
  return std::unique_ptr<char, decltype(&std::free)>(isl_printer_get_str(printed.get()), std::free)
      .get();
}

}  // namespace synapse::mappings
