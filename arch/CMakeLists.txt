synapse_library(arch FOLDERS . USES fmt::fmt Boost::headers yaml-cpp nlohmann_json::nlohmann_json)
