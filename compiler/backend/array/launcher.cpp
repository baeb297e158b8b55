#include "compiler/backend/array/launcher.h"

#include <algorithm>
#include <limits>

#include "compiler/tilearray/builder.h"

namespace synapse::codegen {
namespace {

using tilearray::Affine;
using tilearray::Node;

std::vector<int> occupied_levels(const LaunchShape& shape) {
  std::vector<int> levels = {0};
  for (std::size_t loop = shape.spans.size(); loop-- > 0;) {
    levels.push_back(levels.back() + (shape.spans[loop].level >= 0 ? 1 : 0));
  }
  return levels;
}

/// Is 0 only in the iteration that a `Sum` store begins its element with.
Affine reduction_count(const LaunchShape& shape, const tilearray::Stream& stream) {
  Affine count;
  for (std::size_t loop = 0; loop < shape.spans.size(); ++loop) {
    count.coefficients.push_back(uses_loop(stream, loop) ? 0 : 1);
  }
  return count;
}

/// Removes the tests that hold in every launch wherever the others do. A window's test stays.
void drop_implied(std::vector<Condition>& tests, const LaunchShape& shape,
                  const tilearray::Stream& stream) {
  const int position = static_cast<int>(shape.spans.size());
  const isl::set launched = isl::manage(
      isl_set_add_dims(spanned(shape).project_out_all_params().release(), isl_dim_set, 1));
  std::vector<isl::set> passing;
  for (const Condition& test : tests) {
    const Affine value =
        add_scaled(test.value, tilearray::loop_index(position), test.value.position);
    const isl::pw_aff function = to_isl(value, launched.space());
    const isl::pw_aff zero = launched.space().zero_aff_on_domain();
    passing.push_back(function.ge_set(zero.add_constant(test.allowed.low))
                          .intersect(function.le_set(zero.add_constant(test.allowed.high))));
  }
  const int first = stream.window == tilearray::Stream::Window::All ? 0 : 1;
  for (int at = static_cast<int>(tests.size()) - 1; at >= first; --at) {
    isl::set others = launched;
    for (int other = 0; other < std::ssize(tests); ++other) {
      if (other != at) others = others.intersect(passing[other]);
    }
    if (!others.is_subset(passing[at])) continue;
    tests.erase(tests.begin() + at);
    passing.erase(passing.begin() + at);
  }
}

OrRefusal<void> check_sum(const tilearray::Program& program, const Node& node,
                          const arch::Architecture& arch) {
  if (node.kind != Node::Kind::Store || node.update == Node::Update::Overwrite) return {};
  const tilearray::Tensor& tensor = program.tensors[node.stream.tensor];
  if (ir::is_narrow_float(tensor.type))
    return refuse("a store cannot add to {}, which holds {}; sum in f32", tensor.name,
                  ir::name(tensor.type));
  if (ir::is_float(node.type) && !arch.description().float_sums)
    return refuse("{} adds to {} in the scratchpad; set scratchpad.float_sums to true",
                  program.name, tensor.name);
  return {};
}

}  // namespace

Launcher::Launcher(const LaunchShape& shape, std::span<const Buffer> buffers,
                   std::span<const Layout> layouts, const arch::Architecture& arch)
    : shape_(shape),
      buffers_(buffers),
      layouts_(layouts),
      encoded_(mapper::encode(*shape.mapped, arch, occupied_levels(shape))) {}

OrRefusal<Launcher> Launcher::make(const Blocks& blocks, int launch,
                                   std::span<const Buffer> buffers, std::span<const Layout> layouts,
                                   const arch::Architecture& arch) {
  Launcher launcher(blocks.launches[launch], buffers, layouts, arch);
  const tilearray::Program& program = launcher.shape_.program();
  std::vector<int> buffer_of(program.nodes.size(), -1);
  for (int buffer = 0; buffer < std::ssize(buffers); ++buffer) {
    for (StreamRef ref : buffers[buffer].streams) {
      if (ref.launch == launch) buffer_of[ref.node] = buffer;
    }
  }
  for (const mapper::StreamSlot& slot : launcher.encoded_.streams) {
    if (const OrRefusal<void> sums = check_sum(program, program.node(slot.node), arch); !sums)
      return pass_on(sums);
    const OrRefusal<void> described = launcher.describe(
        program.node(slot.node), buffer_of[index(slot.node)],
        launcher.encoded_.configuration[slot.tile].streams[slot.port][slot.context]);
    if (!described) return pass_on(described);
  }
  if (std::ssize(launcher.parameters_) >= arch::kLaunchParameters) {
    return refuse(
        "the streams of {} move in more than {} different ways from block to block: split "
        "the loop nest, or give it a scratchpad that holds all of its data",
        program.name, arch::kLaunchParameters - 1);
  }
  return launcher;
}

arch::LoopFunction Launcher::function(const Affine& value, const tilearray::Stream& stream,
                                      int buffer) {
  arch::LoopFunction result;
  std::int64_t base = value.constant;
  Parameter parameter{.lowers = std::vector<std::int64_t>(shape_.spans.size())};
  const bool from_end = stream.window == tilearray::Stream::Window::Last;
  const bool windowed = stream.window != tilearray::Stream::Window::All;
  for (std::size_t loop = 0; loop < shape_.spans.size(); ++loop) {
    const Span& span = shape_.spans[loop];
    if (span.lower.is_constant()) {
      base += value.coefficient(loop) * span.lower.min();
    } else {
      parameter.lowers[loop] = value.coefficient(loop);
    }
    if (span.level < 0) continue;
    // To a window, a whole period is one iteration.
    const std::int64_t own =
        windowed && loop >= shape_.first_period_loop() ? 0 : value.coefficient(loop);
    const std::int64_t in_period = value.position * shape_.period_stride(loop);
    result.strides[span.level] =
        static_cast<std::int32_t>(own + (from_end ? -in_period : in_period));
  }
  if (from_end) {
    base -= value.position;
    parameter.period = value.position;
  }
  if (buffer >= 0 && !layouts_[buffer].doubled &&
      std::ranges::all_of(buffers_[buffer].box, &Formula::is_constant, &Edge::lower)) {
    base += layouts_[buffer].base;
    for (std::size_t dim = 0; dim < buffers_[buffer].box.size(); ++dim) {
      base -= layouts_[buffer].pitches[dim] * buffers_[buffer].box[dim].lower.min();
    }
  } else {
    parameter.buffer = buffer;
  }
  result.base = static_cast<std::int32_t>(base);

  if (parameter == Parameter{.lowers = std::vector<std::int64_t>(shape_.spans.size())})
    return result;
  auto found = std::ranges::find(parameters_, parameter);
  if (found == parameters_.end()) found = parameters_.insert(found, parameter);
  result.parameter = 1 + static_cast<int>(found - parameters_.begin());
  return result;
}

OrRefusal<void> Launcher::describe(const Node& node, int buffer,
                                   arch::StreamDescriptor& descriptor) {
  const tilearray::Stream& stream = node.stream;
  if (node.kind == Node::Kind::Count) {
    descriptor.address = function(stream.subscripts.at(0), stream);
  } else {
    Affine address;
    for (std::size_t dim = 0; dim < stream.subscripts.size(); ++dim) {
      address = add_scaled(address, buffers_[buffer].spacing(dim).packed(stream.subscripts[dim]),
                           layouts_[buffer].pitches[dim]);
    }
    descriptor.address = function(address, stream, buffer);
    descriptor.banks = layouts_[buffer].banks;
    // Streams of one buffer may differ in sign.
    if (descriptor.banks.element != arch::Element::Word)
      descriptor.banks.element = packed_element(shape_.program().tensors[stream.tensor]);
  }

  std::vector<Condition> tests = conditions(shape_.program(), node, shape_.loops);
  if (buffer >= 0 && buffers_[buffer].has_margin) {
    // The first test is the window, which always stays.
    tests.erase(std::remove_if(tests.begin() + 1, tests.end(),
                               [&](const Condition& test) {
                                 return only_trims(shape_, buffers_[buffer], stream, test);
                               }),
                tests.end());
  }
  const bool adds = node.kind == Node::Kind::Store && node.update != Node::Update::Overwrite;
  const int available = arch::kStreamRanges - (adds ? 1 : 0);
  if (std::ssize(tests) > available) drop_implied(tests, shape_, stream);
  if (std::ssize(tests) > available) {
    return refuse("a stream of {} has {} bounds to test, and the hardware tests {}",
                  shape_.program().name, tests.size(), available);
  }
  for (std::size_t at = 0; at < tests.size(); ++at) {
    const Interval allowed = tests[at].allowed;
    const Affine value =
        allowed.empty() ? Affine{1} : add_scaled(tests[at].value, {allowed.low}, -1);
    const std::int64_t last =
        std::clamp<std::int64_t>(allowed.size() - 1, 0, std::numeric_limits<std::int32_t>::max());
    descriptor.ranges[at] = {function(value, stream), static_cast<std::uint32_t>(last)};
  }
  if (adds && node.update == Node::Update::Sum) {
    descriptor.ranges.back() = {
        function(add_scaled(reduction_count(shape_, stream), {1}, -1), stream),
        std::numeric_limits<std::int32_t>::max()};
  }
  return {};
}

/// Slopes are zero between launches, so that a rectangular one need not set them.
void Launcher::set_slopes(Assembler& out, bool reset) const {
  for (std::size_t loop = 0; loop < shape_.spans.size(); ++loop) {
    for (std::size_t outer = 0; outer < loop; ++outer) {
      const std::int64_t slope = shape_.loops[loop].extent.coefficient(outer);
      if (slope == 0 || shape_.spans[loop].level < 0 || shape_.spans[outer].level < 0) continue;
      out.assign(arch::reg::slope(shape_.spans[loop].level, shape_.spans[outer].level),
                 reset ? 0 : slope);
    }
  }
}

void Launcher::prepare(Assembler& out, const Indices& indices,
                       std::span<const Value> copies) const {
  out.assign(arch::reg::kLaunchIi, shape_.mapped->mapping.ii);
  out.assign(arch::reg::kLaunchDrain, encoded_.drain);
  set_slopes(out, false);

  std::vector<Value> lowers;
  std::vector<Value> extents(arch::kLoopLevels, 1);
  Value period;
  for (std::size_t loop = 0; loop < shape_.spans.size(); ++loop) {
    const Span& span = shape_.spans[loop];
    Value extent =
        span.sloped ? shape_.loops[loop].extent.constant : span.extent.evaluate(out, indices);
    for (std::size_t outer = 0; span.sloped && outer < loop; ++outer) {
      extent += lowers[outer] * shape_.loops[loop].extent.coefficient(outer);
    }
    lowers.push_back(span.lower.evaluate(out, indices));
    if (span.level >= 0) extents[span.level] = extent;
    if (loop == shape_.first_period_loop()) period = extent * shape_.period_stride(loop);
  }
  for (int level = 0; level < arch::kLoopLevels; ++level)
    out.assign(arch::reg::kLaunchExtent + level, extents[level]);

  for (int at = 0; at < std::ssize(parameters_); ++at) {
    const Parameter& parameter = parameters_[at];
    Value sum = period * parameter.period;
    for (std::size_t loop = 0; loop < lowers.size(); ++loop)
      sum += lowers[loop] * parameter.lowers[loop];
    if (parameter.buffer >= 0) {
      const Box& box = buffers_[parameter.buffer].box;
      sum += copies[parameter.buffer];
      for (std::size_t dim = 0; dim < box.size(); ++dim) {
        sum += box[dim].lower.evaluate(out, indices) * -layouts_[parameter.buffer].pitches[dim];
      }
    }
    out.assign(arch::reg::parameter(at + 1), sum);
  }
}

void Launcher::launch(Assembler& out) const {
  out.emit(arch::CommandKind::Launch);
  set_slopes(out, true);
}

}  // namespace synapse::codegen
