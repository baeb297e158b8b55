#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <string_view>
#include <vector>

#include "arch/yaml.h"
#include "python/bindings/module.h"

namespace synapse::arch {
namespace {

namespace py = pybind11;

std::vector<std::string_view> operand_types(const Operation& operation) {
  std::vector<std::string_view> types;
  types.reserve(operation.takes.size());
  for (const ValueType type : operation.takes) types.push_back(name(type));
  return types;
}

void bind_arch(py::module_& module) {
  py::class_<Operation>(module, "Operation", "A row of the table of operations.")
      .def_readonly("name", &Operation::name)
      .def_readonly("latency", &Operation::latency)
      .def_readonly("energy", &Operation::energy)
      .def_readonly("meaning", &Operation::meaning)
      .def_property_readonly("takes", &operand_types)
      .def_property_readonly("gives", [](const Operation& self) { return name(self.gives); })
      .def_property_readonly("units", [](const Operation& self) { return names(self.units); })
      .def_property_readonly("kernel_name", [](const Operation& self) { return self.kernel.name; });
  module.def("operations", [] { return std::vector(operations().begin(), operations().end()); });
  module.def("locate_description", &locate_description);
}

const python::Submodule kArch("arch", bind_arch);

}  // namespace
}  // namespace synapse::arch
