#include "python/bindings/module.h"

#include <isl/version.h>

#include <map>
#include <string>

#include "arch/error.h"

namespace py = pybind11;

namespace synapse::python {
namespace {

std::multimap<std::string, void (*)(py::module_&)>& submodules() {
  static std::multimap<std::string, void (*)(py::module_&)> registered;
  return registered;
}

}  // namespace

Submodule::Submodule(const char* name, void (*bind)(py::module_&)) {
  submodules().emplace(name, bind);
}

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace synapse::python

PYBIND11_MODULE(_core, module) {
  py::register_exception<synapse::UserError>(module, "UserError", PyExc_ValueError);
  py::register_exception<synapse::InternalError>(module, "InternalError", PyExc_RuntimeError);
  module.attr("__version__") = SYNAPSE_VERSION;
  module.def("isl_version", &isl_version);
  for (const auto& [name, bind] : synapse::python::submodules()) {
    py::module_ submodule = module.def_submodule(name.c_str());
    bind(submodule);
  }
}
