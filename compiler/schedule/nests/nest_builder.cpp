#include "compiler/schedule/nests/nest_builder.h"

#include <algorithm>

#include "compiler/schedule/nests/accumulation.h"
#include "compiler/schedule/nests/host_reasons.h"
#include "compiler/schedule/nests/lookups.h"
#include "compiler/schedule/nests/strip_mine.h"

namespace synapse::loops {

NestBuilder::NestBuilder(const ir::Kernel& kernel, const arch::Architecture* arch)
    : kernel_(kernel), arch_(arch), reasons_(host_reasons(kernel)) {}

Timeline NestBuilder::timeline(const isl::schedule& schedule) const {
  // The host runs whole statements.
  return make_timeline(kernel_, schedule, std::ranges::all_of(reasons_, &std::string::empty));
}

std::optional<HostPart> NestBuilder::host_part(const Timeline& group) const {
  HostPart part;
  for (const Piece& piece : group.pieces) {
    part.statements.push_back(piece.name);
    if (part.reason.empty()) part.reason = reasons_[piece.statement];
  }
  if (part.reason.empty()) return std::nullopt;
  return part;
}

std::optional<Nest> NestBuilder::perfect_nest(Timeline timeline, bool sink) const {
  const int shared = static_cast<int>(timeline.loops.size());
  const auto any = [&](bool ir::Statement::* flag) {
    return std::ranges::any_of(timeline.pieces, [&](const Piece& piece) {
      return kernel_.statements[piece.statement].*flag;
    });
  };
  const bool exits = any(&ir::Statement::ends_loop);
  if ((exits && sink) || (any(&ir::Statement::is_transfer) && timeline.pieces.size() > 1))
    return std::nullopt;
  if (std::optional<Loops> loops = exits ? std::nullopt : own_loops(kernel_, timeline))
    return nest_of(shared, *loops, {kernel_.statements[timeline.pieces[0].statement]});
  std::optional<std::vector<ir::Statement>> body;
  do {
    if (open_loop(kernel_, timeline)) continue;
    body = loop_body(kernel_, timeline);
    if (!body && !(sink && concatenate(timeline))) return std::nullopt;
  } while (!body);
  // An exit ends the whole launch.
  if (exits && std::ssize(timeline.loops) > shared + 1) return std::nullopt;
  return nest_of(shared, timeline.loops, *body);
}

Nest NestBuilder::nest_of(int shared, Loops loops, std::vector<ir::Statement> body) const {
  Nest nest{.name = kernel_.name + "." + body.back().name,
            .loops = std::move(loops),
            .shared = shared,
            .statements = std::move(body)};
  if (nest.exits() || nest.is_transfer()) {
    nest.may_unroll = false;
    return nest;
  }
  nest = strip_mine_divisions(std::move(nest));
  return arch_ ? look_up_in_parts(kernel_, nest, *arch_) : nest;
}

std::vector<Item> NestBuilder::finish(std::vector<Item> items) const {
  absorb_zero_fills(kernel_, items);
  if (items.size() == 1) {
    if (auto* nest = std::get_if<Nest>(&items[0].content)) nest->name = kernel_.name;
  }
  return items;
}

}  // namespace synapse::loops
