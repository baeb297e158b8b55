synapse_library(sim
  FOLDERS . systemc systemc/array systemc/batch systemc/machine systemc/tlm verilator soc
  USES synapse_arch synapse_rtl PkgConfig::SYSTEMC ${CMAKE_DL_LIBS})
synapse_embed(synapse_sim harness verilator/harness/*)
synapse_embed(synapse_sim board soc/board/*)
# Debian builds SystemC as C++17, and the library checks that when it is linked.
target_compile_definitions(synapse_sim PUBLIC SC_CPLUSPLUS=201703L)
target_link_options(synapse_sim INTERFACE LINKER:--undefined=sc_main)

synapse_unit(synapse_sim loops OPTIONS -O3 SOURCES systemc/batch/gangs.cpp systemc/batch/kernels.cpp
  systemc/batch/mirror.cpp systemc/batch/signals.cpp systemc/batch/sum_grid.cpp
  systemc/machine/dma.cpp systemc/machine/scratchpad.cpp systemc/machine/vectors.cpp)
synapse_unit(synapse_sim shells OPTIONS -O1
  SOURCES *.cpp soc/*.cpp systemc/model.cpp systemc/sc_main.cpp systemc/tlm/*.cpp verilator/*.cpp)
target_compile_options(synapse_sim PRIVATE -O2 ${SYNAPSE_INLINE})
