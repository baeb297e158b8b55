#include <pybind11/stl.h>

#include <nlohmann/json.hpp>

#include "compiler/backend/source/render.h"
#include "compiler/frontend/mlir/import.h"
#include "compiler/frontend/tensor/operations.h"
#include "compiler/frontend/tensor/scheduled_kernel.h"
#include "compiler/ir/serialize.h"
#include "compiler/schedule/blocking.h"
#include "compiler/schedule/code.h"
#include "driver/source.h"
#include "python/bindings/module.h"
#include "runtime/program.h"
#include "support/error.h"

namespace py = pybind11;

namespace synapse::tensor {
namespace {

using Names = std::vector<std::string>;

template <typename Enum>
Enum named(const std::string& name, Enum last) {
  for (int at = 0; at <= static_cast<int>(last); ++at) {
    if (ir::name(static_cast<Enum>(at)) == name) return static_cast<Enum>(at);
  }
  throw InternalError("'{}' is no type or operation", name);
}

ir::Type type_named(const std::string& name) { return named(name, ir::Type::F16); }
ir::OpKind kind_named(const std::string& name) { return named(name, ir::OpKind::Atan2); }

/// The array is contiguous, and of that type.
ir::TensorView view_of(const py::buffer& array, const std::string& type) {
  const py::buffer_info info = array.request();
  return {
      type_named(type), {info.shape.begin(), info.shape.end()}, static_cast<std::byte*>(info.ptr)};
}

Shape shape_of(const Names& sizes) {
  Shape shape;
  std::ranges::transform(sizes, std::back_inserter(shape), parse_size);
  return shape;
}

void bind_graph(py::module_& module) {
  py::class_<TensorNode, py::smart_holder>(module, "TensorNode")
      .def_property_readonly("type", [](const TensorNode& node) { return name(node.type); })
      .def_property_readonly("shape",
                             [](const TensorNode& node) {
                               Names sizes;
                               for (const Size& size : node.shape) sizes.push_back(to_string(size));
                               return sizes;
                             })
      .def("__str__", &describe);
  py::class_<Window>(module, "Window").def(py::init<Window::Pair, Window::Pair, Window::Pair>());
  py::class_<Slide>(module, "Slide")
      .def(py::init<std::int64_t, std::int64_t, std::int64_t, std::int64_t>());
  module.def("input", [](const std::string& name, const Names& shape, const std::string& type) {
    return input(name, shape, type_named(type));
  });
  module.def("constant", [](const py::buffer& values, const std::string& type) {
    return constant(view_of(values, type));
  });
  module.def("integer", [](std::int64_t value, const std::string& type) {
    return scalar(value, type_named(type));
  });
  module.def("real",
             [](double value, const std::string& type) { return scalar(value, type_named(type)); });
  module.def("cast", [](const Tensor& tensor, const std::string& type) {
    return cast(tensor, type_named(type));
  });
  module.def("elementwise", [](const std::string& kind, const std::vector<Tensor>& operands) {
    return elementwise(kind_named(kind), operands);
  });
  module.def("reduce",
             [](const std::string& kind, const Tensor& tensor, const std::vector<int>& axes,
                bool keep) { return reduce(kind_named(kind), tensor, axes, keep); });
  module.def("reshape",
             [](const Tensor& tensor, const std::vector<std::optional<std::string>>& sizes) {
               std::vector<std::optional<Size>> shape;
               for (const auto& size : sizes)
                 shape.push_back(size ? std::optional(parse_size(*size)) : std::nullopt);
               return reshape(tensor, shape);
             });
  module.def("permute", &permute).def("pad", &pad).def("slice", &slice).def("take", &take);
  module.def("floor_divide", &floor_divide).def("modulo", &modulo).def("mean", &mean);
  module.def("softmax", &softmax).def("matmul", &matmul);
  module.def("convert", [](const std::string& kind, const Tensor& tensor, const std::string& type) {
    return convert(kind_named(kind), tensor, type_named(type));
  });
  module.def("positions", [](const std::string& count) { return positions(parse_size(count)); });
  module.def("windows",
             [](const Tensor& images, const Names& sizes, const std::vector<Slide>& slides,
                const Tensor& fill) { return windows(images, shape_of(sizes), slides, fill); });
  module.def("broadcast_to", [](const Tensor& tensor, const Names& sizes) {
    return broadcast_to(tensor, shape_of(sizes));
  });
  module.def("as_buffer", [](const Tensor& tensor) {
    return tensor->kind >= TensorNode::Kind::Reduce ? tensor : store(tensor, "output");
  });
  module.def("computed_once", &computed_once).def("accumulated", &accumulated);
  module.def("gather", &gather).def("concatenate", &concatenate).def("convolve", &convolve);
  module.def("max_pool2d", &max_pool2d).def("avg_pool2d", &avg_pool2d);
}

auto signature(const ScheduledKernel& self, const ir::Bindings& sizes) {
  std::vector<std::tuple<std::string, std::string_view, ir::Shape, bool>> buffers;
  for (const ir::Buffer& buffer : self.kernel().buffers) {
    if (buffer.role > ir::Buffer::Role::Result) break;
    const bool written = std::ranges::any_of(self.kernel().statements, [&](const auto& statement) {
      return statement.target.buffer == std::ssize(buffers);
    });
    buffers.emplace_back(buffer.name, name(buffer.type), ir::static_shape(buffer, sizes), written);
  }
  return buffers;
}

auto for_array(const ScheduledKernel& self, const ir::Bindings& sizes) {
  const ArrayKernel array = self.for_array(sizes);
  driver::Source source = driver::source_of(array.kernel);
  source.schedule = array.schedule;
  source.blocks = array.blocks;
  source.fused = array.fused;
  return source;
}

void bind_kernel(py::module_& module) {
  py::class_<runtime::Program>(module, "Program")
      .def("run", [](const runtime::Program& self, const std::vector<py::buffer>& arrays,
                     const Names& types, const ir::Bindings& sizes) {
        std::vector<ir::TensorView> views;
        for (const py::buffer& array : arrays)
          views.push_back(view_of(array, types.at(views.size())));
        self.run(views, sizes);
      });
  py::class_<ScheduledKernel>(module, "Kernel")
      .def(py::init([](const std::string& name, const std::vector<Tensor>& inputs,
                       const std::vector<Tensor>& outputs) {
        return ScheduledKernel(lower(name, inputs, outputs));
      }))
      .def_static(
          "from_mlir",
          [](const std::string& text, const std::string& path, const std::string& function) {
            return ScheduledKernel({frontend::import_kernel({text, path}, {.function = function})});
          })
      .def("copy", [](const ScheduledKernel& self) { return self; })
      .def("schedule", &ScheduledKernel::schedule, py::return_value_policy::reference_internal)
      .def("tile",
           [](ScheduledKernel& self, const std::string& block, int registers, int dimensions) {
             poly::tile_blocks(self.kernel(), self.schedule(), {block, registers, dimensions});
           })
      .def("buffer_of", &ScheduledKernel::buffer_of)
      .def("compute_at", &ScheduledKernel::compute_at)
      .def("infer_sizes", &ScheduledKernel::infer_sizes)
      .def("signature", &signature)
      .def("for_array", &for_array)
      .def("to_json",
           [](const ScheduledKernel& self) {
             return ir::kernel_to_json(self.for_array({}).kernel).dump();
           })
      .def("render",
           [](ScheduledKernel& self, const std::string& language) {
             return render::render(self.kernel(), self.schedule(), render::parse_language(language))
                 .source;
           })
      .def("build",
           [](ScheduledKernel& self, bool cuda) {
             return runtime::Program(self.kernel(), self.schedule(),
                                     cuda ? runtime::Device::Cuda : runtime::Device::Cpu);
           })
      .def("__str__", [](ScheduledKernel& self) {
        return ir::to_string(self.kernel()) +
               poly::to_c(poly::generate_ast(self.schedule().tree()));
      });
}

const python::Submodule kGraph("tensor", bind_graph);
const python::Submodule kKernel("tensor", bind_kernel);

}  // namespace
}  // namespace synapse::tensor
