#include "rtl/registers.h"

#include <pybind11/stl.h>

#include <vector>

#include "python/bindings/module.h"

namespace synapse::rtl {
namespace {

namespace py = pybind11;

void bind_registers(py::module_& module) {
  py::class_<Register>(module, "Register")
      .def_readonly("name", &Register::name)
      .def_readonly("offset", &Register::offset)
      .def_readonly("meaning", &Register::meaning)
      .def_readonly("bytes", &Register::bytes);
  py::class_<Code>(module, "Code")
      .def_readonly("name", &Code::name)
      .def_readonly("value", &Code::value)
      .def_readonly("meaning", &Code::meaning);
  module.def("registers", [] { return std::vector(std::begin(kRegisters), std::end(kRegisters)); });
  module.def("statuses", [] { return std::vector(std::begin(kStatuses), std::end(kStatuses)); });
  module.def("causes", [] { return std::vector(std::begin(kCauses), std::end(kCauses)); });
  module.def("allows", &allows, py::arg("offset"), py::arg("writes"), py::arg("is_running"));
}

const python::Submodule kRegisterModule("registers", bind_registers);

}  // namespace
}  // namespace synapse::rtl
