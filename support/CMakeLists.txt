synapse_library(support FOLDERS . USES fmt::fmt Boost::headers tl::expected yaml-cpp)
