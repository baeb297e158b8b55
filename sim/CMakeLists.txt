synapse_library(sim
  FOLDERS systemc systemc/array systemc/batch systemc/machine systemc/tlm verilator
  USES synapse_arch synapse_rtl PkgConfig::SYSTEMC ${CMAKE_DL_LIBS})
synapse_embed(synapse_sim harness verilator/harness/*)
# Debian builds SystemC as C++17, and the library checks that when it is linked.
target_compile_definitions(synapse_sim PUBLIC SC_CPLUSPLUS=201703L)
target_link_options(synapse_sim INTERFACE LINKER:--undefined=sc_main)

set_source_files_properties(
  systemc/array/step_path.cpp systemc/array/stream_ports.cpp systemc/array/stream_spans.cpp
  systemc/array/launch.cpp systemc/batch/batch_path.cpp systemc/batch/kernels.cpp
  systemc/batch/signals.cpp systemc/array/survey.cpp systemc/machine/scratchpad.cpp
  systemc/batch/row_cache.cpp
  PROPERTIES COMPILE_OPTIONS -O3)
