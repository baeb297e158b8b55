#include "compiler/tilearray/lowering/lower.h"

#include <algorithm>
#include <utility>

#include "compiler/ir/access.h"
#include "compiler/ir/isl/affine.h"
#include "compiler/ir/query.h"
#include "compiler/schedule/nests/accumulation.h"
#include "compiler/schedule/nests/lookups.h"
#include "compiler/schedule/nests/word_pairs.h"
#include "compiler/tilearray/lowering/arithmetic.h"
#include "compiler/tilearray/lowering/indices.h"
#include "compiler/tilearray/lowering/memory.h"
#include "compiler/tilearray/lowering/rewrites.h"

namespace synapse::loops {
namespace {

using arch::Opcode;
using ir::Type;
using Statements = std::vector<ir::Statement>;

/// How many copies of an unrolled statement have the operation in common, if it is a read.
int sharers(const ir::Statement& statement, int op, const std::vector<int>& unroll) {
  const ir::Access& access = statement.ops[op].access;
  if (statement.ops[op].kind != ir::OpKind::Read || !ir::is_affine(access)) return 1;
  int count = 1;
  for (int loop = 0; loop < std::ssize(unroll); ++loop) {
    const auto moves = [&](const ir::Subscript& at) { return poly::involves(*at.affine, loop); };
    if (std::ranges::none_of(access.subscripts, moves)) count *= unroll[loop];
  }
  return count;
}

/// Turns `c - a * b` into the equal `c + (-a) * b`, where copies can share the negation.
void negate_shared_factor(ir::Statement& statement, const std::vector<int>& unroll) {
  const ir::Op difference = statement.ops[statement.value];
  const Type type = difference.type;
  if (difference.kind != ir::OpKind::Sub || (type != Type::I32 && type != Type::F32)) return;
  ir::Op product = statement.ops[difference.operands[1]];
  if (product.kind != ir::OpKind::Mul) return;
  const auto shared_by = [&](int op) { return sharers(statement, op, unroll); };
  int& factor = *std::ranges::max_element(product.operands, {}, shared_by);
  if (shared_by(factor) == 1) return;
  const int first = static_cast<int>(statement.ops.size());
  statement.ops.push_back({ir::OpKind::Neg, type, {std::exchange(factor, first)}});
  statement.ops.push_back(std::move(product));
  statement.ops.push_back({ir::OpKind::Add, type, {difference.operands[0], first + 1}});
  statement.value = first + 2;
}

/// Whether one iteration has all the terms of each of the statement's sums, and more than one.
bool holds_whole_sum(const Nest& nest, const ir::Statement& statement,
                     const std::vector<int>& unroll) {
  if (!ir::is_affine(statement.target)) return false;
  int terms = 1;
  for (int loop = 0; loop < std::ssize(unroll); ++loop) {
    const auto moves = [&](const ir::Subscript& at) { return poly::involves(*at.affine, loop); };
    if (std::ranges::any_of(statement.target.subscripts, moves)) continue;
    if (nest.loops[loop].extent != Affine{unroll[loop]}) return false;
    terms *= unroll[loop];
  }
  return terms > 1;
}

void start_from_zero(ir::Statement& statement) {
  for (ir::Op& op : statement.ops) {
    if (op.kind == ir::OpKind::Read && ir::same_element(op.access, statement.target))
      op = {ir::OpKind::Constant, op.type};
  }
}

/// The body, once for each iteration that an unrolled one does, over unnamed indices.
Statements copy_body(const Nest& nest, const std::vector<int>& unroll, const isl::set& points) {
  const isl::space space = points.space();
  std::vector<isl::multi_aff> copies{space.identity_multi_aff_on_domain()};
  for (int loop = 0; loop < std::ssize(unroll); ++loop) {
    std::vector<isl::multi_aff> more;
    for (const isl::multi_aff& copy : copies) {
      for (int offset = 0; offset < unroll[loop]; ++offset) {
        more.push_back(copy.set_at(loop, to_isl(loop_index(loop, unroll[loop], offset), space)));
      }
    }
    copies = more;
  }
  Statements statements = nest.statements;
  for (ir::Statement& statement : statements) negate_shared_factor(statement, unroll);
  Statements body;
  for (const isl::multi_aff& copy : copies) {
    for (const ir::Statement& statement : statements) {
      const isl::multi_aff instance = copy.set_range_tuple(statement.name);
      const isl::set domain = statement.domain.preimage(instance).intersect(points);
      if (domain.is_empty()) continue;
      body.push_back(reindex(statement, instance, domain));
      const auto is_same_sum = [&](const ir::Statement& earlier) {
        return ir::same_element(earlier.target, body.back().target);
      };
      if (nest.starts_at_zero && holds_whole_sum(nest, statement, unroll) &&
          std::ranges::count_if(body, is_same_sum) == 1)
        start_from_zero(body.back());
    }
  }
  return body;
}

/// An element whose value a statement has in hand, as it reads or overwrites it.
struct InHand {
  ir::Access access;
  isl::set domain;
};

std::vector<InHand> elements_in_hand(const Statements& body) {
  std::vector<InHand> found;
  for (const ir::Statement& statement : body) {
    const std::optional<Accumulation> accumulation = find_accumulation(statement);
    for (const ir::Access& read : needed_reads(statement, accumulation))
      found.push_back({read, statement.domain});
    if (!accumulation) found.push_back({statement.target, statement.domain});
  }
  return found;
}

/// Whether the sum takes in the one before it, which is quicker from a register.
bool adds_previous_sum(const ir::Statement& statement, const Accumulation& accumulation,
                       const Loops& loops) {
  const int loop = fastest_loop(loops);
  if (loop < 0 || !ir::is_affine(statement.target)) return false;
  const isl::space space = statement.domain.space();
  const isl::multi_aff before =
      space.identity_multi_aff_on_domain().set_at(loop, to_isl(loop_index(loop, 1, -1), space));
  const ir::Access previous = reindex(statement, before, statement.domain).target;
  return std::ranges::any_of(needed_reads(statement, accumulation), [&](const ir::Access& access) {
    return ir::same_element(access, previous);
  });
}

class StatementLowering {
 public:
  StatementLowering(Graph& graph, const ir::Kernel& kernel, const ir::Statement& statement,
                    const std::set<int>& written, const arch::Architecture& arch)
      : graph_(graph),
        kernel_(kernel),
        statement_(statement),
        written_(written),
        arch_(arch),
        values_(statement.ops.size()) {}

  void assign() {
    const Operand stored = value(statement_.value);
    std::vector<Operand> words{stored};
    if (const auto pair = joined_words(statement_, statement_.ops[statement_.value])) {
      words.push_back(value(pair->high));
    } else if (type(statement_.value) == Type::I64) {
      words.push_back(compute(graph_, Opcode::Ashr, {stored, constant(31)}));
    }
    for (int half = 0; half < std::ssize(words); ++half) {
      write(graph_, place(statement_.target, half), words[half], Node::Update::Overwrite,
            condition());
    }
  }

  void accumulate(const Accumulation& accumulation, Node::Update update) {
    Operand sum;
    for (const Addend& addend : accumulation.addends) {
      const Operand term = value(addend.op);
      if (ir::is_float(type(addend.op))) {
        sum = addend.negated ? negate(graph_, term, type(addend.op)) : term;
      } else {
        sum = add_scaled(graph_, sum, term, addend.negated ? -1 : 1);
      }
    }
    std::optional<Operand> adds = condition();
    if (accumulation.choice) {
      Operand chosen = value(*accumulation.choice);
      if (!accumulation.chosen_if) chosen = compute(graph_, Opcode::Eq, {chosen, constant(0)});
      adds = adds ? compute(graph_, Opcode::And, {*adds, chosen}) : chosen;
    }
    write(graph_, place(statement_.target, 0), sum, update, adds);
  }

 private:
  Type type(int op) const { return statement_.ops[op].type; }

  std::optional<Operand> condition() {
    if (!statement_.condition) return std::nullopt;
    return value(*statement_.condition);
  }

  /// As `ir::access_relation`, with no name for the elements; the usual access needs no clipping.
  isl::map cells(const ir::Access& access) const {
    const ir::Shape& shape = graph_.builder.program().tensors[access.buffer].shape;
    const isl::space space = statement_.domain.space();
    isl::multi_aff element = space.add_unnamed_tuple(access.subscripts.size()).zero_multi_aff();
    bool is_inside = true;
    for (int dim = 0; dim < std::ssize(access.subscripts); ++dim) {
      const std::optional<isl::pw_aff>& function = access.subscripts[dim].affine;
      const auto affine = function ? to_affine(*function, statement_.domain) : std::nullopt;
      if (!affine) {
        return isl::manage(isl_map_reset_tuple_id(
            ir::access_relation(kernel_, statement_, access).release(), isl_dim_out));
      }
      is_inside &= Interval{0, shape[dim] - 1}.contains(value_range(*affine, graph_.loops()));
      element =
          element.set_at(dim, function->isa_aff() ? function->as_aff() : to_isl(*affine, space));
    }
    isl_map* all = element.as_map().intersect_domain(statement_.domain).release();
    for (int dim = 0; !is_inside && dim < std::ssize(access.subscripts); ++dim) {
      all = isl_map_upper_bound_val(isl_map_lower_bound_si(all, isl_dim_out, dim, 0), isl_dim_out,
                                    dim, isl::val(space.ctx(), shape[dim] - 1).release());
    }
    return isl::manage(all);
  }

  /// The part of an indirect first subscript that the stream can generate.
  std::optional<Affine> first_row(const ir::Access& access) const {
    const std::optional<Displaced> row = as_displaced(statement_, access.subscripts[0]);
    const std::optional<Affine> start =
        row ? to_affine(row->start, statement_.domain) : std::nullopt;
    const Interval rows{0, graph_.builder.program().tensors[access.buffer].shape[0] - 1};
    return start && rows.contains(value_range(*start, graph_.loops())) ? start : std::nullopt;
  }

  /// `half` picks the word of an i64.
  Place place(const ir::Access& access, int half) {
    Place found{.tensor = access.buffer,
                .domain = statement_.domain,
                .cells = cells(access),
                .large = is_large(kernel_.buffers[access.buffer], arch_)};
    for (const ir::Subscript& subscript : access.subscripts) {
      if (subscript.affine) {
        found.subscripts.emplace_back(*subscript.affine);
      } else if (const auto row = found.subscripts.empty() ? first_row(access) : std::nullopt) {
        found.first_row = *row;
        found.subscripts.emplace_back(value(as_displaced(statement_, subscript)->offset));
      } else {
        found.subscripts.emplace_back(value(subscript.op));
      }
    }
    if (kernel_.buffers[access.buffer].type == Type::I64) {
      const isl::pw_aff word = to_isl(Affine{half}, statement_.domain.space());
      found.subscripts.emplace_back(word);
      found.cells =
          isl::manage(isl_map_flat_range_product(found.cells.release(), word.as_map().release()));
    }
    return found;
  }

  Operand value(int at) {
    if (!values_[at]) values_[at] = evaluate(statement_.ops[at]);
    return *values_[at];
  }

  Operand load(const ir::Access& access, int half) {
    return read(graph_, place(access, half), !written_.contains(access.buffer));
  }

  /// Of an i64, this is the low word.
  Operand evaluate(const ir::Op& op) {
    if (const auto pair = joined_words(statement_, op)) return value(pair->low);
    if (const auto whole = read_of_high_word(statement_, op))
      return load(statement_.ops[*whole].access, 1);
    if (raises_word(statement_, op)) return constant(0);
    switch (op.kind) {
      case ir::OpKind::Constant:
        return lower_constant(op);
      case ir::OpKind::Index:
        return wrap(graph_, index_value(graph_, *op.index, statement_.domain), op.type);
      case ir::OpKind::Read:
        return load(op.access, 0);
      default: {
        std::vector<Operand> operands;
        for (int operand : op.operands) operands.push_back(value(operand));
        return lower_operation(graph_, op, type(op.operands[0]), operands);
      }
    }
  }

  Graph& graph_;
  const ir::Kernel& kernel_;
  const ir::Statement& statement_;
  const std::set<int>& written_;
  const arch::Architecture& arch_;
  std::vector<std::optional<Operand>> values_;
};

Graph empty_graph(const ir::Kernel& kernel, const Nest& nest, const std::vector<int>& unroll) {
  Graph graph{.builder = tilearray::Builder(nest.name)};
  for (const ir::Buffer& buffer : kernel.buffers) {
    ir::Shape shape = ir::static_shape(buffer);
    if (buffer.type == Type::I64) shape.push_back(2);
    graph.builder.tensor(buffer.name, buffer.type == Type::I64 ? Type::I32 : buffer.type, shape);
  }
  for (std::size_t loop = 0; loop < nest.loops.size(); ++loop) {
    Affine extent = nest.loops[loop].extent;
    const bool is_boxed = unroll[loop] > 1 && !is_constant(extent);
    if (is_boxed) extent = {value_range(extent, nest.loops).high};
    if (is_boxed || nest.hull) graph.ragged.insert(static_cast<int>(loop));
    extent.constant = (extent.constant + unroll[loop] - 1) / unroll[loop];
    graph.builder.loop(nest.loops[loop].name, extent);
  }
  graph.iterations = iterations(graph.loops());
  return graph;
}

std::set<int> temporaries(const ir::Kernel& kernel) {
  std::set<int> found;
  for (int at = 0; at < std::ssize(kernel.buffers); ++at) {
    if (kernel.buffers[at].role == ir::Buffer::Role::Temporary) found.insert(at);
  }
  return found;
}

/// The buffers that may change between two launches of the nest. A temporary may be made block by
/// block, and never reach main memory.
std::set<int> written_buffers(const ir::Kernel& kernel, const Nest& nest) {
  std::set<int> written = temporaries(kernel);
  for (const ir::Statement& statement : nest.shared > 0 ? kernel.statements : nest.statements) {
    written.insert(statement.target.buffer);
  }
  return written;
}

/// The temporaries that nothing outside the nest reads.
std::set<int> private_buffers(const ir::Kernel& kernel, const Nest& nest) {
  std::set<int> found = temporaries(kernel);
  for (const ir::Statement& statement : kernel.statements) {
    if (std::ranges::count(nest.statements, statement.name, &ir::Statement::name) > 0) continue;
    for (const ir::Access& access : needed_reads(statement, std::nullopt))
      found.erase(access.buffer);
  }
  return found;
}

/// The private scalars that a statement just outside the nest's open loop always sets.
std::set<int> set_before(const ir::Kernel& kernel, const Nest& nest) {
  const std::set<int> own = private_buffers(kernel, nest);
  const auto inside =
      std::ranges::find(kernel.statements, nest.statements.back().name, &ir::Statement::name);
  std::set<int> found;
  if (inside == kernel.statements.end()) return found;
  for (const ir::Statement& statement : kernel.statements) {
    if (own.contains(statement.target.buffer) && statement.target.subscripts.empty() &&
        !statement.condition && statement.domain.tuple_dim() + 1 == inside->domain.tuple_dim())
      found.insert(statement.target.buffer);
  }
  return found;
}

/// No block cuts such a loop, so one launch runs it from its start to its end.
bool runs_open_loop(const Nest& nest) {
  return nest.shared < std::ssize(nest.loops) && nest.loops.back().extent == Affine{ir::kOpenTrips};
}

}  // namespace

OrRefusal<LoweredNest> try_lower(const ir::Kernel& kernel, const Nest& nest,
                                 const std::vector<int>& unroll, const arch::Architecture& arch) {
  Graph graph = empty_graph(kernel, nest, unroll);
  const Statements body = copy_body(nest, unroll, graph.iterations);
  const std::set<int> written = written_buffers(kernel, nest);
  const std::vector<InHand> in_hand = elements_in_hand(body);
  const bool sums_in_tiles =
      nest.statements.size() == 1 && holds_whole_sum(nest, nest.statements[0], unroll);
  // In an open loop a scalar stays in a register, which spares the banks.
  const auto is_register = [&](const ir::Statement& statement) {
    return runs_open_loop(nest) && statement.target.subscripts.empty() && !statement.condition;
  };
  for (const ir::Statement& statement : body) {
    const auto first_node = std::ssize(graph.builder.program().nodes);
    StatementLowering lowering(graph, kernel, statement, written, arch);
    const std::optional<Accumulation> accumulation = find_accumulation(statement);
    // Where an iteration has the element's value anyway, a tile adds and passes the sum on.
    const auto is_target = [&](const InHand& element) {
      return ir::same_element(element.access, statement.target) &&
             !element.domain.is_disjoint(statement.domain);
    };
    if (accumulation && !sums_in_tiles && !is_register(statement) &&
        std::ranges::none_of(in_hand, is_target) &&
        !adds_previous_sum(statement, *accumulation, graph.loops())) {
      lowering.accumulate(*accumulation,
                          nest.starts_at_zero ? Node::Update::Sum : Node::Update::Add);
    } else {
      lowering.assign();
    }
    if (statement.ends_loop && arch.description().exits)
      graph.builder.node(graph.accesses.rbegin()->first).exits = true;
    for (auto id = first_node; id < std::ssize(graph.builder.program().nodes); ++id)
      graph.builder.node(static_cast<NodeId>(id)).origin = statement.source;
  }
  drop_unread_stores(graph, private_buffers(kernel, nest));
  fuse_operations(graph, arch, carried_loads(graph, nest.shared));
  const std::map<NodeId, int> carried = carry_in_registers(graph, nest.shared);
  if (runs_open_loop(nest)) keep_in_registers(graph, carried, set_before(kernel, nest));
  split_slow_sums(graph, arch);
  if (arch.is_packed()) leave_wrapping_to_stores(graph);
  validate_padding(graph);
  const OrRefusal<Parallelism> parallelism = try_order_accesses(graph, nest.shared, carried);
  if (!parallelism) return pass_on(parallelism);
  stagger_rereads(graph);
  return LoweredNest{finish(graph), *parallelism};
}

}  // namespace synapse::loops
