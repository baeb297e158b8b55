#include "compiler/schedule/search/transfers.h"

#include <algorithm>

#include "compiler/backend/array/tree_reader.h"
#include "compiler/ir/access.h"
#include "compiler/ir/query.h"
#include "compiler/schedule/nests/affine.h"

namespace synapse::compiler {
namespace {

/// It says what the DMA does, in the form that `Region::is_listed` asks for.
tilearray::Program transfer_program(const ir::Kernel& kernel, const loops::Nest& nest) {
  const ir::Statement& statement = nest.statements[0];
  tilearray::Builder builder(nest.name);
  for (const tilearray::Loop& loop : nest.loops) builder.loop(loop.name, loop.extent);
  const auto stream = [&](const ir::Access& access) {
    const ir::Buffer& buffer = kernel.buffers[access.buffer];
    tilearray::Stream made{builder.tensor(buffer.name, buffer.type, ir::static_shape(buffer))};
    for (const ir::Subscript& subscript : access.subscripts) {
      made.subscripts.push_back(subscript.affine
                                    ? loops::to_affine(*subscript.affine, statement.domain).value()
                                    : tilearray::Affine{});
    }
    return made;
  };
  const ir::Access& source = statement.ops[statement.value].access;
  const tilearray::Operand entry = builder.load(stream(statement.ops.front().access));
  const auto index = [&](const ir::Access& access) {
    return ir::is_affine(access) ? tilearray::Operand{} : entry;
  };
  const tilearray::Operand value = builder.load(stream(source), {}, index(source));
  builder.store(value, stream(statement.target), {}, tilearray::Node::Update::Overwrite,
                index(statement.target));
  return builder.program();
}

}  // namespace

OrRefusal<ArraySchedule> schedule_transfer(const ir::Kernel& kernel, const loops::Nest& nest,
                                           const Target& target) {
  OrRefusal<mapper::Mapped> mapped =
      mapper::try_map(transfer_program(kernel, nest), target.arch, target.options.mapper);
  if (!mapped) return pass_on(mapped);
  mapped->mapping.bounds.limit = "the DMA, which does it by a list";
  NestProgram program{.mapped = std::make_shared<const mapper::Mapped>(*std::move(mapped)),
                      .shared = nest.shared,
                      .source = nest.statements[0].source};
  for (int loop = 0; loop < std::ssize(nest.loops); ++loop) program.origins.push_back({loop});
  program.support = nest.statements[0].domain;
  program.support =
      isl::manage(isl_set_set_tuple_name(program.support->release(), nest.name.c_str()));
  return ArraySchedule{poly::mark(std::string(codegen::kListedMark), launch_tree(program)),
                       {{program, nest.statements}}};
}

}  // namespace synapse::compiler
