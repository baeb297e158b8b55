#include "compiler/passes/flatten/paths.h"

#include <fmt/format.h>
#include <isl/ast_build.h>

#include <algorithm>
#include <ranges>

#include "compiler/ir/isl/affine.h"
#include "compiler/ir/isl/context.h"
#include "compiler/passes/helpers.h"
#include "compiler/schedule/nests/affine.h"
#include "support/error.h"

namespace synapse::compiler::flatten {
namespace {

std::string counter_id(int depth) { return fmt::format("c{}", depth); }

isl::set as_parameters(const isl::set& set) { return set.bind(counter_ids(set.space())); }

isl::pw_aff as_parameters(const isl::pw_aff& function) {
  return function.bind_domain(counter_ids(function.domain().space()));
}

/// The values that the first `count` counters take where some statement of the node runs.
isl::set busy_counters(const poly::TreeNode& node, int count) {
  isl::set busy = isl::set::empty(isl::space::unit(poly::context()).add_unnamed_tuple(count));
  poly::instances(node).foreach_set([&](const isl::set& instances) {
    busy =
        busy.unite(isl::manage(isl_set_reset_tuple_id(loops::leading(instances, count).release())));
  });
  return busy.coalesce();
}

}  // namespace

isl::multi_id counter_ids(const isl::space& space) {
  std::vector<std::string> names;
  for (int depth = 0; depth < isl_space_dim(space.get(), isl_dim_set); ++depth)
    names.push_back(counter_id(depth));
  return poly::as_parameters(space, names);
}

Walker::Walker(ir::Kernel& kernel, const poly::TreeNode& nest, int depth, const std::string& prefix,
               Values& values, Stops stops)
    : kernel_(kernel),
      depth_(depth),
      values_(values),
      stops_(stops),
      outer_(as_parameters(busy_counters(nest, depth))) {
  add_instructions(nest, {}, prefix);
}

isl::set Walker::visited(const std::vector<int>& loops) const {
  return loops.empty() ? outer_ : loops_[loops.back()].visited;
}

/// A loop with no iteration still runs one, in which no statement's guard holds.
Walker::Loop Walker::make_loop(const poly::TreeNode& node, const std::vector<int>& around) const {
  const int depth = depth_ + static_cast<int>(around.size());
  const isl::set outside = visited(around);
  const isl::set busy = busy_counters(node, depth + 1);
  const isl::pw_aff counter = poly::parameter(counter_id(depth));
  if (ir::open_depth(busy) == depth + 1) {
    const isl::set always = outside.space().universe_set();
    return {.depth = depth,
            .first = poly::constant(0),
            .repeats = always,
            .visited = outside.intersect(counter.ge_set(poly::constant(0)))
                           .intersect(counter.lt_set(poly::constant(ir::kOpenTrips)))};
  }
  const isl::set own = isl::manage(isl_set_move_dims(
      isl_set_from_params(as_parameters(busy).release()), isl_dim_set, 0, isl_dim_param, depth, 1));
  const isl::pw_aff first = poly::least(own, 0);
  const isl::pw_aff last = poly::greatest(own, 0);
  const isl::set inside = counter.ge_set(first).intersect(counter.le_set(last));
  return {.depth = depth,
          .counter = 0,
          .first = first.union_add(poly::constant(0).subtract_domain(first.domain())),
          .repeats = counter.lt_set(last),
          .visited = outside.intersect(inside.unite(first.domain().complement())).coalesce()};
}

void Walker::add_instructions(const poly::TreeNode& node, std::vector<int> loops,
                              const std::string& prefix) {
  if (node.instances) {
    node.instances->foreach_set([&](const isl::set& instances) {
      const int number = ir::statement_index(kernel_, poly::tuple_name(instances));
      const ir::Statement& statement = kernel_.statements[number];
      instructions_.push_back({Instruction::Kind::Statement, number, loops});
      if (statement.target.subscripts.empty()) scalars_.insert(statement.target.buffer);
      if (statement.ends_loop) loops_[loops.back()].flag = statement.target.buffer;
    });
  }
  if (node.kind != poly::TreeNode::Kind::Loop) {
    for (const poly::TreeNode& child : node.children) add_instructions(child, loops, prefix);
    return;
  }
  const int number = static_cast<int>(loops_.size());
  loops_.push_back(make_loop(node, loops));
  if (loops_[number].counter >= 0) {
    loops_[number].counter = static_cast<int>(kernel_.buffers.size());
    scalars_.insert(loops_[number].counter);
    kernel_.buffers.push_back(
        {.name = fmt::format("{}counter{}", prefix, number), .role = ir::Buffer::Role::Temporary});
  }
  instructions_.push_back({Instruction::Kind::Enter, number, loops});
  loops_[number].head = static_cast<int>(instructions_.size());
  loops.push_back(number);
  add_instructions(node.children[0], loops, prefix);
  loops_[number].latch = static_cast<int>(instructions_.size());
  instructions_.push_back({Instruction::Kind::Latch, number, loops});
  if (stops_ == Stops::AtInnermostLoops && number + 1 < std::ssize(loops_)) return;
  loops_[number].stop = stops();
  heads_.push_back(number);
}

std::set<int> Walker::flags_at(int stop) const {
  std::set<int> flags;
  for (const int loop : instructions_[loops_[heads_[stop]].latch].loops) {
    if (loops_[loop].flag >= 0) flags.insert(loops_[loop].flag);
  }
  return flags;
}

int Walker::untouched(int buffer) {
  return values_.add(
      {.kind = ir::OpKind::Read, .type = kernel_.buffers[buffer].type, .access = {buffer}});
}

Path Walker::walk(int stop, Scalars scalars, int context, std::vector<Write>& writes) {
  return follow(stop < 0 ? 0 : loops_[heads_[stop]].head,
                {std::move(scalars), context, nullptr, &writes});
}

Path Walker::enter(int loop, State state) {
  if (loops_[loop].stop < 0) return follow(loops_[loop].head, std::move(state));
  for (auto& [buffer, value] : state.scalars) value = values_.under(value, state.context);
  return {.stop = loops_[loop].stop, .scalars = std::move(state.scalars)};
}

Path Walker::follow(int position, State state) {
  for (; position < std::ssize(instructions_); ++position) {
    state.at = &instructions_[position];
    if (state.at->kind == Instruction::Kind::Statement) {
      run(kernel_.statements[state.at->number], state);
      continue;
    }
    const Loop& loop = loops_[state.at->number];
    const isl::set known = visited(state.at->loops);
    if (state.at->kind == Instruction::Kind::Enter) {
      if (loop.counter >= 0) state.scalars[loop.counter] = computed(loop.first, known, state);
      return enter(state.at->number, state);
    }
    int test = member(loop.repeats, known, state);
    if (loop.flag >= 0) test = values_.both(scalar(loop.flag, state, state.context), test);
    test = values_.under(test, state.context);
    const std::optional<bool> repeats = values_.decided(test, state.context);
    if (repeats == false) continue;
    State again = state;
    again.context = values_.both(state.context, test);
    if (loop.counter >= 0) {
      again.scalars[loop.counter] = values_.apply(
          ir::OpKind::Add, scalar(loop.counter, state, again.context), values_.integer(1));
    }
    Path path = enter(state.at->number, again);
    if (repeats) return path;
    state.context = values_.both(state.context, values_.negation(test));
    return {.test = test, .branches = {std::move(path), follow(position + 1, state)}};
  }
  for (auto& [buffer, value] : state.scalars) value = values_.under(value, state.context);
  return {.scalars = std::move(state.scalars)};
}

void Walker::run(const ir::Statement& statement, State& state) {
  const isl::set domain = as_parameters(statement.domain);
  std::vector<int> made(statement.ops.size(), -1);
  int context = state.context;
  const std::function<int(int)> value = [&](int at) {
    if (made[at] >= 0) return made[at];
    ir::Op op = statement.ops[at];
    for_each_input(op, value);
    for (int& operand : op.operands) operand = made[operand];
    if (op.kind == ir::OpKind::Read)
      return made[at] = read(locate(op.access, made, domain, state), state, context);
    if (!op.index) return made[at] = values_.under(values_.add(op), context);
    op.index = as_parameters(*op.index);
    if (!moves(*op.index)) return made[at] = values_.add(op);
    made[at] = computed(*op.index, domain, state);
    if (op.type != ir::Type::I32) made[at] = values_.add({ir::OpKind::Cast, op.type, {made[at]}});
    return made[at];
  };
  int condition = member(domain, visited(state.at->loops), state);
  if (statement.condition) condition = values_.both(condition, value(*statement.condition));
  condition = values_.under(condition, context);
  if (values_.decided(condition, context) == false) return;
  context = values_.both(context, condition);
  std::ranges::fill(made, -1);
  ir::Statement outputs{.target = statement.target, .value = statement.value};
  for_each_output(outputs, value);

  const int buffer = statement.target.buffer;
  const int result = made[statement.value];
  if (!scalars_.contains(buffer)) {
    state.writes->push_back(
        {locate(statement.target, made, domain, state), result, context, statement.source});
  } else if (statement.is_scratch && domain.is_equal(visited(state.at->loops))) {
    state.scalars[buffer] = result;
  } else {
    const int otherwise = values_.both(state.context, values_.negation(condition));
    state.scalars[buffer] = values_.select(condition, result, scalar(buffer, state, otherwise));
  }
}

int Walker::scalar(int buffer, const State& state, int context) {
  const auto found = state.scalars.find(buffer);
  return found == state.scalars.end() ? untouched(buffer) : values_.under(found->second, context);
}

/// It need not wait for the writes of another path.
int Walker::read(const ir::Access& access, const State& state, int context) {
  if (scalars_.contains(access.buffer)) return scalar(access.buffer, state, context);
  int version = static_cast<int>(state.writes->size());
  for (; version > 0; --version) {
    const Write& write = (*state.writes)[version - 1];
    if (write.target.buffer == access.buffer && values_.decided(write.condition, context) != false)
      break;
  }
  return values_.add(
      {.kind = ir::OpKind::Read, .type = kernel_.buffers[access.buffer].type, .access = access},
      version);
}

ir::Access Walker::locate(const ir::Access& access, const std::vector<int>& operands,
                          const isl::set& domain, const State& state) {
  ir::Access located{access.buffer};
  for (const ir::Subscript& subscript : access.subscripts) {
    if (!subscript.affine) {
      located.subscripts.push_back({.op = operands[subscript.op]});
    } else if (const isl::pw_aff function = as_parameters(*subscript.affine); moves(function)) {
      located.subscripts.push_back({.op = computed(function, domain, state)});
    } else {
      located.subscripts.push_back({function});
    }
  }
  return located;
}

/// Whether it depends on a counter of the nest.
bool Walker::moves(const isl::pw_aff& function) const {
  for (int depth = depth_; depth < depth_ + std::ssize(loops_); ++depth) {
    const int at =
        isl_pw_aff_find_dim_by_name(function.get(), isl_dim_param, counter_id(depth).c_str());
    if (at >= 0 && isl_pw_aff_involves_dims(function.get(), isl_dim_param, at, 1) == isl_bool_true)
      return true;
  }
  return false;
}

int Walker::computed(const isl::pw_aff& function, const isl::set& known, const State& state) {
  return evaluate(
      isl::ast_build::from_context(known.intersect(function.domain())).expr_from(function), state);
}

int Walker::member(const isl::set& set, const isl::set& known, const State& state) {
  if (known.is_subset(set) || known.is_disjoint(set)) return values_.truth(known.is_subset(set));
  const isl::set context = isl::manage(isl_set_align_params(known.copy(), set.space().release()));
  return evaluate(isl::ast_build::from_context(context).expr_from(set), state);
}

int Walker::evaluate(const isl::ast_expr& expression, const State& state) {
  if (expression.isa<isl::ast_expr_int>())
    return values_.integer(expression.as<isl::ast_expr_int>().val().num_si());
  if (expression.isa<isl::ast_expr_id>()) {
    const std::string name = expression.as<isl::ast_expr_id>().id().name();
    const int depth = std::stoi(name.substr(1));
    if (depth < depth_)
      return values_.add({.kind = ir::OpKind::Index, .index = poly::parameter(name)});
    return scalar(loops_[state.at->loops.at(depth - depth_)].counter, state, state.context);
  }
  const auto op = expression.as<isl::ast_expr_op>();
  const isl_ast_expr_op_type operation = isl_ast_expr_op_get_type(op.get());
  std::vector<int> in(op.n_arg());
  for (int at = 0; at < std::ssize(in); ++at) in[at] = evaluate(op.arg(at), state);
  if (operation == isl_ast_expr_op_minus)
    return values_.apply(ir::OpKind::Sub, values_.integer(0), in[0]);
  if (operation == isl_ast_expr_op_cond || operation == isl_ast_expr_op_select)
    return values_.select(in[0], in[1], in[2]);
  int result = in[0];
  for (const int next : in | std::views::drop(1)) result = combine(operation, result, next);
  return result;
}

int Walker::combine(isl_ast_expr_op_type operation, int a, int b) {
  using enum ir::OpKind;
  // clang-format off
  switch (operation) {
    case isl_ast_expr_op_and: case isl_ast_expr_op_and_then: return values_.both(a, b);
    case isl_ast_expr_op_or: case isl_ast_expr_op_or_else: return values_.apply(Or, a, b);
    case isl_ast_expr_op_max: return values_.apply(Max, a, b);
    case isl_ast_expr_op_min: return values_.apply(Min, a, b);
    case isl_ast_expr_op_add: return values_.apply(Add, a, b);
    case isl_ast_expr_op_sub: return values_.apply(Sub, a, b);
    case isl_ast_expr_op_mul: return values_.apply(Mul, a, b);
    case isl_ast_expr_op_div: case isl_ast_expr_op_pdiv_q: return values_.apply(Div, a, b);
    case isl_ast_expr_op_pdiv_r: case isl_ast_expr_op_zdiv_r: return values_.apply(Rem, a, b);
    case isl_ast_expr_op_eq: return values_.apply(Eq, a, b);
    case isl_ast_expr_op_le: return values_.apply(Le, a, b);
    case isl_ast_expr_op_lt: return values_.apply(Lt, a, b);
    case isl_ast_expr_op_ge: return values_.apply(Le, b, a);
    case isl_ast_expr_op_gt: return values_.apply(Lt, b, a);
    case isl_ast_expr_op_fdiv_q: break;
    default: throw InternalError("index operation {} is unknown", static_cast<int>(operation));
  }
  // clang-format on
  const int borrow = values_.apply(Ashr, values_.apply(Rem, a, b), values_.integer(31));
  return values_.apply(Add, values_.apply(Div, a, b), borrow);
}

}  // namespace synapse::compiler::flatten
