#pragma once

#include <pybind11/pybind11.h>

namespace synapse::python {

/// A constant of this type, at file scope, has `bind` fill the submodule `synapse._core.NAME`.
/// Several files may fill one submodule, in any order.
struct Submodule {
  Submodule(const char* name, void (*bind)(pybind11::module_&));
};

/// Throws where a signal's Python handler does, as at Ctrl-C. Needs the GIL.
void check_signals();

}  // namespace synapse::python
