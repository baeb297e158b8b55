synapse_library(compiler FOLDERS ir poly tilearray mapper loops codegen USES synapse_arch PkgConfig::ISL)
