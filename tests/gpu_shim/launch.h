#pragma once

#include <math.h>
#include <stdint.h>

#include <type_traits>
#include <utility>

#include "thread.h"

namespace gpu_shim {

/// Metal's functions end with three positions, which are no parameters of the launch.
template <typename Parameter>
Parameter argument(void** parameters, int at, int count) {
  if constexpr (std::is_same_v<Parameter, unsigned>) {
    const unsigned positions[] = {position().group, position().groups, position().lane};
    return positions[at + 3 - count];
  } else {
    return *static_cast<std::remove_reference_t<Parameter>*>(parameters[at]);
  }
}

template <typename... Parameters>
void call(void (*function)(Parameters...), void** parameters) {
  [&]<int... At>(std::integer_sequence<int, At...>) {
    function(argument<Parameters>(parameters, At, sizeof...(At))...);
  }(std::make_integer_sequence<int, sizeof...(Parameters)>());
}

}  // namespace gpu_shim

#define LAUNCHER(name) \
  extern "C" void launch_##name(void** parameters) { gpu_shim::call(name, parameters); }
