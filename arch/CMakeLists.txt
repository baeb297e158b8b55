synapse_library(arch FOLDERS . USES synapse_support nlohmann_json::nlohmann_json)
