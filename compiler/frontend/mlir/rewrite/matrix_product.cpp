#include "compiler/frontend/mlir/rewrite/matrix_product.h"

#include <algorithm>
#include <set>

#include "compiler/ir/query.h"
#include "compiler/tilearray/affine.h"
#include "compiler/tilearray/builder.h"

namespace synapse::frontend {
namespace {

/// Past this, the library's dataflow uses the array better than its corner does.
constexpr std::int64_t kMaxResidentRows = 256;

/// Whether each subscript is a loop of its own, from 0 to the dimension's size.
bool is_whole(const loops::TensorAccess& access, const std::vector<tilearray::Loop>& nest) {
  std::set<int> used;
  for (std::size_t dim = 0; dim < access.subscripts.size(); ++dim) {
    const int loop = static_cast<int>(access.subscripts[dim].coefficients.size()) - 1;
    if (loop < 0 || access.subscripts[dim] != tilearray::loop_index(loop) ||
        !used.insert(loop).second || nest[loop].extent.constant != access.tensor.shape[dim]) {
      return false;
    }
  }
  return true;
}

}  // namespace

OrRefusal<MatrixProduct> as_matrix_product(const loops::Contraction& contraction) {
  const loops::TensorAccess& left = contraction.left;
  const loops::TensorAccess& right = contraction.right;
  for (const loops::TensorAccess* access : {&left, &right, &contraction.output}) {
    if (!is_whole(*access, contraction.loops))
      return refuse("its loops do not run over whole buffers, one for each dimension");
  }
  MatrixProduct product{contraction, -1, -1, -1};
  int sums = 0;
  for (int loop = 0; loop < std::ssize(contraction.loops); ++loop) {
    if (!contraction.output.uses(loop)) {
      ++sums;
      if (left.uses(loop) && right.uses(loop)) product.k = loop;
    } else if (left.uses(loop) != right.uses(loop)) {
      (left.uses(loop) ? product.m : product.n) = loop;
    }
  }
  if (sums != 1 || std::min({product.m, product.n, product.k}) < 0)
    return refuse("its subscripts are not those of a matrix product");
  return product;
}

std::optional<StatedProgram> resident_product(const ir::Kernel& kernel,
                                              const MatrixProduct& product,
                                              const arch::Architecture& arch) {
  const loops::TensorAccess& a = product.contraction.left;
  const loops::TensorAccess& b = product.contraction.right;
  const loops::TensorAccess& c = product.contraction.output;
  const auto size = [&](int loop) { return product.contraction.loops[loop].extent.constant; };
  if (c.subscripts.size() != 2 || size(product.m) > kMaxResidentRows ||
      size(product.k) >= arch.rows() || size(product.n) >= arch.columns()) {
    return std::nullopt;
  }
  const auto buffer = [&](const loops::TensorAccess& access) {
    return ir::buffer_index(kernel, access.tensor.name);
  };
  const auto stride = [](const loops::TensorAccess& access, int loop) {
    return access.subscripts[0].coefficient(loop) != 0 ? access.tensor.shape[1] : 1;
  };
  const auto column = [&](const loops::TensorAccess& access, int loop, int position) {
    return Walk{position * stride(access, loop), {{size(product.m), stride(access, product.m)}}};
  };

  tilearray::Builder builder(kernel.name);
  for (const ir::Buffer& each : kernel.buffers)
    builder.tensor(each.name, each.type, ir::static_shape(each));
  StatedProgram stated;
  const int depth = static_cast<int>(size(product.k));
  std::vector<tilearray::Operand> sums(size(product.n));
  for (int row = 0; row < depth; ++row) {
    tilearray::Operand flowing = builder.load({buffer(a)}, {arch::Coord{0, depth - row}});
    stated.walks[flowing.node] = column(a, product.k, row);
    for (int x = 0; x < std::ssize(sums); ++x) {
      const auto weight =
          tilearray::element(buffer(b), row * stride(b, product.k) + x * stride(b, product.n));
      const auto step = builder.mac(flowing, weight, sums[x], {arch::Coord{x + 1, depth - row}});
      sums[x] = step.accumulated;
      flowing = step.forwarded;
    }
  }
  for (int x = 0; x < std::ssize(sums); ++x) {
    stated.walks[builder.store(sums[x], {buffer(c)}, {arch::Coord{x + 1, 0}})] =
        column(c, product.n, x);
  }
  stated.program = builder.program();
  return stated;
}

}  // namespace synapse::frontend
