#pragma once

#include <string_view>

namespace synapse::frontend {

/// Whether a call of the C library's f64 function of this name, or of its f32 one, needs no body.
bool is_library_function(std::string_view name);

}  // namespace synapse::frontend
