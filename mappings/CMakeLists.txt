synapse_library(mappings FOLDERS . USES synapse_search)
