#include "compiler/backend/source/blocks.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "compiler/backend/source/block_plan.h"
#include "compiler/backend/source/operation.h"
#include "compiler/ir/isl/affine.h"

namespace synapse::render {
namespace {

/// For an index i, the code has these variables:
///   i_first, i_last  its range in the nest      i_block, i_end  its range in this block or chunk
///   i_step           a block's size             i_tile, i_reg   a register tile, and a place in it
///   i_at             its distance from the start of its range, if it is reduced
/// On the CPU a register tile holds neighbours. On a GPU it is a thread's, and neighbouring threads
/// hold neighbours.
class BlockPrinter {
 public:
  BlockPrinter(Printer& printer, const ir::Statement& statement, BlockPlan plan)
      : printer_(printer),
        statement_(statement),
        code_(printer, statement),
        plan_(std::move(plan)),
        gpu_(printer.dialect.is_gpu),
        type_(printer.buffer_type(statement.target.buffer)),
        block_(plan_.size.block + (plan_.size.is_symbolic() ? kSizeSuffix : "")) {}

  void print_cpu() {
    printer_.open("if ({})", has_instances());
    declare_ranges(block_);
    printer_.line("enum {{ lanes = {} * VECTOR_BYTES / sizeof({}) }};", plan_.vectors, type_);
    printer_.line("#pragma omp parallel");
    printer_.out.open();
    const std::vector<std::string> memory = allocate();
    printer_.line("#pragma omp for collapse({}) schedule(dynamic)",
                  plan_.outer.size() + plan_.blocked.size());
    for (int dim : plan_.outer)
      printer_.open("for (i64 {0} = {0}_first; {0} <= {0}_last; ++{0})", name(dim));
    for (int dim : plan_.blocked) open_blocks(dim);
    printer_.line("if (!ready) continue;");
    for (int dim : plan_.blocked) declare_end(dim);
    const std::string total = fmt::format("totals[{}]", total_index());
    for_each_element([&] { printer_.line("{} = {};", total, code_.element(statement_.target)); });
    for_each_chunk([&] {
      std::vector<Axis> tiles;
      for (int dim : plan_.blocked) tiles.insert(tiles.begin(), tile_axis(dim));
      in_loops(tiles, [&] {
        declare_registers();
        in_registers([&] { printer_.line("{} = {};", held(), total); });
        accumulate();
        in_registers([&] { printer_.line("{} = {};", total, held()); });
      });
    });
    for_each_element([&] { printer_.line("{} = {};", code_.element(statement_.target), total); });
    printer_.out.close(static_cast<int>(plan_.outer.size() + plan_.blocked.size()));
    for (const std::string& pointer : memory) printer_.line("free({});", pointer);
    printer_.out.close(2);
  }

  void print_gpu() {
    for (const Chunk& chunk : plan_.chunks) {
      printer_.line("{} {} {}[{}];", printer_.dialect.shared_array, type_of(chunk), name_of(chunk),
                    plan_.max_side * chunk.depth *
                        (chunk.blocked ? plan_.max_side * plan_.size.registers : 1));
    }
    printer_.line("if (!{}) return;", grouped(has_instances()));
    printer_.line("const i32 side = (i32)min({}, {});", block_, plan_.max_side);
    declare_ranges("side");
    printer_.line("const i32 {}_tile = lane{};", name(plan_.blocked[0]),
                  plan_.blocked.size() == 2 ? " / side" : "");
    if (plan_.blocked.size() == 2)
      printer_.line("const i32 {}_tile = lane % side;", name(plan_.blocked[1]));
    printer_.line("const bool active = {}_tile < side;", name(plan_.blocked[0]));
    open_work_groups();
    declare_registers();
    in_registers([&] {
      printer_.line("{} = 0;", held());
      if_in_block(fmt::format("{} = {}", held(), code_.element(statement_.target)));
    });
    for_each_chunk([&] {
      synchronize();
      printer_.open("if (active)");
      accumulate();
      printer_.out.close();
      synchronize();
    });
    in_registers(
        [&] { if_in_block(fmt::format("{} = {}", code_.element(statement_.target), held())); });
    printer_.out.close();
  }

 private:
  using Body = std::function<void()>;

  const std::string& name(int dim) const { return code_.index_name(dim); }
  static std::string name_of(const Chunk& chunk) { return fmt::format("chunk{}", chunk.op); }
  std::string type_of(const Chunk& chunk) const {
    return type_name(statement_.ops[chunk.op].type, printer_.dialect);
  }

  bool is_vector(int dim) const { return !gpu_ && dim == plan_.blocked.back(); }

  std::string width(int dim) const {
    return is_vector(dim) ? "lanes" : std::to_string(plan_.size.registers);
  }

  std::string has_instances() const {
    const isl::set sizes = statement_.domain.params();
    return printer_.expr(sizes, sizes.space().universe_set());
  }

  Axis register_axis(int dim) const { return {name(dim) + "_reg", width(dim)}; }

  Axis tile_axis(int dim) const {
    return {name(dim) + "_tile",
            gpu_ ? "side" : fmt::format("({0}_end - {0}_block) / {1} + 1", name(dim), width(dim))};
  }

  Axis reduced_axis(int dim) const {
    const bool chunked = dim == plan_.reduced[0];
    return {name(dim) + "_at", fmt::format("{0}_{1} - {0}_{2} + 1", name(dim),
                                           chunked ? "end" : "last", chunked ? "block" : "first")};
  }

  std::vector<Axis> axes_of(int dim) const {
    return gpu_ ? std::vector{register_axis(dim), tile_axis(dim)}
                : std::vector{tile_axis(dim), register_axis(dim)};
  }

  /// On the CPU these stop at the block's end, so that a copy is a plain run of elements.
  std::vector<Axis> copied_axes(int dim) const {
    std::vector<Axis> axes = axes_of(dim);
    if (gpu_) return axes;
    axes[1].extent =
        fmt::format("min({1}, {0}_end - {0}_block + 1 - {0}_tile * {1})", name(dim), width(dim));
    return axes;
  }

  void for_each_element(const Body& body) {
    std::vector<Axis> axes;
    for (int dim : plan_.blocked) std::ranges::copy(copied_axes(dim), std::back_inserter(axes));
    in_loops(axes, [&] {
      for (int dim : plan_.blocked) code_.bind(dim, position(dim));
      body();
    });
  }

  static std::string flat_index(const std::vector<Axis>& axes) {
    std::string index;
    for (const Axis& axis : axes) {
      index = index.empty()
                  ? axis.name
                  : fmt::format("{} * {} + {}", grouped(index), grouped(axis.extent), axis.name);
    }
    return index;
  }

  std::string total_index() const {
    std::vector<Axis> axes;
    for (int dim : plan_.blocked) axes.insert(axes.begin(), tile_axis(dim));
    for (int dim : plan_.blocked) axes.push_back(register_axis(dim));
    return flat_index(axes);
  }

  std::string held() const {
    std::string element = "held";
    for (int dim : plan_.blocked) element += fmt::format("[{}_reg]", name(dim));
    return element;
  }

  /// What one register tile reads is contiguous on the CPU, and what one warp reads on a GPU.
  std::string element_of(const Chunk& chunk) const {
    std::vector<Axis> axes;
    for (int dim : chunk.reduced) axes.push_back(reduced_axis(dim));
    if (chunk.blocked) {
      const bool keeps_rows = !gpu_ && !is_vector(*chunk.blocked) && !chunk.blocked_is_contiguous;
      axes.insert(keeps_rows ? axes.begin() : axes.end(), register_axis(*chunk.blocked));
      axes.insert(gpu_ ? axes.end() : axes.begin(), tile_axis(*chunk.blocked));
    }
    return fmt::format("{}[{}]", name_of(chunk), flat_index(axes));
  }

  std::string position(int dim) const {
    return fmt::format("{}_block + {}", name(dim), flat_index(axes_of(dim)));
  }

  /// Registers past the block's end repeat its last iteration, and are never stored. A vector's
  /// lanes there touch no buffer.
  void bind_blocked(int dim) {
    code_.bind(dim, is_vector(dim) ? position(dim)
                                   : fmt::format("min({}, {}_end)", position(dim), name(dim)));
  }

  void bind_reduced(int dim) {
    code_.bind(dim, fmt::format("{0}_{1} + {0}_at", name(dim),
                                dim == plan_.reduced[0] ? "block" : "first"));
  }

  void declare_ranges(const std::string& block) {
    const isl::set& domain = statement_.domain;
    for (int dim = 0; dim < static_cast<int>(domain.tuple_dim()); ++dim) {
      printer_.line("const i64 {0}_first = {1}, {0}_last = {2};", name(dim),
                    printer_.expr(poly::least(domain, dim), domain.params()),
                    printer_.expr(poly::greatest(domain, dim), domain.params()));
    }
    const auto step = [&](int dim, int registers) {
      printer_.line("const i64 {0}_step = min((i64){1} * {2}, {0}_last - {0}_first + 1);",
                    name(dim), block, registers);
    };
    for (int dim : plan_.blocked) step(dim, plan_.size.registers);
    if (!plan_.reduced.empty()) step(plan_.reduced[0], 1);
  }

  void open_blocks(int dim) {
    printer_.open("for (i64 {0}_block = {0}_first; {0}_block <= {0}_last; {0}_block += {0}_step)",
                  name(dim));
  }

  void declare_end(int dim) {
    printer_.line("const i64 {0}_end = min({0}_block + {0}_step - 1, {0}_last);", name(dim));
  }

  void declare_registers() {
    std::string sizes;
    for (int dim : plan_.blocked) sizes += fmt::format("[{}]", width(dim));
    printer_.line("{} held{};", type_, sizes);
  }

  std::vector<std::string> allocate() {
    std::vector<std::string> pointers;
    const auto padded = [&](int dim) {
      return fmt::format(" * ({}_step + {})", name(dim), width(dim));
    };
    const auto declare = [&](const std::string& type, const std::string& pointer,
                             const std::string& factors) {
      printer_.line("const size_t {}_bytes = (sizeof({}){} + 63) / 64 * 64;", pointer, type,
                    factors);
      printer_.line("{0}* restrict {1} = aligned_alloc(64, {1}_bytes);", type, pointer);
      printer_.line("if ({0}) memset({0}, 0, {0}_bytes);", pointer);
      pointers.push_back(pointer);
    };
    declare(type_, "totals",
            padded(plan_.blocked[0]) + (plan_.blocked.size() == 2 ? padded(plan_.blocked[1]) : ""));
    for (const Chunk& chunk : plan_.chunks) {
      declare(type_of(chunk), name_of(chunk),
              fmt::format(" * {}_step * {}{}", name(chunk.reduced[0]), chunk.depth,
                          chunk.blocked ? padded(*chunk.blocked) : ""));
    }
    printer_.line("const int ready = {} != NULL;", fmt::join(pointers, " != NULL && "));
    printer_.fail_unless("ready");
    return pointers;
  }

  void open_work_groups() {
    std::vector<Axis> axes;
    for (int dim : plan_.outer)
      axes.push_back({name(dim) + "_group", fmt::format("{0}_last - {0}_first + 1", name(dim))});
    for (int dim : plan_.blocked) {
      axes.push_back(
          {name(dim) + "_group", fmt::format("({0}_last - {0}_first) / {0}_step + 1", name(dim))});
    }
    open_shared_loop(printer_, axes, "work", "group", "groups");
    for (int dim : plan_.outer) code_.bind(dim, fmt::format("{0}_first + {0}_group", name(dim)));
    for (int dim : plan_.blocked) {
      printer_.line("const i64 {0}_block = {0}_first + {0}_group * {0}_step;", name(dim));
      declare_end(dim);
    }
  }

  void open_axis(const Axis& axis) {
    printer_.open("for (i64 {0} = 0; {0} < {1}; ++{0})", axis.name, axis.extent);
  }

  void in_loops(const std::vector<Axis>& axes, const Body& body) {
    for (const Axis& axis : axes) open_axis(axis);
    body();
    printer_.out.close(static_cast<int>(axes.size()));
  }

  void in_registers(const Body& body) {
    for (int dim : plan_.blocked) {
      printer_.line("{}", is_vector(dim) ? "#pragma omp simd" : printer_.dialect.unroll);
      open_axis(is_vector(dim) && !plan_.padded ? copied_axes(dim)[1] : register_axis(dim));
    }
    body();
    printer_.out.close(static_cast<int>(plan_.blocked.size()));
  }

  void if_in_block(const std::string& statement) {
    std::vector<std::string> tests{"active"};
    for (int dim : plan_.blocked) {
      code_.bind(dim, position(dim));
      tests.push_back(fmt::format("{0} <= {0}_end", name(dim)));
    }
    printer_.line("if ({}) {};", fmt::join(tests, " && "), statement);
  }

  void synchronize() {
    if (!plan_.chunks.empty()) printer_.line("{}", printer_.dialect.barrier);
  }

  /// In the order of the buffer's elements.
  void copy(const Chunk& chunk) {
    std::vector<Axis> axes;
    for (int dim : chunk.reduced) axes.push_back(reduced_axis(dim));
    if (chunk.blocked) {
      const std::vector<Axis> own = copied_axes(*chunk.blocked);
      axes.insert(chunk.blocked_is_contiguous ? axes.end() : axes.begin(), own.begin(), own.end());
    }
    const auto body = [&] {
      for (int dim : chunk.reduced) bind_reduced(dim);
      if (chunk.blocked && gpu_) bind_blocked(*chunk.blocked);
      if (chunk.blocked && !gpu_) code_.bind(*chunk.blocked, position(*chunk.blocked));
      printer_.line("{} = {};", element_of(chunk), code_.read(statement_.ops[chunk.op].access));
    };
    if (!gpu_) return in_loops(axes, body);
    open_shared_loop(printer_, axes, "cell", "lane", "GROUP_THREADS");
    body();
    printer_.out.close();
  }

  void for_each_chunk(const Body& body) {
    if (plan_.reduced.empty()) return body();
    open_blocks(plan_.reduced[0]);
    declare_end(plan_.reduced[0]);
    for (const Chunk& chunk : plan_.chunks) copy(chunk);
    body();
    printer_.out.close();
  }

  void accumulate() {
    std::map<int, std::string> given = fused_last_step(statement_, printer_.dialect);
    for (int at = 0; at < std::ssize(statement_.ops); ++at) {
      const ir::Op& op = statement_.ops[at];
      if (op.kind == ir::OpKind::Read && op.access.buffer == statement_.target.buffer)
        given[at] = held();
    }
    for (const Chunk& chunk : plan_.chunks) given[chunk.op] = element_of(chunk);
    std::vector<Axis> axes;
    for (int dim : plan_.reduced) {
      // A compiler keeps the accumulators in registers only if it sees that the loop runs.
      axes.push_back({reduced_axis(dim).name, fmt::format("max({}, 1)", reduced_axis(dim).extent)});
    }
    in_loops(axes, [&] {
      for (int dim : plan_.reduced) bind_reduced(dim);
      in_registers([&] {
        for (int dim : plan_.blocked) bind_blocked(dim);
        code_.operations(given);
        printer_.line("{} = {};", held(), value_name(statement_.value));
      });
    });
  }

  Printer& printer_;
  const ir::Statement& statement_;
  StatementPrinter code_;
  BlockPlan plan_;
  bool gpu_;
  std::string type_;
  std::string block_;
};

}  // namespace

void print_blocks(Printer& printer, const poly::BlockableNest& nest, const poly::Tiling& tiling) {
  BlockPrinter blocks(printer, *nest.statement, plan_blocks(nest, tiling));
  printer.line("// {}, in blocks", nest.statement->name);
  if (printer.dialect.is_gpu) return blocks.print_gpu();
  blocks.print_cpu();
}

}  // namespace synapse::render
