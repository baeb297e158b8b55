#include "tests/compiler/loops/harness.h"

#include <cmath>
#include <map>
#include <random>

#include "compiler/ir/query.h"
#include "compiler/ir/reference.h"
#include "compiler/tilearray/interpreter.h"
#include "driver/tensor.h"

namespace synapse::loops {
namespace {

using Indices = std::vector<std::int64_t>;

std::vector<driver::Tensor> seeded_buffers(const ir::Kernel& kernel) {
  std::mt19937 random;
  std::vector<driver::Tensor> buffers;
  for (const ir::Buffer& buffer : kernel.buffers) {
    driver::Tensor& tensor =
        buffers.emplace_back(driver::zeros(buffer.type, ir::static_shape(buffer)));
    if (buffer.role != ir::Buffer::Role::Argument) continue;
    for (std::int64_t at = 0; at < ir::element_count(tensor.shape); ++at) {
      const int value = static_cast<int>(random() % 200) - 100;
      driver::set_element(tensor.view(), at,
                          buffer.type == ir::Type::I1 ? value & 1
                          : ir::is_float(buffer.type) ? value / 7.0
                                                      : value);
    }
  }
  return buffers;
}

void fix(tilearray::Affine& affine, const Indices& shared) {
  for (std::size_t loop = 0; loop < std::min(shared.size(), affine.coefficients.size()); ++loop) {
    affine.constant += std::exchange(affine.coefficients[loop], 0) * shared[loop];
  }
}

/// The program for one iteration of its shared loops.
tilearray::Program launch(tilearray::Program program, const Indices& shared) {
  for (std::size_t loop = 0; loop < program.loops.size(); ++loop) {
    fix(program.loops[loop].extent, shared);
    if (loop < shared.size()) program.loops[loop].extent = {1};
  }
  for (tilearray::Node& node : program.nodes) {
    for (tilearray::Affine& subscript : node.stream.subscripts) fix(subscript, shared);
    for (tilearray::Guard& guard : node.stream.guards) fix(guard.value, shared);
  }
  return program;
}

struct Runner {
  const ir::Kernel& kernel;
  const arch::Architecture& arch;
  std::vector<ir::TensorView> buffers;
  std::map<const Nest*, tilearray::Program> programs;

  void run(const Nest& nest, const Indices& shared) {
    if (!programs.contains(&nest))
      programs[&nest] = map_nest(kernel, nest, arch, {}).mapped.program;
    std::vector<ir::TensorView> views;
    for (const tilearray::Tensor& tensor : programs[&nest].tensors) {
      views.push_back(
          {tensor.type, tensor.shape, buffers[ir::buffer_index(kernel, tensor.name)].data});
    }
    tilearray::interpret(launch(programs[&nest], shared), views);
  }

  void run(const HostPart& part, const Indices&) {
    ir::evaluate(kernel, buffers, {.statements = part.statements});
  }

  void run(const Serial& serial, Indices shared) {
    tilearray::Affine extent = serial.loop.extent;
    fix(extent, shared);
    for (shared.push_back(0); shared.back() < extent.constant; ++shared.back()) {
      run(serial.body, shared);
    }
  }

  void run(const std::vector<Item>& items, const Indices& shared) {
    for (const Item& item : items) {
      std::visit([&](const auto& content) { run(content, shared); }, item.content);
    }
  }
};

}  // namespace

std::vector<Nest> nests_of(const std::vector<Item>& items) {
  std::vector<Nest> nests;
  for (const Item& item : items) {
    if (const auto* nest = std::get_if<Nest>(&item.content)) nests.push_back(*nest);
    if (const auto* serial = std::get_if<Serial>(&item.content)) {
      std::ranges::copy(nests_of(serial->body), std::back_inserter(nests));
    }
  }
  return nests;
}

MappedNest map_kernel(const ir::Kernel& kernel, const arch::Architecture& arch) {
  const std::vector<Nest> nests = nests_of(split_into_nests(kernel, std::nullopt, &arch));
  EXPECT_EQ(nests.size(), 1);
  return map_nest(kernel, nests.at(0), arch, {});
}

testing::AssertionResult equals_reference(const ir::Kernel& kernel, const arch::Architecture& arch,
                                          const std::optional<isl::schedule>& schedule) {
  std::vector<driver::Tensor> expected = seeded_buffers(kernel);
  std::vector<driver::Tensor> actual = expected;
  ir::evaluate(kernel, driver::views_of(expected));
  Runner{kernel, arch, driver::views_of(actual)}.run(split_into_nests(kernel, schedule, &arch), {});
  for (std::size_t buffer = 0; buffer < expected.size(); ++buffer) {
    if (kernel.buffers[buffer].role == ir::Buffer::Role::Temporary) continue;
    for (std::int64_t at = 0; at < ir::element_count(expected[buffer].shape); ++at) {
      const long double wanted = driver::element(expected[buffer].view(), at);
      const long double found = driver::element(actual[buffer].view(), at);
      if (wanted == found || (std::isnan(wanted) && std::isnan(found))) continue;
      return testing::AssertionFailure()
             << kernel.buffers[buffer].name << driver::subscripts(expected[buffer].shape, at)
             << " is " << found << ", not " << wanted << ", in\n"
             << ir::to_string(kernel);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace synapse::loops
