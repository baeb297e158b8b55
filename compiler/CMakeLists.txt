synapse_library(compiler FOLDERS ir poly tilearray mapper codegen USES synapse_arch PkgConfig::ISL)
