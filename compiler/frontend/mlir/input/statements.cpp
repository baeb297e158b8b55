#include "compiler/frontend/mlir/input/statements.h"

#include <isl/schedule.h>
#include <isl/set.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <span>

#include "compiler/ir/isl/context.h"

namespace synapse::frontend {
namespace {

using ir::OpKind;
using Role = ir::Buffer::Role;

bool is_linear(const isl::pw_aff& function) {
  return function.isa_aff() && !function.involves_locals();
}

bool same_access(const ir::Access& a, const ir::Access& b) {
  return a.buffer == b.buffer &&
         std::ranges::equal(a.subscripts, b.subscripts, [](const auto& x, const auto& y) {
           return x.op == y.op && (x.op >= 0 || x.affine->plain_is_equal(*y.affine));
         });
}

bool same_op(const ir::Op& a, const ir::Op& b) {
  return a.kind == b.kind && a.type == b.type && a.operands == b.operands &&
         a.integer == b.integer && a.is_strict == b.is_strict &&
         std::bit_cast<std::uint64_t>(a.real) == std::bit_cast<std::uint64_t>(b.real) &&
         (!a.index || a.index->plain_is_equal(*b.index)) && same_access(a.access, b.access);
}

/// The counters of `depth` loops, as the dimensions of a statement.
isl::multi_id counters(const std::string& statement, std::size_t depth) {
  isl::id_list ids(poly::context(), 0);
  for (std::size_t i = 0; i < depth; ++i) ids = ids.add(isl::id(poly::context(), counter_name(i)));
  return isl::multi_id(isl::space::unit(poly::context()).add_named_tuple(statement, depth), ids);
}

/// Copies what one store needs out of the graph.
class StatementWriter {
 public:
  StatementWriter(const Graph& graph, const Event& store, const std::string& name)
      : graph_(graph), store_(store), counters_(counters(name, store.loops.size())) {
    statement_.name = name;
    statement_.source = store.source;
    statement_.ends_loop = store.ends_loop;
    statement_.is_scratch = store.is_scratch;
  }

  ir::Statement write() {
    isl_set* domain = store_.domain.unbind_params(counters_).project_out_all_params().release();
    for (std::size_t i = 0; i < store_.loops.size(); ++i) {
      domain = isl_set_set_dim_name(domain, isl_dim_set, i, counter_name(i).c_str());
    }
    statement_.domain = isl::manage(domain);
    statement_.value = emit(store_.value);
    if (store_.condition) statement_.condition = emit(*store_.condition);
    statement_.target = access(store_.target);
    return statement_;
  }

 private:
  isl::pw_aff simplified(const isl::pw_aff& function) const {
    // A gist may replace a counter that has one value, so linear functions are left alone.
    return is_linear(function) ? function : function.gist(store_.domain).coalesce();
  }

  isl::pw_aff on_indices(const isl::pw_aff& function) const {
    const isl::multi_pw_aff bound =
        isl::multi_pw_aff(function).unbind_params_insert_domain(counters_);
    return isl::manage(isl_pw_aff_drop_unused_params(bound.at(0).release()));
  }

  ir::Access access(const Element& element) {
    ir::Access result{element.buffer};
    for (const Scalar subscript : element.subscripts) {
      const std::optional<isl::pw_aff>& form = graph_[subscript].affine;
      result.subscripts.push_back(form ? ir::Subscript{on_indices(simplified(*form))}
                                       : ir::Subscript{.op = emit(subscript)});
    }
    return result;
  }

  ir::Op convert(Scalar value) {
    const Expression& from = graph_[value];
    ir::Op op{.kind = from.kind,
              .type = from.type,
              .integer = from.integer,
              .real = from.real,
              .is_strict = from.is_strict};
    if (const std::optional<std::int64_t> constant = graph_.constant(value)) {
      return {.type = from.type, .integer = *constant};
    }
    if (from.holds && store_.domain.is_subset(*from.holds))
      return {.type = from.type, .integer = 1};
    if (from.holds && store_.domain.is_disjoint(*from.holds)) return {.type = from.type};
    if (from.affine && (from.kind == OpKind::Index || is_linear(simplified(*from.affine)))) {
      return {
          .kind = OpKind::Index, .type = op.type, .index = on_indices(simplified(*from.affine))};
    }
    if (from.kind == OpKind::Read) op.access = access(from.element);
    for (const Scalar operand : from.operands) op.operands.push_back(emit(operand));
    return op;
  }

  int emit(Scalar value) {
    if (const auto known = emitted_.find(value); known != emitted_.end()) return known->second;
    const ir::Op op = convert(value);
    std::vector<ir::Op>& ops = statement_.ops;
    const auto twin =
        std::ranges::find_if(ops, [&](const ir::Op& old) { return same_op(old, op); });
    const int position = static_cast<int>(twin - ops.begin());
    if (twin == ops.end()) ops.push_back(op);
    return emitted_[value] = position;
  }

  const Graph& graph_;
  const Event& store_;
  isl::multi_id counters_;
  ir::Statement statement_;
  std::map<Scalar, int> emitted_;
};

struct Nested {
  std::vector<int> loops;
  isl::set domain;
};

/// By halves, so that the depth stays small however many steps there are.
isl::schedule one_after_another(std::span<const isl::schedule> steps) {
  if (steps.empty()) return isl::schedule::from_domain(isl::union_set::empty(poly::context()));
  if (steps.size() == 1) return steps.front();
  const std::size_t half = steps.size() / 2;
  return isl::manage(isl_schedule_sequence(one_after_another(steps.first(half)).release(),
                                           one_after_another(steps.subspan(half)).release()));
}

/// The source's order of statements that share their first `depth` loops.
isl::schedule text_order(std::span<const Nested> statements, std::size_t depth) {
  const auto counter = [&](const Nested& statement) {
    return isl::union_pw_aff(statement.domain.space().identity_multi_aff_on_domain().at(depth));
  };
  std::vector<isl::schedule> steps;
  for (std::size_t count = 1; !statements.empty(); statements = statements.subspan(count)) {
    const Nested& first = statements.front();
    count = 1;
    if (first.loops.size() <= depth) {
      steps.push_back(isl::schedule::from_domain(first.domain));
      continue;
    }
    isl::union_pw_aff band = counter(first);
    while (count < statements.size() && statements[count].loops.size() > depth &&
           statements[count].loops[depth] == first.loops[depth]) {
      band = band.union_add(counter(statements[count++]));
    }
    steps.push_back(isl::manage(isl_schedule_insert_partial_schedule(
        text_order(statements.first(count), depth + 1).release(),
        isl::multi_union_pw_aff(band).release())));
  }
  return one_after_another(steps);
}

std::vector<ir::Kernel> split_at_programs(const Body& body, const std::string& name) {
  // ISL refuses to copy an order that is not set.
  const ir::Kernel empty{.name = name, .order = text_order({}, 0)};
  std::vector<ir::Kernel> kernels{empty};
  std::vector<std::vector<Nested>> nests(1);
  int count = 0;
  for (const Event& event : body.events) {
    if (event.kind == Event::Kind::Program) {
      kernels.push_back(empty);
      nests.emplace_back();
    } else if (event.kind == Event::Kind::Store) {
      const ir::Statement statement =
          StatementWriter(body.graph, event, fmt::format("S{}", count++)).write();
      kernels.back().statements.push_back(statement);
      nests.back().push_back({event.loops, statement.domain});
    }
  }
  for (std::size_t i = 0; i < kernels.size(); ++i) kernels[i].order = text_order(nests[i], 0);
  return kernels;
}

void for_each_access(ir::Kernel& kernel, const std::function<void(ir::Access&)>& visit) {
  for (ir::Statement& statement : kernel.statements) {
    visit(statement.target);
    for (ir::Op& op : statement.ops) {
      if (op.kind == OpKind::Read) visit(op.access);
    }
  }
}

/// For each buffer, how many kernels and programs use it.
std::vector<int> count_users(const Body& body, std::vector<ir::Kernel>& kernels) {
  std::vector<int> users(body.buffers.size());
  for (ir::Kernel& kernel : kernels) {
    std::set<int> used;
    for_each_access(kernel, [&](ir::Access& access) { used.insert(access.buffer); });
    for (const int buffer : used) ++users[buffer];
  }
  for (const Event& event : body.events) {
    for (const int buffer : event.buffers) ++users[buffer];
  }
  return users;
}

ir::Buffer make_buffer(const Storage& storage, const std::string& name) {
  ir::Buffer buffer{name, storage.type, {}, storage.role, storage.contents};
  for (const std::int64_t size : storage.shape) {
    buffer.shape.push_back(
        isl::space::unit(poly::context()).zero_aff_on_domain().add_constant(size));
  }
  return buffer;
}

}  // namespace

Statements make_statements(const Body& body, const std::string& name,
                           const std::vector<int>& results) {
  Statements made{.positions = std::vector<int>(body.buffers.size(), -1),
                  .kernels = split_at_programs(body, name)};
  const std::vector<int> users = count_users(body, made.kernels);
  std::vector<ir::Buffer> inside_parts;
  const auto keep = [&](std::size_t buffer, std::string_view stem, std::size_t number) {
    if (made.positions[buffer] >= 0) return;
    made.positions[buffer] = static_cast<int>(made.buffers.size());
    made.buffers.push_back(make_buffer(body.buffers[buffer], fmt::format("{}{}", stem, number)));
    inside_parts.push_back(made.buffers.back());
    if (users[buffer] > 1 && inside_parts.back().role != Role::Constant) {
      inside_parts.back().role = Role::Argument;
    }
  };
  for (std::size_t i = 0; i < body.buffers.size(); ++i) {
    if (body.buffers[i].role == Role::Argument) keep(i, "arg", i);
  }
  for (std::size_t i = 0; i < results.size(); ++i) keep(results[i], "result", i);
  for (std::size_t i = 0, others = 0; i < body.buffers.size(); ++i) {
    if (users[i] == 0 || made.positions[i] >= 0) continue;
    keep(i, body.buffers[i].role == Role::Constant ? "const" : "tmp", others++);
  }
  for (ir::Kernel& kernel : made.kernels) {
    kernel.buffers = inside_parts;
    for_each_access(kernel,
                    [&](ir::Access& access) { access.buffer = made.positions[access.buffer]; });
  }
  return made;
}

}  // namespace synapse::frontend
