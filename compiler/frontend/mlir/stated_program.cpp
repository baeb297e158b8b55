#include "compiler/frontend/mlir/stated_program.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "compiler/tilearray/builder.h"
#include "compiler/tilearray/check.h"
#include "support/error.h"

namespace synapse::frontend {
namespace {

using tilearray::Affine;
using tilearray::Node;
using tilearray::NodeId;
using tilearray::Operand;
using tilearray::Program;
using Walks = std::map<NodeId, Walk>;
/// The numbers of iterations after which some loop starts again. Each divides the next.
using Cuts = std::set<std::int64_t>;

Walk merged(const Walk& walk) {
  Walk result{walk.start};
  for (const Walk::Run& run : walk.runs) {
    if (run.count == 1) continue;
    if (!result.runs.empty() && result.runs.back().stride == run.count * run.stride) {
      result.runs.back() = {result.runs.back().count * run.count, run.stride};
    } else {
      result.runs.push_back(run);
    }
  }
  return result;
}

/// Adds the walk's cuts if they fit among the others.
bool refine(Cuts& cuts, const Walk& walk) {
  Cuts all = cuts;
  std::int64_t inner = 1;
  for (const Walk::Run& run : std::views::reverse(walk.runs)) all.insert(inner *= run.count);
  const auto misfit = [](std::int64_t a, std::int64_t b) { return b % a != 0; };
  if (std::ranges::adjacent_find(all, misfit) != all.end()) return false;
  cuts = all;
  return true;
}

/// The number of iterations. A load of one element repeats it.
std::int64_t equalize_lengths(const Program& program, Walks& walks) {
  const auto& [longest, model] =
      *std::ranges::max_element(walks, {}, [](const auto& entry) { return entry.second.length(); });
  const std::int64_t length = model.length();
  for (auto& [id, walk] : walks) {
    if (walk.length() == length) continue;
    if (walk.length() != 1 || program.node(id).kind != Node::Kind::Load) {
      throw UserError("the {} has {} elements, but the {} has {}; every stream needs as many",
                      describe(program, id), walk.length(), describe(program, longest), length);
    }
    walk.runs = {{length, 0}};
  }
  return length;
}

/// The least distance, `least` or more, at which `after` meets an element of `before`.
std::optional<int> meeting_distance(const Walk& before, const Walk& after, int least) {
  std::unordered_map<std::int64_t, std::int64_t> latest;
  std::optional<int> distance;
  for (std::int64_t i = least; i < before.length() && distance != least; ++i) {
    latest[before.offset(i - least)] = i - least;
    if (const auto met = latest.find(after.offset(i)); met != latest.end()) {
      distance = std::min<std::int64_t>(i - met->second, distance.value_or(i));
    }
  }
  return distance;
}

void add_orderings(Program& program, const Walks& walks) {
  const auto order = [&](NodeId before, NodeId after) {
    const int least = before < after ? 0 : 1;
    std::optional<int> distance = least;
    if (walks.contains(before) && walks.contains(after)) {
      if (program.node(before).stream.tensor != program.node(after).stream.tensor) return;
      distance = meeting_distance(walks.at(before), walks.at(after), least);
    }
    if (distance) program.orderings.push_back({before, after, *distance});
  };
  for (int b = 0; b < std::ssize(program.nodes); ++b) {
    for (int a = 0; a < b && accesses_memory(program.nodes[b]); ++a) {
      const auto stores = [&](int id) { return program.nodes[id].kind == Node::Kind::Store; };
      if (!accesses_memory(program.nodes[a]) || !(stores(a) || stores(b))) continue;
      order(NodeId{a}, NodeId{b});
      order(NodeId{b}, NodeId{a});
    }
  }
}

void refuse_written_weights(const Program& program, const Walks& walks) {
  std::map<std::pair<int, std::int64_t>, NodeId> weights;
  for (int id = 0; id < std::ssize(program.nodes); ++id) {
    for (const Operand& operand : program.nodes[id].operands) {
      if (operand.kind != Operand::Kind::Element) continue;
      weights[{operand.tensor, operand.offset}] = NodeId{id};
    }
  }
  for (const auto& [id, walk] : walks) {
    const Node& node = program.node(id);
    for (std::int64_t i = 0; node.kind == Node::Kind::Store && i < walk.length(); ++i) {
      const auto user = weights.find({node.stream.tensor, walk.offset(i)});
      if (user == weights.end()) continue;
      throw UserError("the {} overwrites the stationary element of the {}; store it elsewhere",
                      describe(program, id), describe(program, user->second));
    }
  }
}

/// The walk as a function of the loops, if its own cuts are among theirs.
Affine offset_function(const Walk& walk, const Cuts& cuts) {
  Affine function{walk.start};
  for (const std::int64_t inner : std::views::reverse(cuts) | std::views::drop(1)) {
    function.coefficients.push_back(walk.offset(inner) - walk.start);
  }
  return function;
}

/// One subscript for each dimension, unless the offset carries from one into another.
std::optional<std::vector<Affine>> subscripts_at(const Affine& offset, const ir::Shape& shape,
                                                 const std::vector<tilearray::Loop>& loops) {
  std::vector<Affine> subscripts;
  std::int64_t inner = ir::element_count(shape);
  for (const std::int64_t size : shape) {
    inner /= size;
    Affine& subscript = subscripts.emplace_back(Affine{offset.constant / inner % size});
    std::int64_t least = subscript.constant;
    std::int64_t most = least;
    for (std::size_t loop = 0; loop < loops.size(); ++loop) {
      const std::int64_t step =
          (offset.constant + offset.coefficient(loop)) / inner % size - subscript.constant;
      subscript.coefficients.push_back(step);
      (step < 0 ? least : most) += step * (loops[loop].extent.constant - 1);
    }
    if (least < 0 || most >= size) return std::nullopt;
  }
  return subscripts;
}

/// Inserts a node without a tile just before `user`, which it moves.
Operand insert_before(Program& program, NodeId& user, Node node) {
  const NodeId place = user;
  const auto shift = [&](NodeId& id) { id = NodeId{index(id) + (id >= place ? 1 : 0)}; };
  for (Node& other : program.nodes) {
    for (Operand& operand : other.operands) {
      if (operand.kind == Operand::Kind::Value) shift(operand.node);
    }
    if (other.beside) shift(*other.beside);
  }
  for (tilearray::Ordering& ordering : program.orderings) {
    shift(ordering.before);
    shift(ordering.after);
  }
  node.origin = program.node(user).origin;
  program.nodes.insert(program.nodes.begin() + index(place), std::move(node));
  shift(user);
  return tilearray::value_of(place);
}

/// With n the iteration's number, the offset is the sum over the runs of a step * (n / inner).
void compute_offsets(Program& program, NodeId user, const Walk& walk, const Cuts& cuts) {
  const auto compute = [&](arch::Opcode opcode, std::vector<Operand> operands) {
    return insert_before(program, user, {.opcode = opcode, .operands = std::move(operands)});
  };
  const auto constant = [](std::int64_t n) { return tilearray::immediate(static_cast<int>(n)); };
  Node counter{.kind = Node::Kind::Count};
  counter.stream.subscripts = {offset_function({0, {{walk.length(), 1}}}, cuts)};
  const Operand number = insert_before(program, user, counter);
  Operand sum = compute(arch::Opcode::Mul, {number, constant(walk.runs.back().stride)});
  std::int64_t inner = 1;
  for (std::size_t i = walk.runs.size() - 1; i > 0; --i) {
    inner *= walk.runs[i].count;
    const std::int64_t step = walk.runs[i - 1].stride - walk.runs[i].count * walk.runs[i].stride;
    const Operand passes = compute(arch::Opcode::Udiv, {number, constant(inner)});
    sum = compute(arch::Opcode::Mac, {sum, passes, constant(step)});
  }
  sum = compute(arch::Opcode::Add, {sum, constant(walk.start)});
  program.nodes[index(user)].operands.push_back(sum);
}

void add_streams(Program& program, Walks walks, std::int64_t length) {
  Cuts cuts{1, length};
  // Unmerged runs keep a subscript for each dimension, so try those first.
  if (!std::ranges::all_of(walks, [&](const auto& entry) { return refine(cuts, entry.second); })) {
    cuts = {1, length};
    for (auto& [id, walk] : walks) walk = merged(walk);
  }
  Walks misfits;
  for (const auto& [id, walk] : walks) {
    if (!refine(cuts, walk)) misfits[id] = walk;
  }
  for (auto cut = cuts.rbegin(); std::next(cut) != cuts.rend(); ++cut) {
    program.loops.push_back({fmt::format("n{}", program.loops.size()), {*cut / *std::next(cut)}});
  }
  for (const auto& [id, walk] : walks) {
    tilearray::Stream& stream = program.nodes[index(id)].stream;
    const Affine offset = misfits.contains(id) ? Affine{} : offset_function(walk, cuts);
    const auto subscripts =
        subscripts_at(offset, program.tensors[stream.tensor].shape, program.loops);
    if (!subscripts) flatten_tensor(program, stream.tensor);
    stream.subscripts = subscripts.value_or(std::vector{offset});
  }
  for (const auto& [id, walk] : std::views::reverse(misfits)) {
    compute_offsets(program, id, walk, cuts);
  }
}

}  // namespace

std::int64_t Walk::length() const {
  std::int64_t product = 1;
  for (const Run& run : runs) product *= run.count;
  return product;
}

std::int64_t Walk::offset(std::int64_t position) const {
  std::int64_t sum = start;
  for (const Run& run : std::views::reverse(runs)) {
    sum += position % run.count * run.stride;
    position /= run.count;
  }
  return sum;
}

std::optional<Walk> find_walk(std::vector<std::int64_t> offsets) {
  Walk walk{offsets.front()};
  while (offsets.size() > 1) {
    const std::int64_t stride = offsets[1] - offsets[0];
    std::size_t count = 2;
    while (count < offsets.size() && offsets[count] - offsets[count - 1] == stride) ++count;
    if (offsets.size() % count != 0) return std::nullopt;
    std::vector<std::int64_t> starts;
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      if (i % count == 0) {
        starts.push_back(offsets[i]);
      } else if (offsets[i] - offsets[i - 1] != stride) {
        return std::nullopt;
      }
    }
    walk.runs.insert(walk.runs.begin(), {static_cast<std::int64_t>(count), stride});
    offsets = starts;
  }
  return walk;
}

tilearray::Stream StatedProgram::raw_stream() {
  if (!memory) {
    std::int64_t total = 0;
    for (const tilearray::Tensor& tensor : program.tensors)
      total += ir::element_count(tensor.shape);
    memory = static_cast<int>(program.tensors.size());
    program.tensors.push_back({"memory", ir::Type::I32, {total}});
  }
  return {.tensor = *memory, .subscripts = {Affine{}}};
}

Program resolve(const StatedProgram& sketch) {
  Program program = sketch.program;
  Walks walks = sketch.walks;
  if (!walks.empty() || (sketch.memory && program.orderings.empty())) {
    const std::int64_t length = walks.empty() ? 1 : equalize_lengths(program, walks);
    refuse_written_weights(program, walks);
    add_orderings(program, walks);
    add_streams(program, walks, length);
  }
  tilearray::check(program);
  return program;
}

std::vector<bool> read_tensors(const Program& program) {
  std::vector<bool> read(program.tensors.size());
  for (const Node& node : program.nodes) {
    if (node.kind == Node::Kind::Load) read[node.stream.tensor] = true;
    if (node.initial.kind == Operand::Kind::Element) read[node.initial.tensor] = true;
    for (const Operand& operand : node.operands) {
      if (operand.kind == Operand::Kind::Element) read[operand.tensor] = true;
    }
  }
  return read;
}

std::vector<bool> written_tensors(const Program& program) {
  std::vector<bool> written(program.tensors.size());
  for (const Node& node : program.nodes) {
    if (node.kind == Node::Kind::Store) written[node.stream.tensor] = true;
  }
  return written;
}

void flatten_tensor(Program& program, int tensor) {
  ir::Shape& shape = program.tensors[tensor].shape;
  for (Node& node : program.nodes) {
    std::vector<Affine>& subscripts = node.stream.subscripts;
    if (!accesses_memory(node) || node.stream.tensor != tensor ||
        subscripts.size() != shape.size()) {
      continue;
    }
    Affine offset{0, std::vector<std::int64_t>(program.loops.size())};
    for (std::size_t i = 0; i < shape.size(); ++i) {
      offset.constant = offset.constant * shape[i] + subscripts[i].constant;
      offset.position = offset.position * shape[i] + subscripts[i].position;
      for (std::size_t loop = 0; loop < program.loops.size(); ++loop) {
        offset.coefficients[loop] =
            offset.coefficients[loop] * shape[i] + subscripts[i].coefficient(loop);
      }
    }
    subscripts = {offset};
  }
  shape = {ir::element_count(shape)};
}

bool accesses_memory(const Node& node) {
  return node.kind == Node::Kind::Load || node.kind == Node::Kind::Store;
}

}  // namespace synapse::frontend
