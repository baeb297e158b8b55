#include "compiler/backend/source/loops.h"

#include <algorithm>

#include "compiler/ir/isl/affine.h"

namespace synapse::render {
namespace {

using poly::Ast;
using poly::TreeNode;

/// A thread's stack holds several of these with ease.
constexpr std::int64_t kMaxStackBytes = 32 << 10;

bool has_parallel(const TreeNode& node) {
  return node.parallel || std::ranges::any_of(node.children, has_parallel);
}

bool has_loop(const Ast& ast) {
  return ast.kind == Ast::Kind::For || std::ranges::any_of(ast.children, has_loop);
}

/// The loops that OpenMP may treat as one: directly nested, with unrelated bounds, and not the
/// innermost, which is left to the vectoriser.
int collapsible(const Ast& loop) {
  std::vector<const Ast*> loops{&loop};
  for (const Ast* next = &loop.children[0];; next = &next->children[0]) {
    while (next->kind == Ast::Kind::Block && next->children.size() == 1) next = &next->children[0];
    const auto related = [&](const Ast* outer) {
      return (next->values[0] + next->values[1]).find(outer->name) != std::string::npos;
    };
    if (!next->parallel || !has_loop(next->children[0]) || std::ranges::any_of(loops, related)) {
      return static_cast<int>(loops.size());
    }
    loops.push_back(next);
  }
}

class LoopPrinter {
 public:
  explicit LoopPrinter(Printer& printer) : printer_(printer), threaded_(printer.dialect.is_gpu) {}

  void print(const TreeNode& nest, const std::optional<isl::set>& known = std::nullopt) {
    print(poly::generate_ast(nest, {.known = known, .parameter_suffix = kSizeSuffix}));
  }

 private:
  void print(const Ast& ast) {
    poly::write_ast(ast, printer_.out, "i64", [this](const Ast& node) { return intercept(node); });
  }

  bool intercept(const Ast& node) {
    if (node.kind == Ast::Kind::Call) {
      print_call(node);
    } else if (node.kind == Ast::Kind::Mark && local_buffer(node.name)) {
      print_scope(*local_buffer(node.name), node.children[0]);
    } else if (node.parallel && !threaded_) {
      print_threaded(node);
    } else {
      return false;
    }
    return true;
  }

  void print_call(const Ast& call) {
    const ir::Kernel& kernel = printer_.kernel;
    StatementPrinter statement(printer_, kernel.statements[ir::statement_index(kernel, call.name)]);
    printer_.open("/* {} */", call.name);
    for (int dim = 0; dim < std::ssize(call.values); ++dim) statement.bind(dim, call.values[dim]);
    statement.operations();
    statement.write();
    const ir::Statement& written = kernel.statements[ir::statement_index(kernel, call.name)];
    if (written.ends_loop && ir::open_depth(written.domain) == std::ssize(call.values))
      statement.leave_unless_true();
    printer_.out.close();
  }

  void print_threaded(const Ast& loop) {
    const int count = collapsible(loop);
    printer_.line("#pragma omp parallel for{}",
                  count > 1 ? fmt::format(" collapse({})", count) : "");
    threaded_ = true;
    print(loop);
    threaded_ = false;
  }

  void print_scope(int buffer, const Ast& body) {
    const std::string name = printer_.buffer_name(buffer);
    const std::string type = printer_.buffer_type(buffer);
    const std::string count = printer_.element_count(buffer);
    printer_.out.open();
    if (printer_.storage[buffer].bytes.value_or(kMaxStackBytes + 1) <= kMaxStackBytes) {
      printer_.line("{} {}[{}] = {{0}};", type, name, count);
      print(body);
    } else {
      printer_.line("{0}* restrict {1} = calloc({2}, sizeof({0}));", type, name, count);
      printer_.fail_unless(name);
      printer_.open("else");
      print(body);
      printer_.out.close();
      printer_.line("free({});", name);
    }
    printer_.out.close();
  }

  Printer& printer_;
  bool threaded_;
};

/// Each thread takes points of the parallel loops' bounding box. Those loops need no tiling.
void print_over_threads(Printer& printer, const TreeNode& nest, int parallel) {
  const isl::union_set all = poly::instances(nest);
  const TreeNode* body = &nest;
  poly::Members members;
  for (; std::ssize(members) < parallel && !local_buffer(body->label); body = &body->children[0]) {
    if (body->member) members.push_back(*body->member);
  }
  const isl::set points = poly::iterations(all, members).range().as_set();
  isl::set known = points.params();
  printer.line("if (!{}) return;", grouped(printer.expr(known, known.space().universe_set())));
  std::vector<Axis> axes;
  isl::union_set chosen = all;
  for (int dim = 0; dim < std::ssize(members); ++dim) {
    const isl::pw_aff low = poly::least(points, dim);
    const isl::pw_aff extent = poly::greatest(points, dim).sub(low).add_constant(1);
    axes.push_back({fmt::format("g{}", dim), printer.expr(extent, points.params())});
    const isl::pw_aff counter = poly::parameter("$" + axes.back().name);
    known = known.intersect(counter.ge_set(poly::constant(0))).intersect(counter.lt_set(extent));
    const isl::union_map values = poly::iterations(chosen, {members[dim]});
    const isl::set line = values.range().as_set();
    chosen = values
                 .intersect_range(
                     poly::index(line, 0).eq_set(low.add(counter).insert_domain(line.space())))
                 .domain();
  }
  open_shared_loop(printer, axes, "point", "(i64)group * GROUP_THREADS + lane",
                   "(i64)groups * GROUP_THREADS");
  LoopPrinter(printer).print(poly::restricted(*body, chosen), known);
  printer.out.close();
}

}  // namespace

void print_loops(Printer& printer, TreeNode nest,
                 const std::vector<poly::Dependence>& dependences) {
  int parallel = poly::leading_parallel_loops(nest, dependences);
  if (printer.dialect.is_gpu) return print_over_threads(printer, nest, parallel);
  if (has_parallel(nest)) parallel = 0;
  for (TreeNode* node = &nest; parallel > 0; node = &node->children[0]) {
    if (node->kind != TreeNode::Kind::Loop) continue;
    node->parallel = true;
    --parallel;
  }
  LoopPrinter(printer).print(nest);
}

}  // namespace synapse::render
